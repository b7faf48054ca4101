//! `Math`, and the classes that box primitives.

use penstock_hop_values::round_half_up;
use penstock_hop_values::text::{is_space, lower_char, upper_char};
use penstock_masks::java::parse_double;
use penstock_transforms_calculator::text::is_digit;

use super::objects::to_string;
use super::operators::{DIVISION_BY_ZERO, conversion, converted};
use super::types::{Arguments, Primitive, Type};
use super::{Method, boolean, double, int, long, method};
use crate::code::Row;
use crate::value::{Outcome, Value};

pub const BAD_NUMBER: &str = "java.lang.NumberFormatException";
const OVERFLOW: &str = "java.lang.ArithmeticException: overflow";

pub fn method_of(own: Primitive, name: &str, given: Arguments) -> Option<Method> {
    let is_number = own >= Primitive::Int;
    Some(match name {
        "compareTo" if matches!(given.0, [other] if other.fits(Type::Boxed(own))) => {
            comparison(own)
        }
        _ if !given.fit("") => return None,
        "booleanValue" if own == Primitive::Boolean => conversion(Type::BOOLEAN),
        "charValue" if own == Primitive::Char => conversion(Type::CHAR),
        "intValue" if is_number => conversion(Type::INT),
        "longValue" if is_number => conversion(Type::LONG),
        "floatValue" if is_number => conversion(Type::FLOAT),
        "doubleValue" if is_number => conversion(Type::DOUBLE),
        "isNaN" | "isInfinite" => return function_of(own, name, Arguments(&[Type::Plain(own)])),
        _ => return None,
    })
}

pub fn function_of(own: Primitive, name: &str, given: Arguments) -> Option<Method> {
    let plain = Type::Plain(own);
    let takes_own = |count| given.0.len() == count && given.0.iter().all(|kind| kind.fits(plain));
    let is_whole = matches!(own, Primitive::Int | Primitive::Long);
    let takes_text = own != Primitive::Char && given.fit(if is_whole { "S|SI" } else { "S" });
    Some(match name {
        "new" | "valueOf" if takes_own(1) => conversion(plain.boxed()),
        "new" | "valueOf" if takes_text => method(plain.boxed(), move |row| parse(row, own)),
        _ if takes_text && name == format!("parse{own:?}") => {
            method(plain, move |row| parse(row, own))
        }
        "toString" if takes_own(1) => {
            method(Type::String, move |row| to_string(converted(row, 0, plain)?, row.space))
        }
        "compare" if takes_own(2) => comparison(own),
        "max" | "min" if takes_own(2) => return math(name, Arguments(&[plain, plain])),
        _ if !takes_own(1) => return None,
        "signum" if is_whole => int(|row| Ok(row.long(0)?.signum() as i32)),
        "toHexString" | "toBinaryString" if is_whole => {
            let (is_hex, is_int) = (name == "toHexString", own == Primitive::Int);
            method(Type::String, move |row| {
                let bits = row.long(0)? & if is_int { u32::MAX.into() } else { -1 };
                match is_hex {
                    true => row.space.display(format_args!("{bits:x}")),
                    false => row.space.display(format_args!("{bits:b}")),
                }
            })
        }
        "isNaN" if own >= Primitive::Float => boolean(|row| Ok(row.double(0)?.is_nan())),
        "isInfinite" if own >= Primitive::Float => boolean(|row| Ok(row.double(0)?.is_infinite())),
        "isFinite" if own >= Primitive::Float => boolean(|row| Ok(row.double(0)?.is_finite())),
        _ if own == Primitive::Char => return character(name),
        _ => return None,
    })
}

fn character(name: &str) -> Option<Method> {
    fn at<'a>(row: &Row<'_, 'a>) -> Outcome<'a, char> {
        Ok(char::from_u32(row.int(0)? as u32).unwrap_or(char::REPLACEMENT_CHARACTER))
    }
    let test = |holds: fn(char) -> bool| boolean(move |row| Ok(holds(at(row)?)));
    let change =
        |to: fn(char) -> char| method(Type::CHAR, move |row| Ok(Value::Char(to(at(row)?) as u16)));
    Some(match name {
        "isDigit" => test(is_digit),
        "isLetter" => test(char::is_alphabetic),
        "isLetterOrDigit" => test(|c| c.is_alphabetic() || is_digit(c)),
        "isUpperCase" => test(char::is_uppercase),
        "isLowerCase" => test(char::is_lowercase),
        "isWhitespace" => test(is_space),
        "toUpperCase" => change(upper_char),
        "toLowerCase" => change(lower_char),
        _ => return None,
    })
}

fn parse<'a>(row: &Row<'_, 'a>, kind: Primitive) -> Outcome<'a> {
    let text = row.string(0);
    if kind == Primitive::Boolean {
        return Ok(Value::Boolean(text.is_ok_and(|text| text.eq_ignore_ascii_case("true"))));
    }
    let (text, radix) = (text?, if row.count() > 1 { row.int(1)? as u32 } else { 10 });
    let number = match kind {
        _ if !(2..=36).contains(&radix) => None,
        Primitive::Int => i32::from_str_radix(text, radix).ok().map(Value::Int),
        Primitive::Long => i64::from_str_radix(text, radix).ok().map(Value::Long),
        Primitive::Float => parse_double(text).map(|number| Value::Float(number as f32)),
        _ => parse_double(text).map(Value::Double),
    };
    number.ok_or(BAD_NUMBER)
}

fn comparison(kind: Primitive) -> Method {
    // NaN is the greatest, whatever its sign.
    let ordered = |number: f64| if number.is_nan() { number.abs() } else { number };
    match kind {
        Primitive::Boolean => int(|row| Ok(row.boolean(0)?.cmp(&row.boolean(1)?) as i32)),
        Primitive::Char => int(|row| Ok(row.int(0)? - row.int(1)?)),
        Primitive::Int | Primitive::Long => int(|row| Ok(row.long(0)?.cmp(&row.long(1)?) as i32)),
        _ => int(move |row| Ok(ordered(row.double(0)?).total_cmp(&ordered(row.double(1)?)) as i32)),
    }
}

pub fn math(name: &str, given: Arguments) -> Option<Method> {
    let Some((first, last)) = given.0.first().zip(given.0.last()) else {
        return (name == "random").then(|| double(|_| Ok(rand::random())).random());
    };
    let kind = first.promoted(*last)?;
    let overloaded = match kind {
        Primitive::Int | Primitive::Long => whole_math(name, given, kind),
        _ => fractional_math(name, given, kind),
    };
    let unary = |body: fn(f64) -> f64| double(move |row| Ok(body(row.double(0)?)));
    let binary =
        |body: fn(f64, f64) -> f64| double(move |row| Ok(body(row.double(0)?, row.double(1)?)));
    Some(match name {
        _ if overloaded.is_some() => return overloaded,
        "pow" if given.fit("DD") => binary(f64::powf),
        "atan2" if given.fit("DD") => binary(f64::atan2),
        "hypot" if given.fit("DD") => binary(f64::hypot),
        _ if !given.fit("D") => return None,
        "round" if kind == Primitive::Double => long(|row| Ok(round_half_up(row.double(0)?))),
        "round" => int(|row| Ok(round_half_up(row.float(0)?.into()) as f64 as i32)),
        "signum" => return fractional_math(name, given, kind.max(Primitive::Float)),
        "floor" => unary(f64::floor),
        "ceil" => unary(f64::ceil),
        "rint" => unary(f64::round_ties_even),
        "sqrt" => unary(f64::sqrt),
        "cbrt" => unary(f64::cbrt),
        "exp" => unary(f64::exp),
        "log" => unary(f64::ln),
        "log10" => unary(f64::log10),
        "sin" => unary(f64::sin),
        "cos" => unary(f64::cos),
        "tan" => unary(f64::tan),
        "asin" => unary(f64::asin),
        "acos" => unary(f64::acos),
        "atan" => unary(f64::atan),
        "toDegrees" => unary(f64::to_degrees),
        "toRadians" => unary(f64::to_radians),
        _ => return None,
    })
}

/// Computes with twice the bits, and then wraps around or, if it is exact, fails.
fn whole_math(name: &str, given: Arguments, kind: Primitive) -> Option<Method> {
    type Body = fn(i128, i128) -> Option<i128>;
    let (count, body): (usize, Body) = match name {
        "abs" => (1, |a, _| Some(a.abs())),
        "toIntExact" => (1, |a, _| Some(a)),
        "max" => (2, |a, b| Some(a.max(b))),
        "min" => (2, |a, b| Some(a.min(b))),
        "addExact" => (2, i128::checked_add),
        "subtractExact" => (2, i128::checked_sub),
        "multiplyExact" => (2, i128::checked_mul),
        "floorDiv" => (2, floor_div),
        "floorMod" => (2, |a, b| Some(a - floor_div(a, b)? * b)),
        _ => return None,
    };
    let (is_int, is_exact) =
        (kind == Primitive::Int || name == "toIntExact", name.ends_with("Exact"));
    (given.0.len() == count).then(|| {
        method(if is_int { Type::INT } else { Type::LONG }, move |row| {
            let wide =
                body(row.long(0)?.into(), row.long(count - 1)?.into()).ok_or(DIVISION_BY_ZERO)?;
            match is_int {
                true if !is_exact || i32::try_from(wide).is_ok() => Ok(Value::Int(wide as i32)),
                false if !is_exact || i64::try_from(wide).is_ok() => Ok(Value::Long(wide as i64)),
                _ => Err(OVERFLOW),
            }
        })
    })
}

fn floor_div(a: i128, b: i128) -> Option<i128> {
    (a * b.signum()).checked_div_euclid(b.abs())
}

fn fractional_math(name: &str, given: Arguments, kind: Primitive) -> Option<Method> {
    let (count, body): (usize, fn(f64, f64) -> f64) = match name {
        "abs" => (1, |a, _| a.abs()),
        "signum" => (1, |a, _| if a == 0.0 { a } else { a.signum() }),
        "max" => (2, |a, b| if a.is_nan() || a > b { a } else { b }),
        "min" => (2, |a, b| if a.is_nan() || a < b { a } else { b }),
        _ => return None,
    };
    (given.0.len() == count).then(|| {
        method(Type::Plain(kind), move |row| {
            let result = body(row.double(0)?, row.double(count - 1)?);
            Ok(if kind == Primitive::Float {
                Value::Float(result as f32)
            } else {
                Value::Double(result)
            })
        })
    })
}
