//! Schema Mapping.

use arrow::array::ArrayRef;
use penstock_core::{Batch, Error, Failures, Result, Task, quoted};
use penstock_hop_pipeline::{Column, PlanContext, Plugin, Step, Transform};
use penstock_hop_values::{Converter, Field, Rounding, Schema, ValueType, nulls};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::schema_definition::{FieldDefinition, SchemaDefinition};

pub const TRANSFORMS: &[Plugin] = &[Plugin::new::<SchemaMapping>(&["SchemaMapping"])];

/// Gives rows the fields of a static schema: each is converted from its mapped field, or is null.
///
/// Text is read with the mask and the symbols of the schema's field, where it has them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SchemaMapping {
    /// The name of the static schema.
    #[serde(rename = "schemaName")]
    schema_name: String,
    /// Which incoming field fills which field of the schema.
    #[serde(rename = "mappings/mapping")]
    mappings: Vec<Mapping>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Mapping {
    /// The field of the schema.
    #[serde(rename = "fieldSchemaDefinition")]
    defined: String,
    /// The incoming field with its value.
    #[serde(rename = "fieldStream")]
    incoming: String,
}

impl Transform for SchemaMapping {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let definitions = SchemaDefinition::load(cx, &self.schema_name)?.field_definitions;
        let mappings = || self.mappings.iter().filter(|mapping| !mapping.incoming.is_empty());
        for Mapping { defined, .. } in mappings() {
            if definitions.iter().all(|definition| definition.name != *defined) {
                let (schema, field) = (quoted(&self.schema_name), quoted(defined));
                cx.warn(Error::warning(format!("the schema {schema} has no field {field}")));
            }
        }
        let (mut output, mut fillings) = (Schema::new(), Vec::new());
        for definition in &definitions {
            let mut field = to_field(definition).with_origin(cx.name());
            let mut source = None;
            if let Some(mapping) = mappings().rfind(|mapping| mapping.defined == field.name) {
                let column = cx.main().column(&mapping.incoming)?;
                let from = formatted_like(column.field(), &field);
                source = Some((column, Converter::new(cx.rules(), &from, &field)?));
                // As in Hop, only the fields without a mapping name an origin.
                field.origin = None;
            }
            output.push(field.clone());
            fillings.push(Filling { field, source });
        }
        let task = Task::map(move |batch, out| {
            let mut failures = Failures::new();
            let columns = fillings.iter().map(|filling| filling.values(&batch, &mut failures));
            let result = batch.with_columns(columns.collect::<Result<_>>()?);
            out.emit_checked(&batch, result, failures)
        });
        Ok(Step::new(output, task))
    }
}

struct Filling {
    field: Field,
    source: Option<(Column, Converter)>,
}

impl Filling {
    fn values(&self, batch: &Batch, failures: &mut Failures) -> Result<ArrayRef> {
        match &self.source {
            Some((column, converter)) => {
                converter.convert(&column.try_values(batch, failures)?, failures)
            }
            None => Ok(nulls(&self.field, batch.len())),
        }
    }
}

fn to_field(definition: &FieldDefinition) -> Field {
    let kind = definition.hop_type;
    let mut field = Field::new(&definition.name, kind)
        .with_length(definition.length, definition.precision)
        .with_trim(definition.trim());
    if kind.is_numeric() || kind.is_date() {
        field = field.with_mask(&definition.format_mask);
        field.rounding = Rounding::from_name(&definition.rounding_type).unwrap_or_default();
    }
    if matches!(kind, ValueType::Number | ValueType::BigNumber) {
        let FieldDefinition { decimal_symbol, grouping_symbol, currency_symbol, .. } = definition;
        field = field.with_symbols(decimal_symbol, grouping_symbol, currency_symbol);
    }
    field
}

fn formatted_like(source: &Field, target: &Field) -> Field {
    let field = Field {
        decimal: target.decimal.clone().or_else(|| source.decimal.clone()),
        group: target.group.clone().or_else(|| source.group.clone()),
        currency: target.currency.clone().or_else(|| source.currency.clone()),
        ..source.clone()
    };
    match &target.mask {
        Some(mask) => field.with_mask(mask),
        None => field,
    }
}
