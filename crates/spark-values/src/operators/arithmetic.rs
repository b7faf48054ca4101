//! Gives arithmetic its types, and picks its kernel.

use penstock_core::{Error, Result};

use super::zip::Operands;
use super::{Binary, decimals, mismatch, numbers};
use crate::coercion::string_meets_ansi;
use crate::display::literal;
use crate::{CastMode, Effort, Expr, ExprKind, OnError, Settings, Type, Value};
use crate::{cast, decimal, tightest_type};

#[derive(Clone, Copy)]
pub(super) struct Arithmetic<'a> {
    pub operator: Binary,
    pub is_try: bool,
    pub settings: &'a Settings,
}

impl Arithmetic<'_> {
    pub fn bind(self, left: Expr, right: Expr) -> Result<Expr> {
        let types = [&left.data_type, &right.data_type];
        let has = |test: fn(&Type) -> bool| types.into_iter().any(test);
        match self.operator {
            Binary::Add | Binary::Subtract if has(Type::is_datetime) || has(Type::is_interval) => {
                self.bind_time(left, right)
            }
            Binary::Multiply if right.data_type.is_interval() => self.scale_interval(right, left),
            Binary::Multiply | Binary::Divide if left.data_type.is_interval() => {
                self.scale_interval(left, right)
            }
            _ => self.bind_alike(left, right),
        }
    }

    pub fn cast(self, expr: Expr, to: &Type) -> Result<Expr> {
        let is_try = self.is_try && self.settings.ansi && expr.data_type == Type::String;
        cast(expr, to, if is_try { CastMode::Try } else { CastMode::Explicit }, self.settings)
    }

    pub fn name(self) -> String {
        match self.operator {
            _ if !self.is_try => self.operator.to_string(),
            Binary::Remainder => "try_mod".to_owned(),
            operator => format!("try_{operator:?}").to_lowercase(),
        }
    }

    /// Whether an integer that overflows is an error, and does not wrap around.
    pub fn is_strict(self) -> bool {
        self.is_try || self.settings.ansi
    }

    /// For what fails in any mode.
    pub fn on_error(self) -> OnError {
        OnError::fail_if(!self.is_try)
    }

    /// Two numbers, or two intervals of one kind.
    pub fn bind_alike(self, left: Expr, right: Expr) -> Result<Expr> {
        let [left, right] = self.coerce([left, right])?;
        let (operator, types) = (self.operator, [left.data_type.clone(), right.data_type.clone()]);
        let is_sum = matches!(operator, Binary::Add | Binary::Subtract);
        let output = match &types {
            &[Type::Decimal(p1, s1), Type::Decimal(p2, s2)] => {
                let may_lose = self.settings.allows_precision_loss();
                decimals::result_type(operator, (p1, s1), (p2, s2), may_lose)
            }
            [one, other] if one != other => return Err(mismatch(operator, one, other)),
            [Type::CalendarInterval, _] if is_sum => return Ok(self.sum_calendar(left, right)),
            [Type::Long | Type::YearMonth(..) | Type::DayTime(..), _]
                if operator == Binary::Quotient =>
            {
                Type::Long
            }
            [own @ (Type::YearMonth(..) | Type::DayTime(..)), _] if is_sum => own.clone(),
            [own, _] if own.is_numeric() && operator != Binary::Quotient => own.clone(),
            [one, other] => return Err(mismatch(operator, one, other)),
        };
        let is_strict = self.is_strict() || output.is_interval();
        let on_error = OnError::fail_if(is_strict && !self.is_try);
        let call = Expr::rowwise(self.name(), vec![left, right], output, move |rows| {
            let error = |a: &Value, b: &Value| failure(operator, [a, b], rows.types, rows.output);
            let operands = Operands { rows, on_error, error: &error };
            match rows.types[0] {
                Type::Decimal(..) => decimals::compute(operator, &operands),
                _ => numbers::compute(operator, is_strict, &operands),
            }
        });
        let is_total = on_error == OnError::Null
            || call.data_type.is_floating() && (is_sum || operator == Binary::Multiply);
        Ok(call.with_effort(if is_total { Effort::Total } else { Effort::Cheap }))
    }

    fn coerce(self, mut operands: [Expr; 2]) -> Result<[Expr; 2]> {
        let each = |[left, right]: [Expr; 2], to: &dyn Fn(&Type) -> Option<Type>| {
            let one = |expr: Expr| match to(&expr.data_type) {
                Some(to) => self.cast(expr, &to),
                None => Ok(expr),
            };
            Ok::<_, Error>([one(left)?, one(right)?])
        };
        if let Some(to) = promoted_string(&operands, self.settings) {
            let is_cast = |own: &Type| self.settings.ansi || *own == Type::String;
            operands = each(operands, &|own| is_cast(own).then(|| to.clone()))?;
        }
        operands = with_decimals(operands, self.settings)?;
        let is_number = |own: &Expr| own.data_type.is_numeric() || own.data_type == Type::Null;
        let is_decimal = |own: &Expr| matches!(own.data_type, Type::Decimal(..));
        let is_quotient = self.operator == Binary::Quotient;
        if is_quotient {
            operands = each(operands, &|own| own.is_integral().then_some(Type::Long))?;
        }
        let common = match &operands {
            [left, right] if is_decimal(left) && is_decimal(right) => None,
            [left, _] if self.operator == Binary::Divide && !is_decimal(left) => {
                operands.iter().all(is_number).then_some(Type::Double)
            }
            [left, right] => {
                match tightest_type(&left.data_type, &right.data_type, self.settings) {
                    Some(Type::Null) => Some(if is_quotient { Type::Long } else { Type::Double }),
                    common => common,
                }
            }
        };
        each(operands, &|_| common.clone())
    }
}

/// What a string among the operands of arithmetic is cast to.
fn promoted_string(operands: &[Expr; 2], settings: &Settings) -> Option<Type> {
    match [&operands[0].data_type, &operands[1].data_type] {
        [Type::String, other] | [other, Type::String] => match settings.ansi {
            true => string_meets_ansi(other),
            false => (!other.is_interval()).then_some(Type::Double),
        },
        _ => None,
    }
}

/// Beside a decimal, an integer becomes one, and a literal gets just the digits that it has. Beside
/// a floating-point number, a decimal becomes a double.
pub(super) fn with_decimals([left, right]: [Expr; 2], settings: &Settings) -> Result<[Expr; 2]> {
    let one = |expr: Expr, other: &Type| {
        let to = match (&expr.kind, &expr.data_type, other) {
            (_, Type::Decimal(..), Type::Float | Type::Double) => Type::Double,
            (
                &ExprKind::Literal(Value::Integer(value)),
                Type::Short | Type::Int | Type::Long,
                Type::Decimal(..),
            ) => {
                let data_type = Type::Decimal(decimal::digits(value.into()), 0);
                return Ok(Expr::literal(Value::Decimal(value.into()), data_type));
            }
            (_, own, Type::Decimal(..)) => match own.as_decimal() {
                Some((precision, _)) if own.is_integral() => Type::Decimal(precision, 0),
                _ => return Ok(expr),
            },
            _ => return Ok(expr),
        };
        cast(expr, &to, CastMode::Explicit, settings)
    };
    let types = [left.data_type.clone(), right.data_type.clone()];
    Ok([one(left, &types[1])?, one(right, &types[0])?])
}

/// Casts the operands of a bitwise operator as those of `+` are cast.
pub fn promote(left: Expr, right: Expr, settings: &Settings) -> Result<[Expr; 2]> {
    match (&left.data_type, &right.data_type) {
        (Type::Null, Type::Null) => Ok([Expr::null(Type::Int), Expr::null(Type::Int)]),
        _ => Arithmetic { operator: Binary::Add, is_try: false, settings }.coerce([left, right]),
    }
}

#[cold]
fn failure(operator: Binary, values: [&Value; 2], types: &[Type], output: &Type) -> Error {
    let [left, right] = [0, 1].map(|side| literal(values[side], &types[side]));
    let sum = format!("{left} {operator} {right}");
    let by_zero = |condition, way_out| {
        Error::bad_value(format!("{sum} divides by zero")).condition(condition).hint(way_out)
    };
    let is_zero = matches!(values[1], Value::Integer(0) | Value::Decimal(0) | Value::Double(0.0));
    let condition = match (operator, &types[0]) {
        (Binary::Divide | Binary::Quotient, _) if is_zero => {
            return by_zero("DIVIDE_BY_ZERO", "try_divide gives a null instead");
        }
        (Binary::Remainder | Binary::PositiveRemainder, _) if is_zero => {
            return by_zero("REMAINDER_BY_ZERO", "try_mod gives a null instead");
        }
        (_, Type::Decimal(..)) => return decimal::too_large(&sum, output),
        (_, Type::Byte | Type::Short) => "BINARY_ARITHMETIC_OVERFLOW",
        _ => overflow_condition(output),
    };
    Error::bad_value(format!("{sum} does not fit {output}"))
        .condition(condition)
        .hint("use a wider type, or a function such as try_add that gives a null")
}

fn overflow_condition(output: &Type) -> &'static str {
    match output {
        Type::YearMonth(..) | Type::DayTime(..) => "INTERVAL_ARITHMETIC_OVERFLOW",
        _ => "ARITHMETIC_OVERFLOW",
    }
}

pub fn negate(operand: Expr, settings: &Settings) -> Result<Expr> {
    if operand.data_type == Type::CalendarInterval {
        let zero = Value::CalendarInterval { months: 0, days: 0, micros: 0 };
        let zero = Expr::literal(zero, Type::CalendarInterval);
        return super::binary(Binary::Subtract, zero, operand, settings);
    }
    change_sign("negative", operand, false, settings)
}

pub fn absolute(operand: Expr, settings: &Settings) -> Result<Expr> {
    change_sign("abs", operand, true, settings)
}

fn change_sign(
    name: &'static str,
    operand: Expr,
    is_abs: bool,
    settings: &Settings,
) -> Result<Expr> {
    let operand = match &operand.data_type {
        Type::String | Type::Null => cast(operand, &Type::Double, CastMode::Explicit, settings)?,
        Type::YearMonth(..) | Type::DayTime(..) => operand,
        own if own.is_numeric() => operand,
        other => {
            let message = format!("{name} takes a number or an interval, not {other}");
            return Err(
                Error::invalid(message).condition("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
            );
        }
    };
    let data_type = operand.data_type.clone();
    let is_strict = settings.ansi || data_type.is_interval();
    let call = Expr::rowwise(name, vec![operand], data_type, move |rows| {
        let overflow = |least: i64| {
            let (least, to) = (literal(&Value::Integer(least), rows.output), rows.output);
            Error::bad_value(format!("{name}({least}) does not fit {to}"))
                .condition(overflow_condition(to))
        };
        macro_rules! integers {
            ($native:ty) => {
                rows.map(|value: $native| match value.overflowing_neg() {
                    _ if is_abs && value >= 0 => Ok(Some(value)),
                    (_, true) if is_strict => Err(overflow(value as i64)),
                    (negated, _) => Ok(Some(negated)),
                })
            };
        }
        match rows.output {
            Type::Float => rows.map(|own: f32| Ok(Some(if is_abs { own.abs() } else { -own }))),
            Type::Double => rows.map(|own: f64| Ok(Some(if is_abs { own.abs() } else { -own }))),
            Type::Decimal(..) => integers!(i128),
            Type::Byte => integers!(i8),
            Type::Short => integers!(i16),
            Type::Int | Type::YearMonth(..) => integers!(i32),
            _ => integers!(i64),
        }
    });
    Ok(call.with_effort(Effort::Cheap))
}
