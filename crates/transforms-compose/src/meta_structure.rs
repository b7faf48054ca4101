//! Metadata structure of stream.

use penstock_core::{Batch, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{ColumnBuilder, Field, Schema, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

/// Gives a row that describes each input field, if any row comes.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TransformMetaStructure {
    /// Whether to give the field's position, from 1.
    include_position_field: bool,
    /// The name of that column.
    position_fieldname: String,
    /// Whether to give the field's name.
    include_fieldname_field: bool,
    /// The name of that column.
    field_fieldname: String,
    /// Whether to give the field's comments.
    include_comments_field: bool,
    /// The name of that column.
    comments_fieldname: String,
    /// Whether to give the field's type.
    include_type_field: bool,
    /// The name of that column.
    type_fieldname: String,
    /// Whether to give the field's length.
    include_length_field: bool,
    /// The name of that column.
    length_fieldname: String,
    /// Whether to give the field's precision.
    include_precision_field: bool,
    /// The name of that column.
    precision_fieldname: String,
    /// Whether to give the field's mask.
    include_mask_field: bool,
    /// The name of that column.
    mask_fieldname: String,
    /// Whether to give the transform that made the field.
    include_origin_field: bool,
    /// The name of that column.
    origin_fieldname: String,
    /// Whether to give the number of input rows.
    output_rowcount: bool,
    /// The name of that column.
    rowcount_field: String,
}

impl Default for TransformMetaStructure {
    fn default() -> Self {
        Self {
            include_position_field: true,
            position_fieldname: "Position".into(),
            include_fieldname_field: true,
            field_fieldname: "Fieldname".into(),
            include_comments_field: true,
            comments_fieldname: "Comments".into(),
            include_type_field: true,
            type_fieldname: "Type".into(),
            include_length_field: true,
            length_fieldname: "Length".into(),
            include_precision_field: true,
            precision_fieldname: "Precision".into(),
            include_mask_field: false,
            mask_fieldname: "FormatMask".into(),
            include_origin_field: true,
            origin_fieldname: "Origin".into(),
            output_rowcount: false,
            rowcount_field: "Rowcount".into(),
        }
    }
}

impl Transform for TransformMetaStructure {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        use ValueType::{Integer, String};
        let text = |text: Option<&str>| text.map_or(Value::Null, Value::from);
        let number = |number: i32| Value::Integer(number.into());
        type Describe<'a> = &'a dyn Fn(i32, &Field) -> Value;
        let aspects: [(bool, &str, ValueType, Describe); 8] = [
            (self.include_position_field, &self.position_fieldname, Integer, &|at, _| number(at)),
            (self.include_fieldname_field, &self.field_fieldname, String, &|_, f| {
                text(Some(&f.name))
            }),
            (self.include_comments_field, &self.comments_fieldname, String, &|_, f| {
                text(f.comments.as_deref())
            }),
            (self.include_type_field, &self.type_fieldname, String, &|_, f| f.kind.name().into()),
            (self.include_length_field, &self.length_fieldname, Integer, &|_, f| number(f.length)),
            (self.include_precision_field, &self.precision_fieldname, Integer, &|_, f| {
                number(f.effective_precision())
            }),
            (self.include_mask_field, &self.mask_fieldname, String, &|_, f| {
                text(cx.rules().own_mask(f))
            }),
            (self.include_origin_field, &self.origin_fieldname, String, &|_, f| {
                text(f.origin.as_deref())
            }),
        ];
        let (mut output, mut columns) = (Schema::new(), Vec::new());
        for (_, name, kind, describe) in aspects.into_iter().filter(|aspect| aspect.0) {
            let mut column = ColumnBuilder::new(kind);
            (1..)
                .zip(cx.input())
                .try_for_each(|(position, field)| column.push(&describe(position, field)))?;
            columns.push(column.finish());
            output.push(Field::new(cx.resolve(name), kind));
        }
        output.extend(
            self.output_rowcount.then(|| Field::new(cx.resolve(&self.rowcount_field), Integer)),
        );
        let description = Batch::new(columns, cx.input().len());
        Ok(Step::new(
            output,
            Task::stateful(Describer { description, gives_count: self.output_rowcount, count: 0 }),
        ))
    }
}

struct Describer {
    description: Batch,
    gives_count: bool,
    count: usize,
}

impl Stateful for Describer {
    fn push(&mut self, batch: Batch, _: &mut Output<'_>) -> Result<()> {
        self.count += batch.len();
        Ok(())
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        let count =
            Value::Integer(self.count as i64).repeat(ValueType::Integer, self.description.len())?;
        out.emit(self.description.append(self.gives_count.then_some(count)))
    }
}
