//! Spark's casts.

mod numbers;
mod rules;
mod text;
mod times;
mod variants;

use arrow::array::{Array, ArrayRef, AsArray, new_null_array};
use penstock_core::{Error, Result};

pub(crate) use numbers::longs;
pub(crate) use rules::{can_store, may_become_null};

use crate::display::literal;
use crate::{Datum, Effort, Expr, ExprKind, OnError, Rowwise, Settings, Type, Value, Zone};
use crate::{nested, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastMode {
    /// `CAST`: a bad value fails or not, as the settings' ANSI mode has it.
    Explicit,
    /// `TRY_CAST`: a bad value is null.
    Try,
    /// What `INSERT` does to fit a table's column.
    Store,
}

/// Fails if Spark has no such cast. It is `expr` itself if that has the type.
pub fn cast(expr: Expr, to: &Type, mode: CastMode, settings: &Settings) -> Result<Expr> {
    if expr.data_type == *to {
        return Ok(expr);
    }
    rules::check(&expr.data_type, to, mode, settings.ansi)?;
    if expr.kind == ExprKind::Literal(Value::Null) {
        return Ok(Expr::null(to.clone()));
    }
    if let Some(special) = special_time(&expr, to, settings) {
        return Ok(Expr::literal(Value::Integer(special), to.clone()).reading_clock("clock"));
    }
    let effort = match (&expr.data_type, to) {
        (from, _) if from.is_integral() && (*to == Type::Long || to.is_floating()) => Effort::Total,
        (from, _) if from.is_numeric() && to.is_numeric() => Effort::Cheap,
        _ => Effort::Costly,
    };
    let name = match mode {
        CastMode::Explicit => "cast",
        CastMode::Try => "try_cast",
        CastMode::Store => "store_cast",
    };
    let (from, target, caster) = (expr.data_type.clone(), to.clone(), Caster::new(mode, settings));
    let kernel = move |only: &[Datum], _| caster.cast(only[0].values(), &from, &target);
    Ok(Expr::call(name, vec![expr], to.clone(), kernel).with_effort(effort))
}

/// What a constant such as `'today'` stands for.
fn special_time(expr: &Expr, to: &Type, settings: &Settings) -> Option<i64> {
    if expr.data_type != Type::String || !to.is_datetime() {
        return None;
    }
    let Value::String(text) = expr.constant().ok()?? else { return None };
    match to {
        Type::Date => parse::special_date(&text, settings.zone, settings.now).map(i64::from),
        _ => parse::special_timestamp(&text, settings.zone, settings.now, *to != Type::Timestamp),
    }
}

pub fn cast_array(
    array: &ArrayRef,
    from: &Type,
    to: &Type,
    mode: CastMode,
    settings: &Settings,
) -> Result<ArrayRef> {
    Caster::new(mode, settings).cast(array, from, to)
}

#[derive(Clone, Copy)]
struct Caster {
    mode: CastMode,
    /// ANSI's rules hold, by which no number wraps around.
    is_strict: bool,
    /// For what gives a null outside ANSI mode.
    on_error: OnError,
    zone: Zone,
    now: i64,
}

impl Caster {
    fn new(mode: CastMode, settings: &Settings) -> Self {
        let is_strict = settings.ansi || mode != CastMode::Explicit;
        let on_error = OnError::fail_if(is_strict && mode != CastMode::Try);
        Self { mode, is_strict, on_error, zone: settings.zone, now: settings.now }
    }

    /// For intervals, whose casts fail outside ANSI mode too.
    fn strict(self) -> Self {
        Self { is_strict: true, on_error: OnError::fail_if(self.mode != CastMode::Try), ..self }
    }

    fn cast(self, array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        match (from, to) {
            _ if from == to => Ok(array.clone()),
            (Type::Null, _) => Ok(new_null_array(&to.arrow(), array.len())),
            (Type::Variant, _) => self.unwrap_variants(array, to),
            (_, Type::Variant) => Ok(variants::wrap(array, from)),
            (_, Type::String) => self.write_text(array, from),
            (Type::String, _) => self.read_text(array, to),
            (Type::Array(from), Type::Array(to)) => {
                nested::with_elements(array.as_list(), to, |all| self.cast(all, from, to))
            }
            (Type::Map(from_key, from_value), Type::Map(key, value)) => {
                let (offsets, keys, values) = nested::entries(array.as_map())?;
                let keys = self.cast(&keys, from_key, key)?;
                let values = self.cast(&values, from_value, value)?;
                nested::maps((key, value), offsets, [keys, values], array.nulls().cloned())
            }
            (Type::Struct(from), Type::Struct(to)) => {
                let parts = from.iter().zip(to.iter()).enumerate().map(|(index, (from, to))| {
                    let part = nested::field(array.as_struct(), index)?;
                    self.cast(&part, &from.data_type, &to.data_type)
                });
                let parts = parts.collect::<Result<_>>()?;
                nested::structs(to, parts, array.nulls().cloned(), array.len())
            }
            (_, Type::Binary) if from.is_integral() => numbers::big_endian(array, from),
            (_, Type::YearMonth(..) | Type::DayTime(..)) => self.strict().interval(array, from, to),
            (Type::YearMonth(..) | Type::DayTime(..), _) => self.strict().number(array, from, to),
            _ if to.is_datetime() => self.datetime(array, from, to),
            (Type::Date, _) => Ok(new_null_array(&to.arrow(), array.len())),
            _ => self.number(array, from, to),
        }
    }

    #[cold]
    fn overflow(self, value: Value, from: &Type, to: &Type) -> Error {
        let error = Error::bad_value(format!("{} does not fit {to}", literal(&value, from)));
        self.stored_or(error.condition("CAST_OVERFLOW").hint(TRY_HINT), &value, from, to)
    }

    #[cold]
    fn stored_or(self, error: Error, value: &Value, from: &Type, to: &Type) -> Error {
        if self.mode != CastMode::Store {
            return error;
        }
        Error::bad_value(format!("{} does not fit a column of type {to}", literal(value, from)))
            .condition("CAST_OVERFLOW_IN_TABLE_INSERT")
            .hint(TRY_HINT)
    }
}

const TRY_HINT: &str = "try_cast gives a null for such a value";

#[cold]
fn malformed(shown: &str, to: &Type) -> Error {
    Error::bad_value(format!("{shown} cannot be cast to {to}"))
        .condition("CAST_INVALID_INPUT")
        .hint(TRY_HINT)
}

fn impossible(from: &Type, to: &Type) -> Error {
    Error::invalid(format!("{from} cannot be cast to {to}"))
}

/// Runs `kernel` on one array.
fn rows_of(
    array: &ArrayRef,
    output: &Type,
    kernel: impl FnOnce(Rowwise<'_>) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    kernel(Rowwise::new(&[Datum::Array(array.clone())], &[], array.len(), output))
}
