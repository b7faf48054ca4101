//! The Calculator's settings.

use penstock_core::{Error, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, Schema, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::function::Function;
use crate::kernel::{CalculatorKernel, Line};

/// Adds fields that are calculated from up to three others. A calculation can use earlier ones.
///
/// Arithmetic is done in the type of field A, and the result is then converted to its own type.
///
/// # Differences from Hop
///
/// - `ABS`, `CEIL`, `FLOOR` and `ROUND_1` keep every digit of a long Integer or BigNumber, where
///   Hop goes through floating point.
/// - `COMBINATION_2` of Integers is right, where Hop takes the root of A * A + 1.
/// - Adding days, hours, minutes or seconds with a null gives null, and so do a null rounding mode
///   and `SUBSTITUTE_VARIABLE` of a null. Hop crashes.
/// - `SOUNDEX` reads an accented letter without its accent. Hop crashes.
/// - A file that exists but cannot be read stops the run. Hop gives it a checksum of 0 or null.
///
/// # Limits
///
/// - A text that is repeated by multiplying may take 16 MiB.
/// - A loaded file may take 2 GiB, and the files of one batch must fit in memory.
/// - `DAMERAU_LEVENSHTEIN` takes texts of up to 5,000 characters.
/// - The XML checks take tags nested up to 100 deep.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct Calculator {
    /// The calculations, in the order in which they are done.
    #[serde(rename = "calculation")]
    calculations: Vec<Calculation>,
    /// Whether a function of a file stops the run when the file does not exist.
    #[serde(rename = "failIfNoFile")]
    pub(crate) fails_without_file: bool,
}

impl Default for Calculator {
    fn default() -> Self {
        Self { calculations: Vec::new(), fails_without_file: true }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Calculation {
    /// The name of the new field.
    #[serde(rename = "field_name")]
    name: String,
    /// What to calculate.
    #[serde(rename = "calc_type")]
    pub(crate) function: Function,
    /// Field A, or the text of a constant.
    #[serde(rename = "field_a")]
    pub(crate) a: String,
    /// Field B. If it is empty, the first field of the row.
    #[serde(rename = "field_b")]
    pub(crate) b: String,
    /// Field C.
    #[serde(rename = "field_c")]
    pub(crate) c: String,
    /// The result's type. Most functions have a default.
    value_type: ValueType,
    /// The result's length.
    value_length: Option<i32>,
    /// The result's precision. It rounds only what is written.
    value_precision: Option<i32>,
    /// Converts the result to its type, and is its mask from then on.
    conversion_mask: String,
    /// The mask's decimal symbol.
    decimal_symbol: String,
    /// The mask's grouping symbol.
    grouping_symbol: String,
    /// The mask's currency symbol.
    currency_symbol: String,
    /// Whether the field is only for later calculations.
    remove: bool,
}

impl Calculation {
    /// A field with this calculation's name, mask and symbols.
    pub(crate) fn field(&self, kind: ValueType) -> Field {
        Field::new(&self.name, kind).with_mask(&self.conversion_mask).with_symbols(
            &self.decimal_symbol,
            &self.grouping_symbol,
            &self.currency_symbol,
        )
    }

    fn target(&self, cx: &PlanContext) -> Result<Field> {
        let (name, kind) = (&self.name, self.value_type.or(self.function.default_type()));
        if name.is_empty() {
            return Err(Error::on_first_row("a calculation has no name for its new field"));
        }
        if self.a.is_empty() {
            return Err(Error::on_first_row(format!("the calculation of {name:?} has no field A")));
        }
        if kind == ValueType::None {
            return Err(Error::on_first_row(format!(
                "the calculation of {name:?} has no result type"
            ))
            .hint("this function has no default one; set its value type"));
        }
        let (length, precision) =
            (self.value_length.unwrap_or(-1), self.value_precision.unwrap_or(-1));
        Ok(self.field(kind).with_length(length, precision).with_origin(cx.name()))
    }
}

impl Transform for Calculator {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let targets =
            self.calculations.iter().map(|line| line.target(cx)).collect::<Result<Vec<_>>>()?;
        let mut scope: Schema = cx.input().eager();
        scope.merge(&targets);
        let mut output = cx.input().clone();
        let mut lines = Vec::new();
        for (calculation, target) in self.calculations.iter().zip(targets) {
            let demand = (!calculation.remove).then(|| cx.demand(&target));
            lines.push(Line::new(cx, self, calculation, &scope, &target, demand)?);
            output.extend((!calculation.remove).then_some(target));
        }
        Ok(Step::new(output, Task::kernel(CalculatorKernel { lines, zone: cx.rules().zone })))
    }
}
