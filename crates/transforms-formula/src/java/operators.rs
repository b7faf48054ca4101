//! Java's operators and casts.

use penstock_core::{Error, Result};
use penstock_hop_pipeline::PlanContext;

use super::classes::needs_jvm;
use super::objects::push_string;
use super::types::{Primitive, Type};
use super::{Method, Typed, boolean, int, lazy, long};
use crate::code::Row;
use crate::value::{Outcome, Value};

pub const DIVISION_BY_ZERO: &str = "java.lang.ArithmeticException: / by zero";

pub fn unary(symbol: &str, operand: Typed) -> Result<Typed> {
    let kind = operand.kind;
    let operator = match (symbol, kind.promoted(kind)) {
        ("!", _) if kind.fits(Type::BOOLEAN) => boolean(|row| Ok(!row.boolean(0)?)),
        ("+", Some(promoted)) => conversion(Type::Plain(promoted)),
        ("~", Some(Primitive::Int)) => int(|row| Ok(!row.int(0)?)),
        ("~", Some(Primitive::Long)) => long(|row| Ok(!row.long(0)?)),
        ("-", Some(Primitive::Int)) => int(|row| Ok(row.int(0)?.wrapping_neg())),
        ("-", Some(Primitive::Long)) => long(|row| Ok(row.long(0)?.wrapping_neg())),
        ("-", Some(Primitive::Float)) => lazy(Type::FLOAT, |row| Ok(Value::Float(-row.float(0)?))),
        ("-", Some(_)) => lazy(Type::DOUBLE, |row| Ok(Value::Double(-row.double(0)?))),
        _ => return Err(Error::on_first_row(format!("Java has no {symbol} of {kind}"))),
    };
    Ok(operator.call([operand]))
}

pub fn binary(symbol: &str, left: Typed, right: Typed, cx: &PlanContext) -> Result<Typed> {
    let (a, b) = (left.kind, right.kind);
    let are_objects = !a.is_plain() && !b.is_plain();
    let is_printable = |kind: Type| kind.fits(Type::Object) || kind == Type::Uuid;
    let operator = match symbol {
        "+" if a == Type::String || b == Type::String => match is_printable(a) && is_printable(b) {
            true => Some(lazy(Type::String, concatenate)),
            false => return Err(needs_jvm(format_args!("{a} + {b}"))),
        },
        "==" | "!=" if are_objects => identity(symbol == "==", &left, &right, cx),
        "<<" | ">>" | ">>>" => shift(symbol, a, b),
        _ if a.fits(Type::BOOLEAN) && b.fits(Type::BOOLEAN) => logical(symbol),
        _ => a.promoted(b).and_then(|kind| arithmetic(symbol, kind)),
    };
    let operator = operator.ok_or_else(|| {
        let error = Error::on_first_row(format!("Java has no {a} {symbol} {b}"));
        match [a, b].contains(&Type::BigDecimal) {
            true => error.hint("use the methods of BigDecimal, such as add or compareTo"),
            false => error,
        }
    })?;
    Ok(operator.call([left, right]))
}

fn concatenate<'a>(row: &Row<'_, 'a>) -> Outcome<'a> {
    row.space
        .write(|out| (0..row.count()).try_for_each(|at| push_string(row.raw(at), out, row.space)))
}

/// Whether two objects are the same one. The JVM shares literals and small whole numbers.
fn identity(wanted: bool, left: &Typed, right: &Typed, cx: &PlanContext) -> Option<Method> {
    let (a, b) = (left.kind, right.kind);
    if !a.fits(b) && !b.fits(a) {
        return None;
    }
    let are_literals = left.code.literal().and(right.code.literal()).is_some();
    if !are_literals && a != Type::Null && b != Type::Null && !a.fits(Type::BOOLEAN) {
        let message = format!("== and != ask whether two {a} objects are the same one, not equal");
        cx.warn(Error::warning(message).hint("compare values with equals, as in a.equals(b)"));
    }
    Some(boolean(move |row| {
        let is_shared = match row.raw(0) {
            Value::Null | Value::Boolean(_) => true,
            Value::Char(_) | Value::Int(_) | Value::Long(_) => i8::try_from(row.long(0)?).is_ok(),
            _ => are_literals,
        };
        Ok((is_shared && row.raw(0) == row.raw(1)) == wanted)
    }))
}

fn logical(symbol: &str) -> Option<Method> {
    Some(match symbol {
        "&&" => lazy(Type::BOOLEAN, |row| Ok(Value::Boolean(row.boolean(0)? && row.boolean(1)?))),
        "||" => lazy(Type::BOOLEAN, |row| Ok(Value::Boolean(row.boolean(0)? || row.boolean(1)?))),
        "&" => boolean(|row| Ok(row.boolean(0)? & row.boolean(1)?)),
        "|" => boolean(|row| Ok(row.boolean(0)? | row.boolean(1)?)),
        "^" | "!=" => boolean(|row| Ok(row.boolean(0)? != row.boolean(1)?)),
        "==" => boolean(|row| Ok(row.boolean(0)? == row.boolean(1)?)),
        _ => return None,
    })
}

fn shift(symbol: &str, shifted: Type, distance: Type) -> Option<Method> {
    macro_rules! shifts {
        ($read:ident, $unsigned:ty) => {
            match symbol {
                "<<" => $read(|row| Ok(row.$read(0)?.wrapping_shl(row.int(1)? as u32))),
                ">>" => $read(|row| Ok(row.$read(0)?.wrapping_shr(row.int(1)? as u32))),
                _ => $read(|row| {
                    Ok((row.$read(0)? as $unsigned).wrapping_shr(row.int(1)? as u32).cast_signed())
                }),
            }
        };
    }
    match shifted.promoted(shifted).filter(|_| distance.fits(Type::LONG))? {
        Primitive::Int => Some(shifts!(int, u32)),
        Primitive::Long => Some(shifts!(long, u64)),
        _ => None,
    }
}

fn arithmetic(symbol: &str, kind: Primitive) -> Option<Method> {
    macro_rules! operators {
        ($read:ident, $wrap:ident, |$a:ident, $b:ident| $($symbol:literal => $value:expr,)*) => {
            match symbol {
                $($symbol => lazy(Type::Plain(kind), |row| {
                    let ($a, $b) = (row.$read(0)?, row.$read(1)?);
                    Ok(Value::$wrap($value))
                }),)*
                "==" => boolean(|row| Ok(row.$read(0)? == row.$read(1)?)),
                "!=" => boolean(|row| Ok(row.$read(0)? != row.$read(1)?)),
                "<" => boolean(|row| Ok(row.$read(0)? < row.$read(1)?)),
                "<=" => boolean(|row| Ok(row.$read(0)? <= row.$read(1)?)),
                ">" => boolean(|row| Ok(row.$read(0)? > row.$read(1)?)),
                ">=" => boolean(|row| Ok(row.$read(0)? >= row.$read(1)?)),
                _ => return None,
            }
        };
    }
    macro_rules! whole {
        ($read:ident, $wrap:ident) => {
            operators!($read, $wrap, |a, b|
                "+" => a.wrapping_add(b), "-" => a.wrapping_sub(b), "*" => a.wrapping_mul(b),
                "/" => if b == 0 { return Err(DIVISION_BY_ZERO) } else { a.wrapping_div(b) },
                "%" => if b == 0 { return Err(DIVISION_BY_ZERO) } else { a.wrapping_rem(b) },
                "&" => a & b, "|" => a | b, "^" => a ^ b,
            )
        };
    }
    macro_rules! fractional {
        ($read:ident, $wrap:ident) => {
            operators!($read, $wrap, |a, b|
                "+" => a + b, "-" => a - b, "*" => a * b, "/" => a / b, "%" => a % b,
            )
        };
    }
    Some(match kind {
        Primitive::Int => whole!(int, Int),
        Primitive::Long => whole!(long, Long),
        Primitive::Float => fractional!(float, Float),
        _ => fractional!(double, Double),
    })
}

/// Unboxes an operand and casts it, if `kind` is a primitive or its box.
#[inline]
pub fn converted<'a>(row: &Row<'_, 'a>, index: usize, kind: Type) -> Outcome<'a> {
    Ok(match kind.primitive() {
        Some(Primitive::Boolean) => Value::Boolean(row.boolean(index)?),
        Some(Primitive::Char) => Value::Char(row.int(index)? as u16),
        Some(Primitive::Int) => Value::Int(row.int(index)?),
        Some(Primitive::Long) => Value::Long(row.long(index)?),
        Some(Primitive::Float) => Value::Float(row.float(index)?),
        Some(Primitive::Double) => Value::Double(row.double(index)?),
        None => row.object(index)?,
    })
}

pub fn conversion(kind: Type) -> Method {
    lazy(kind, move |row| converted(row, 0, kind))
}

pub fn conditional(test: Typed, yes: Typed, no: Typed) -> Result<Typed> {
    if !test.kind.fits(Type::BOOLEAN) {
        return Err(Error::on_first_row(format!("the condition before `?` is a {}", test.kind)));
    }
    let kind = match (yes.kind, no.kind) {
        (a, b) if a == b => a,
        (Type::Null, other) | (other, Type::Null) => other.boxed(),
        (a, b) if a.fits(Type::BOOLEAN) && b.fits(Type::BOOLEAN) => Type::BOOLEAN,
        (a, b) if a.fits(Type::Date) && b.fits(Type::Date) => Type::Date,
        (a, b) if a.fits(Type::Object) && b.fits(Type::Object) => {
            a.promoted(b).map_or(Type::Object, Type::Plain)
        }
        (a, b) => return Err(needs_jvm(format_args!("a choice between {a} and {b}"))),
    };
    let choose = lazy(kind, move |row| {
        let chosen = if row.boolean(0)? { 1 } else { 2 };
        if kind.is_plain() { converted(row, chosen, kind) } else { row.value(chosen) }
    });
    Ok(choose.call([test, yes, no]))
}

pub fn cast(value: Typed, to: Type) -> Result<Typed> {
    let from = value.kind;
    let narrows = from.is_plain() && from.promoted(to).is_some();
    let operator = match to {
        Type::Plain(_) if narrows || from.fits(to) => conversion(to),
        _ if from.fits(to) => return Ok(Typed { kind: to, ..value }),
        _ if !from.is_plain() && to.boxed().fits(from) => lazy(to, move |row| {
            let value = if to.is_plain() { row.object(0)? } else { row.value(0)? };
            Some(value)
                .filter(|v| Type::of(*v).fits(to.boxed()))
                .ok_or("java.lang.ClassCastException")
        }),
        _ => {
            return Err(Error::on_first_row(format!("Java cannot cast {from} to {to}"))
                .hint("use a method, such as intValue(), doubleValue() or toString()"));
        }
    };
    Ok(operator.call([value]))
}

pub fn instance_of(value: Typed, kind: Type) -> Typed {
    boolean(move |row| Ok(row.object(0).is_ok_and(|value| Type::of(value).fits(kind))))
        .call([value])
}
