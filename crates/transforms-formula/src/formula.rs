//! The Formula transform's settings.

use penstock_core::Result;
use penstock_hop_model::Located;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::ValueType;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::assignment::{Assignments, Definition};
use crate::excel;

/// Adds or replaces fields with the results of Excel formulas, in which `[name]` is a field.
///
/// A null field is a blank cell, and a date is its day number. The result `#N/A` is null, and any
/// other error value fails the row, with the code `Formula001`. As in Hop, `-2^2` is -4.
///
/// The functions are:
///
/// - Logic: AND, CHOOSE, FALSE, IF, IFERROR, IFNA, IFS, NOT, OR, SWITCH, TRUE, ERROR.TYPE, ISBLANK,
///   ISERR, ISERROR, ISEVEN, ISLOGICAL, ISNA, ISNONTEXT, ISNUMBER, ISODD, ISTEXT, NA.
/// - Numbers: ABS, CEILING, CEILING.MATH, CEILING.PRECISE, COMBIN, DEGREES, DELTA, EVEN, EXP, FACT,
///   FACTDOUBLE, FLOOR, FLOOR.MATH, FLOOR.PRECISE, INT, LN, LOG, LOG10, MOD, MROUND, ODD, PI, POWER,
///   QUOTIENT, RADIANS, RAND, RANDBETWEEN, ROUND, ROUNDDOWN, ROUNDUP, SIGN, SQRT, SQRTPI, TRUNC, the
///   trigonometric and hyperbolic ones, FV, IPMT, NPER, PMT, PPMT, PV.
/// - Lists: AVEDEV, AVERAGE, COUNT, COUNTA, DEVSQ, GCD, GEOMEAN, LCM, MAX, MEDIAN, MIN, NPV,
///   PRODUCT, STDEV, STDEVP, SUM, SUMSQ, VAR, VARP.
/// - Text: BIN2DEC, CHAR, CLEAN, CODE, CONCAT, CONCATENATE, DEC2BIN, DEC2HEX, DOLLAR, EXACT, FIND,
///   FIXED, HEX2DEC, LEFT, LEN, LOWER, MID, NUMBERVALUE, OCT2DEC, PROPER, REPLACE, REPT, RIGHT,
///   ROMAN, SEARCH, SUBSTITUTE, T, TEXT, TEXTJOIN, TRIM, UPPER, VALUE.
/// - Dates: DATE, DATEVALUE, DAY, DAYS, DAYS360, EDATE, EOMONTH, HOUR, MINUTE, MONTH, NETWORKDAYS,
///   NOW, SECOND, TIME, TIMEVALUE, TODAY, WEEKDAY, WEEKNUM, WORKDAY, YEAR, YEARFRAC.
///
/// # Differences from Hop
///
/// - With `set_na`, a null affects only its own row. In Hop every later row is `#N/A` too.
/// - A number or a truth value is converted to any type that its field has. Hop loses a number in
///   a String or Boolean field, and crashes later on a truth value in a field of another type.
/// - Square brackets within a quoted text are text. Hop takes them for a field.
///
/// # Limits
///
/// - `NETWORKDAYS` and `WORKDAY` take one holiday. As in Hop, `NETWORKDAYS` gives `#NAME?` if the end
///   is before the start.
/// - Other functions, cell references, ranges and array constants are refused.
/// - `TEXT` refuses formats with conditions, colours, fractions or elapsed time.
/// - A formula may take 64 KiB and be nested 64 deep. `REPT` and `SUBSTITUTE` make up to 16 MiB.
/// - A date before 1899-12-31 fails its row, as in Hop.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Formula {
    /// The formulas. Each can use the results of those before it.
    #[serde(rename = "formulas/formula")]
    formulas: Vec<FormulaField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct FormulaField {
    /// The name of the new field.
    #[schemars(extend("inject" = "field_name"))]
    field_name: String,
    /// The formula, without a leading `=`. Variables are replaced before it is read.
    #[schemars(extend("inject" = "formula"))]
    formula: Located<String>,
    /// The type that the result is converted to.
    #[schemars(extend("inject" = "value_type"))]
    value_type: ValueType,
    /// The field's length.
    #[schemars(extend("inject" = "value_length"))]
    value_length: Option<i32>,
    /// The field's precision. It rounds nothing.
    #[schemars(extend("inject" = "value_precision"))]
    value_precision: Option<i32>,
    /// A field that takes the result in place of a new one. It keeps its name and type.
    #[schemars(extend("inject" = "replace_field"))]
    replace_field: String,
    /// Whether a null field is `#N/A` rather than blank.
    #[schemars(extend("inject" = "set_na"))]
    set_na: bool,
}

impl Transform for Formula {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let definitions = self.formulas.iter().map(|field| Definition {
            name: &field.field_name,
            text: &field.formula,
            kind: field.value_type,
            length: field.value_length,
            precision: field.value_precision,
            replaces: &field.replace_field,
        });
        let replacing = self.formulas.iter().filter(|field| !field.replace_field.is_empty());
        let aliases = Vec::from_iter(replacing.map(|f| (&*f.field_name, &*f.replace_field)));
        let assignments = Assignments {
            error_code: "Formula001",
            names_failed_field: true,
            settle: excel::settle,
            result_kinds: excel::result_kinds,
        };
        assignments.plan(cx, definitions, |number, scope| {
            let field = &self.formulas[number];
            excel::compile(&cx.resolve(&field.formula), scope, &aliases, field.set_na)
        })
    }
}
