use arrow::array::ArrayRef;
use penstock_core::{Batch, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{ColumnBuilder, Field, Value, ValueType};
use penstock_masks::JavaRandom;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::planning::append_or_generate;

/// Adds random values to each row. If no hop comes in, it makes one row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RandomValue {
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<RandomField>,
    /// Makes numbers, integers and strings the same in every run. Text that is no number counts as 0.
    #[schemars(extend("inject" = ["seed", "SEED"]))]
    seed: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct RandomField {
    /// The name of the new field.
    #[schemars(extend("inject" = "name"))]
    name: String,
    /// What it holds.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "type"))]
    kind: RandomKind,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
enum RandomKind {
    /// Null.
    #[default]
    #[serde(rename = "none")]
    None,
    /// From 0 up to 1.
    #[serde(rename = "random number", alias = "number")]
    Number,
    /// Any integer of 32 bits.
    #[serde(rename = "random integer", alias = "integer")]
    Integer,
    /// Up to 13 letters and digits.
    #[serde(rename = "random string", alias = "string")]
    String,
    /// A version 4 UUID.
    #[serde(rename = "random uuid", alias = "random uuid4", alias = "uuid", alias = "uuid4")]
    Uuid,
    /// 32 hexadecimal digits.
    #[serde(rename = "random machmacmd5", alias = "hmac_md5")]
    HmacMd5,
    /// 40 hexadecimal digits.
    #[serde(rename = "random machmacsha1", alias = "hmac_sha1")]
    HmacSha1,
}

impl RandomKind {
    fn field(self, name: &str) -> Field {
        let (kind, length, precision) = match self {
            Self::None => (ValueType::None, -1, -1),
            Self::Number => (ValueType::Number, 10, 5),
            Self::Integer => (ValueType::Integer, 10, 0),
            Self::String => (ValueType::String, 13, 0),
            Self::Uuid => (ValueType::String, 36, 0),
            Self::HmacMd5 | Self::HmacSha1 => (ValueType::String, 100, 0),
        };
        Field::new(name, kind).with_length(length, precision)
    }

    fn draw(self, random: &mut JavaRandom) -> Value {
        match self {
            Self::None => Value::Null,
            Self::Number => Value::Number(random.next_double()),
            Self::Integer => Value::Integer(random.next_bits(32)),
            Self::String => Value::String(base32(random.next_long().unsigned_abs())),
            Self::Uuid => Value::String(
                uuid::Builder::from_random_bytes(rand::random()).as_uuid().to_string(),
            ),
            // The code of an empty message under a random key is itself just random bytes.
            Self::HmacMd5 => Value::String(hex::encode(rand::random::<[u8; 16]>())),
            Self::HmacSha1 => Value::String(hex::encode(rand::random::<[u8; 20]>())),
        }
    }
}

impl Transform for RandomValue {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        let mut draws = Draws(Vec::new());
        for line in &self.fields {
            let field = line.kind.field(&line.name).with_origin(cx.name());
            draws.0.push((line.kind, field.kind));
            output.push(field);
        }
        let seed =
            (!self.seed.is_empty()).then(|| cx.resolve(&self.seed).trim().parse().unwrap_or(0));
        let task = match seed {
            Some(seed) if cx.main().is_connected() => {
                Task::stateful(Seeded { draws, random: JavaRandom::new(seed) })
            }
            _ => append_or_generate(cx, move |len, _| {
                draws.columns(len, &mut JavaRandom::new(seed.unwrap_or_else(rand::random)))
            }),
        };
        Ok(Step::new(output, task))
    }
}

struct Draws(Vec<(RandomKind, ValueType)>);

impl Draws {
    /// The fields of a row draw in turn.
    fn columns(&self, len: usize, random: &mut JavaRandom) -> Result<Vec<ArrayRef>> {
        let mut columns =
            Vec::from_iter(self.0.iter().map(|(_, kind)| ColumnBuilder::with_capacity(*kind, len)));
        for _ in 0..len {
            for ((kind, _), column) in self.0.iter().zip(&mut columns) {
                column.push(&kind.draw(random))?;
            }
        }
        Ok(columns.iter_mut().map(ColumnBuilder::finish).collect())
    }
}

struct Seeded {
    draws: Draws,
    random: JavaRandom,
}

impl Stateful for Seeded {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        out.emit(batch.append(self.draws.columns(batch.len(), &mut self.random)?))
    }
}

fn base32(value: u64) -> String {
    let digits = value.max(1).ilog(32) + 1;
    (0..digits)
        .rev()
        .filter_map(|place| char::from_digit((value >> (5 * place)) as u32 % 32, 32))
        .collect()
}
