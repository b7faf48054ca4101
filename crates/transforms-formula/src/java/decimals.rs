//! `BigDecimal`.

use penstock_hop_values::{Decimal, Rounding};
use penstock_masks::DecimalError;

use super::numbers::BAD_NUMBER;
use super::types::{Arguments, Type};
use super::{Method, double, int, long, method};
use crate::code::Row;
use crate::value::{Outcome, Value};

/// In the order of Java's ordinals.
pub const MODES: [(&str, Rounding); 8] = [
    ("UP", Rounding::Up),
    ("DOWN", Rounding::Down),
    ("CEILING", Rounding::Ceiling),
    ("FLOOR", Rounding::Floor),
    ("HALF_UP", Rounding::HalfUp),
    ("HALF_DOWN", Rounding::HalfDown),
    ("HALF_EVEN", Rounding::HalfEven),
    ("UNNECESSARY", Rounding::Unnecessary),
];
const HALF_UP: i32 = 4;
pub const HALF_EVEN: i32 = 6;
const ILLEGAL_ARGUMENT: &str = "java.lang.IllegalArgumentException";

type Computed = Result<Decimal, DecimalError>;

pub fn context(precision: i32, mode: i32) -> Value<'static> {
    Value::Long(i64::from(precision) * 8 + i64::from(mode))
}

fn rounding(ordinal: i32) -> Outcome<'static, Rounding> {
    MODES.get(ordinal as usize).map(|mode| mode.1).ok_or(ILLEGAL_ARGUMENT)
}

/// The last operand, as a `MathContext`.
fn precision<'a>(row: &Row<'_, 'a>) -> Outcome<'a, (u32, Rounding)> {
    let context = row.long(row.count() - 1)?;
    Ok(((context / 8) as u32, rounding((context % 8) as i32)?))
}

/// `rounds` says that the last operand is a `MathContext`.
fn decimal(
    rounds: bool,
    body: impl for<'a> Fn(&Row<'_, 'a>) -> Outcome<'a, Computed> + Send + Sync + 'static,
) -> Method {
    method(Type::BigDecimal, move |row| {
        let mut result = body(row)?;
        if rounds && let (digits @ 1.., mode) = precision(row)? {
            result = result.and_then(|result| result.round(digits, mode));
        }
        let thrown = |e| row.space.error(format_args!("java.lang.ArithmeticException: {e}"));
        let result = result.map_err(thrown)?;
        row.space.bytes(|out| result.encode(out)).map(Value::Decimal)
    })
}

pub fn function_of(class: &str, name: &str, given: Arguments) -> Option<Method> {
    let rounds = given.0.last() == Some(&Type::MathContext);
    Some(match (class, name) {
        ("MathContext", "new") if given.fit("I|IR") => method(Type::MathContext, |row| {
            let mode = if row.count() == 2 { row.int(1)? } else { HALF_UP };
            if row.int(0)? < 0 { Err(ILLEGAL_ARGUMENT) } else { Ok(context(row.int(0)?, mode)) }
        }),
        ("MathContext", _) => return None,
        (_, "new") if given.fit("S|SM") => {
            decimal(rounds, |row| Decimal::parse(row.string(0)?).map(Ok).map_err(|_| BAD_NUMBER))
        }
        (_, "new") if given.fit("J|JM") => decimal(rounds, |row| Ok(Ok(row.long(0)?.into()))),
        (_, "new") if given.fit("D|DM") => {
            decimal(rounds, |row| Ok(Decimal::from_f64_exact(row.double(0)?)))
        }
        (_, "valueOf") if given.fit("J") => decimal(false, |row| Ok(Ok(row.long(0)?.into()))),
        (_, "valueOf") if given.fit("JI") => {
            decimal(false, |row| Ok(Decimal::new(row.long(0)?.into(), row.int(1)?)))
        }
        (_, "valueOf") if given.fit("D") => {
            decimal(false, |row| Ok(Decimal::from_f64(row.double(0)?)))
        }
        _ => return None,
    })
}

pub fn method_of(name: &str, given: Arguments) -> Option<Method> {
    let rounds = given.0.last() == Some(&Type::MathContext);
    let unary =
        |body: fn(&Decimal) -> Decimal| decimal(rounds, move |row| Ok(Ok(body(&row.decimal(0)?))));
    let binary = |body: fn(&Decimal, &Decimal) -> Computed| {
        decimal(rounds, move |row| Ok(body(&row.decimal(0)?, &row.decimal(1)?)))
    };
    Some(match name {
        "add" if given.fit("B|BM") => binary(Decimal::add),
        "subtract" if given.fit("B|BM") => binary(Decimal::sub),
        "multiply" if given.fit("B|BM") => binary(Decimal::mul),
        "remainder" if given.fit("B") => binary(Decimal::rem),
        "max" if given.fit("B") => binary(|a, b| Ok(if a >= b { a } else { b }.clone())),
        "min" if given.fit("B") => binary(|a, b| Ok(if a <= b { a } else { b }.clone())),
        "divide" if given.fit("B|BM") => decimal(false, |row| {
            let (digits, mode) =
                if row.count() == 3 { precision(row)? } else { (0, Rounding::Unnecessary) };
            Ok(row.decimal(0)?.div(&row.decimal(1)?, digits, mode))
        }),
        "divide" if given.fit("BR|BI|BIR|BII") => decimal(false, |row| {
            let dividend = row.decimal(0)?;
            let scale = if row.count() == 4 { row.int(2)? } else { dividend.scale() };
            Ok(dividend.div_to_scale(&row.decimal(1)?, scale, rounding(row.int(row.count() - 1)?)?))
        }),
        "setScale" if given.fit("I|IR|II") => decimal(false, |row| {
            let mode =
                if row.count() == 3 { rounding(row.int(2)?)? } else { Rounding::Unnecessary };
            Ok(row.decimal(0)?.set_scale(row.int(1)?, mode))
        }),
        "pow" if given.fit("I") => decimal(false, |row| {
            Ok(row.decimal(0)?.pow(u32::try_from(row.int(1)?).map_err(|_| ILLEGAL_ARGUMENT)?))
        }),
        "movePointLeft" | "movePointRight" if given.fit("I") => {
            let direction = if name == "movePointLeft" { -1 } else { 1 };
            decimal(false, move |row| {
                let moved =
                    row.decimal(0)?.scale_by_power_of_ten(row.int(1)?.saturating_mul(direction));
                Ok(moved.and_then(|moved| moved.set_scale(moved.scale().max(0), Rounding::Down)))
            })
        }
        "round" if given.fit("M") => unary(Decimal::clone),
        "abs" if given.fit("|M") => unary(Decimal::abs),
        "negate" if given.fit("|M") => unary(Decimal::neg),
        "compareTo" if given.fit("B") => {
            int(|row| Ok(row.decimal(0)?.cmp(&row.decimal(1)?) as i32))
        }
        _ if !given.fit("") => return None,
        "stripTrailingZeros" => unary(Decimal::strip_trailing_zeros),
        "signum" => int(|row| Ok(row.decimal(0)?.signum())),
        "scale" => int(|row| Ok(row.decimal(0)?.scale())),
        "precision" => int(|row| Ok(row.decimal(0)?.precision() as i32)),
        "intValue" => int(|row| Ok(row.decimal(0)?.to_i64() as i32)),
        "longValue" => long(|row| Ok(row.decimal(0)?.to_i64())),
        "doubleValue" => double(|row| Ok(row.decimal(0)?.to_f64())),
        "floatValue" => {
            method(Type::FLOAT, |row| Ok(Value::Float(row.decimal(0)?.to_f64() as f32)))
        }
        "toPlainString" => method(Type::String, |row| {
            let number = row.decimal(0)?;
            row.space.utf8(|out| number.write_plain(out))
        }),
        _ => return None,
    })
}
