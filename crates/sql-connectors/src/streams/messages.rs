//! Messages as rows, with the columns of Spark's Kafka source.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, Int32Array, Int64Array, StringViewArray};
use arrow::compute::cast;
use penstock_core::{Batch, Locator, Position, Result};
use penstock_feeds::Message;
use penstock_spark_values::{Field, Type, Value};

pub fn fields(has_headers: bool) -> Vec<Field> {
    let header =
        Type::structure([Field::new("key", Type::String), Field::new("value", Type::Binary)]);
    let all = [
        ("key", Type::Binary),
        ("value", Type::Binary),
        ("topic", Type::String),
        ("partition", Type::Int),
        ("offset", Type::Long),
        ("timestamp", Type::Timestamp),
    ];
    all.into_iter()
        .chain(has_headers.then(|| ("headers", Type::array(header))))
        .map(|(name, kind)| Field::new(name, kind))
        .collect()
}

struct Places(StringViewArray, Int32Array, Int64Array);

impl Locator for Places {
    fn locate(&self, row: usize) -> Position {
        Message::place(self.0.value(row), self.1.value(row).into(), self.2.value(row))
    }
}

pub fn batch(messages: &[Message], fields: &[Field]) -> Result<Batch> {
    let all = || messages.iter();
    let places = Places(
        StringViewArray::from_iter_values(all().map(|own| &*own.topic)),
        all().map(|own| own.partition).collect(),
        all().map(|own| own.offset).collect(),
    );
    let plain: [ArrayRef; 6] = [
        Arc::new(BinaryViewArray::from_iter(all().map(|own| own.key.as_deref()))),
        Arc::new(BinaryViewArray::from_iter(all().map(|own| own.value.as_deref()))),
        Arc::new(places.0.clone()),
        Arc::new(places.1.clone()),
        Arc::new(places.2.clone()),
        Arc::new(Int64Array::from_iter_values(all().map(|own| own.millis.saturating_mul(1000)))),
    ];
    let mut columns = plain
        .iter()
        .zip(fields)
        .map(|(own, field)| Ok(cast(own, &field.data_type.arrow())?))
        .collect::<Result<Vec<_>>>()?;
    if let Some(field) = fields.get(plain.len()) {
        let header = |(key, value): &(String, Option<Vec<u8>>)| {
            Value::List(vec![
                Value::String(key.clone()),
                value.clone().map_or(Value::Null, Value::Binary),
            ])
        };
        columns.push(Value::array(
            &Vec::from_iter(all().map(|own| Value::List(own.headers.iter().map(header).collect()))),
            &field.data_type,
        )?);
    }
    Ok(Batch::new(columns, messages.len()).located(Arc::new(places)))
}
