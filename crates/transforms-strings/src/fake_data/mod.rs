mod topics;

use penstock_core::{Error, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{ColumnBuilder, Field};
use schemars::JsonSchema;
use serde::Deserialize;

/// Adds fields of random, made-up data.
///
/// # Differences from Hop
///
/// - The words come from other lists, and in English unless the locale is French, German, Italian
///   or Portuguese.
///
/// # Limits
///
/// - Only common topics of the types Name, Address, Company, Job, Internet, PhoneNumber, Lorem,
///   Book, Number, Bool, Crypto, Code, Finance, Money, Color and File, and a few more, are
///   implemented. Others, such as dates, are refused by name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Fake {
    /// The language of names and places, such as `en` or `fr`.
    locale: String,
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<FakeField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct FakeField {
    /// The field's name.
    name: String,
    /// The kind of data, such as `Name`.
    #[serde(rename = "type")]
    kind: String,
    /// The topic within that kind, such as `firstName`.
    topic: String,
    /// The topic's arguments, such as the bounds of `numberBetween`.
    #[serde(rename = "arguments/argument")]
    arguments: Vec<Argument>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Argument {
    /// The argument's value.
    value: String,
}

impl Transform for Fake {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let locale = cx.resolve(&self.locale).to_ascii_lowercase();
        let language = locale.split(['-', '_']).next().unwrap_or_default();
        let mut output = cx.input().clone();
        let mut generators = Vec::new();
        for FakeField { name, kind, topic, arguments } in &self.fields {
            if [name, kind, topic].iter().any(|setting| setting.is_empty()) {
                continue;
            }
            let arguments =
                Vec::from_iter(arguments.iter().map(|argument| cx.resolve(&argument.value)));
            let found = topics::find(language, &kind.to_ascii_lowercase(), topic, &arguments);
            let generator = found.ok_or_else(|| {
                let call = format!("{kind}.{topic}({})", arguments.join(", "));
                Error::unsupported(format!("the fake data {call} is not implemented"))
            })?;
            let value_type = generator().kind();
            output.push(Field::new(name, value_type).with_origin(cx.name()));
            generators.push((value_type, generator));
        }
        let task = Task::map(move |batch, out| {
            let columns = generators.iter().map(|(kind, generator)| {
                let mut column = ColumnBuilder::with_capacity(*kind, batch.len());
                (0..batch.len()).try_for_each(|_| column.push(&generator()))?;
                Ok(column.finish())
            });
            out.emit(batch.append(columns.collect::<Result<Vec<_>>>()?))
        });
        Ok(Step::new(output, task))
    }
}
