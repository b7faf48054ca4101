use std::io::Write;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryViewArray, BinaryViewBuilder, Int64Builder};
use penstock_core::{Batch, Error, Failures, Kernel, Output, Result, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Formatter, ValueType, binaries};
use penstock_transforms_calculator::{Checksum, Hasher};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::input::listed_or_all;

/// Adds a checksum of fields. Each value counts as Java's own text of it in UTF-8, whatever its
/// mask. A null is skipped with its separator, and nothing but nulls gives null.
///
/// # Differences from Hop
///
/// - With no field listed, all fields count. Hop crashes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CheckSum {
    /// The fields. If none is listed, all.
    #[serde(rename = "fields/field")]
    fields: Vec<Listed>,
    /// The algorithm. CRC-32 and Adler-32 give an Integer.
    #[schemars(extend("inject" = "TYPE"))]
    checksumtype: Checksum,
    /// The new field.
    #[serde(rename = "resultfieldName")]
    #[schemars(extend("inject" = "RESULT_FIELD"))]
    result_field: String,
    /// How a digest is given.
    #[serde(rename = "resultType")]
    #[schemars(extend("inject" = "RESULT_TYPE"))]
    form: Form,
    /// What stands between the values.
    #[schemars(extend("inject" = "SEPARATOR"))]
    separator: String,
    /// What stands before the values.
    #[schemars(extend("inject" = "PREFIX"))]
    prefix: String,
    /// What stands after the values.
    #[schemars(extend("inject" = "SUFFIX"))]
    suffix: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Listed {
    /// The field.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    name: String,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Form {
    /// The bytes as decimal numbers, joined by hyphens.
    #[serde(alias = "0")]
    String,
    #[default]
    #[serde(alias = "1")]
    Hexadecimal,
    #[serde(alias = "2")]
    Binary,
}

impl Transform for CheckSum {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.result_field.is_empty() {
            return Err(Error::invalid("the result field has no name"));
        }
        let name = cx.resolve(&self.result_field);
        let field = match self.form {
            _ if self.checksumtype.is_number() => {
                Field::new(name, ValueType::Integer).with_length(10, 0)
            }
            Form::Binary => Field::new(name, ValueType::Binary),
            _ => Field::new(name, ValueType::String),
        };
        let mut output = cx.input().clone();
        output.push(field.with_origin(cx.name()));
        let columns = listed_or_all(cx, self.fields.iter().map(|field| field.name.as_str()))?;
        let part = |column: Column| Ok((Formatter::java(cx.rules(), column.field())?, column));
        let summer = Summer {
            parts: columns.into_iter().map(part).collect::<Result<_>>()?,
            algorithm: self.checksumtype,
            form: self.form,
            separator: cx.resolve(&self.separator),
            prefix: cx.resolve(&self.prefix),
            suffix: cx.resolve(&self.suffix),
            result_field: self.result_field.clone(),
        };
        Ok(Step::new(output, Task::kernel(summer)))
    }
}

struct Summer {
    parts: Vec<(Formatter, Column)>,
    algorithm: Checksum,
    form: Form,
    separator: String,
    prefix: String,
    suffix: String,
    result_field: String,
}

impl Kernel for Summer {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let bytes = |(formatter, column): &(Formatter, Column)| {
            let values = column.try_values(&batch, &mut failures)?;
            match column.field().kind {
                ValueType::Binary => binaries(&values).cloned(),
                _ => Ok(formatter.try_format(&values, &mut failures)?.to_binary_view()),
            }
        };
        let parts = self.parts.iter().map(bytes).collect::<Result<Vec<_>>>()?;
        let sums = self.sums(&parts, batch.len())?;
        failures.iter_mut().for_each(|failure| failure.field = Some(self.result_field.clone()));
        failures.default_code("CheckSum001");
        out.emit_checked(&batch, batch.append([sums]), failures)
    }
}

impl Summer {
    fn sums(&self, parts: &[BinaryViewArray], len: usize) -> Result<ArrayRef> {
        let mut hasher = self.algorithm.hasher();
        let mut buffer = Vec::new();
        if self.algorithm.is_number() {
            let mut column = Int64Builder::with_capacity(len);
            for row in 0..len {
                column.append_option(
                    self.feed(parts, row, &mut buffer, &mut hasher).then(|| hasher.finish_number()),
                );
            }
            return Ok(Arc::new(column.finish()));
        }
        let mut column = BinaryViewBuilder::with_capacity(len);
        for row in 0..len {
            if self.feed(parts, row, &mut buffer, &mut hasher) {
                self.form.write(hasher.finish(), &mut buffer)?;
                column.append_value(&buffer);
            } else {
                column.append_null();
            }
        }
        Ok(if self.form == Form::Binary {
            Arc::new(column.finish())
        } else {
            Arc::new(column.finish().to_string_view()?)
        })
    }

    /// False if the row has nothing to sum.
    fn feed(
        &self,
        parts: &[BinaryViewArray],
        row: usize,
        buffer: &mut Vec<u8>,
        hasher: &mut Hasher,
    ) -> bool {
        buffer.clear();
        buffer.extend(self.prefix.as_bytes());
        let mut has_value = false;
        for part in parts.iter().filter(|part| part.is_valid(row)) {
            buffer.extend(if has_value { self.separator.as_bytes() } else { &[] });
            buffer.extend(part.value(row));
            has_value = true;
        }
        buffer.extend(self.suffix.as_bytes());
        hasher.update(buffer);
        has_value || !buffer.is_empty()
    }
}

impl Form {
    /// Replaces what `out` holds.
    fn write(self, digest: &[u8], out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        match self {
            Self::Binary => out.extend(digest),
            Self::Hexadecimal => {
                out.resize(digest.len() * 2, 0);
                hex::encode_to_slice(digest, out).map_err(Error::internal)?;
            }
            Self::String => {
                digest
                    .iter()
                    .try_for_each(|byte| write!(out, "{byte}-"))
                    .map_err(Error::internal)?;
                out.pop();
            }
        }
        Ok(())
    }
}
