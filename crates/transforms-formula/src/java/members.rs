//! Finds the methods, constructors and constants of classes.

use std::f64::consts::{E, PI};

use penstock_core::{Error, Result};

use super::classes::{needs_jvm, type_of};
use super::objects::NULL_POINTER;
use super::types::{Arguments, Primitive, Type};
use super::{Method, Typed, dates, decimals, int, method, numbers, objects, printf, strings};
use crate::code::Code;
use crate::value::Value;

pub fn call(object: Typed, name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let kind = object.kind;
    if kind.is_plain() {
        return Err(Error::on_first_row(format!(
            "a value of the type {kind} has no method {name}"
        )));
    }
    let is_complete =
        kind == Type::String && strings::OTHER_METHODS.split(' ').all(|other| other != name);
    let found = resolve(format!("{kind}.{name}"), &arguments, is_complete, |given| {
        let own = match kind {
            Type::String => strings::method_of(name, given),
            Type::Boxed(primitive) => numbers::method_of(primitive, name, given),
            Type::BigDecimal => decimals::method_of(name, given),
            _ => dates::method_of(kind, name, given),
        };
        own.or_else(|| objects::method_of(kind, name, given))
    })?;
    Ok(found.call([object].into_iter().chain(arguments)))
}

/// A constructor has the name `new`.
pub fn call_static(class: &str, name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    if (class, name) == ("String", "format") {
        let format = arguments.iter().find(|argument| argument.kind == Type::String);
        format.and_then(|format| format.code.literal()).map_or(Ok(()), printf::check)?;
    }
    let title = if name == "new" { format!("new {class}") } else { format!("{class}.{name}") };
    let found = resolve(title, &arguments, false, |given| match (class, type_of(class)) {
        (_, Some(Type::Boxed(primitive))) => numbers::function_of(primitive, name, given),
        ("Math", _) => numbers::math(name, given),
        ("String", _) if name == "format" => printf::format(given),
        ("String" | "StringUtils" | "HopFunctions" | "Pattern", _) => {
            strings::function_of(class, name, given)
        }
        ("BigDecimal" | "MathContext", _) => decimals::function_of(class, name, given),
        ("Objects" | "UUID", _) => objects::function_of(class, name, given),
        _ => dates::function_of(class, name, given),
    })?;
    Ok(found.call(arguments))
}

/// `is_complete` says that `find` knows every method that Java has under this name.
fn resolve(
    title: String,
    arguments: &[Typed],
    is_complete: bool,
    find: impl Fn(Arguments) -> Option<Method>,
) -> Result<Method> {
    let given = Vec::from_iter(arguments.iter().map(|argument| argument.kind));
    find(Arguments(&given)).ok_or_else(|| {
        let call =
            format!("{title}({})", Vec::from_iter(given.iter().map(Type::to_string)).join(", "));
        let narrow = |kind: &Type| if kind.fits(Type::DOUBLE) { Type::INT } else { *kind };
        let is_too_wide = given.iter().any(|kind| kind.primitive() > Some(Primitive::Int));
        match find(Arguments(&Vec::from_iter(given.iter().map(narrow)))) {
            Some(_) if is_too_wide => Error::on_first_row(format!("Java has no {call}"))
                .hint("narrow the number first, as with intValue() or longValue()"),
            _ if is_complete => Error::on_first_row(format!("Java has no {call}")),
            _ => needs_jvm(call),
        }
    })
}

pub fn constant(class: &str, name: &str) -> Result<Typed> {
    let mode = |name| decimals::MODES.iter().position(|mode| mode.0 == name).map(|at| at as i32);
    let refusal = || needs_jvm(format_args!("{class}.{name}"));
    let decimal =
        |n| call_static(class, "valueOf", vec![Typed::constant(Type::INT, Value::Int(n))]);
    let context = |digits| (Type::MathContext, decimals::context(digits, decimals::HALF_EVEN));
    let (kind, value) = match (class, name) {
        ("Math", "PI") => (Type::DOUBLE, Value::Double(PI)),
        ("Math", "E") => (Type::DOUBLE, Value::Double(E)),
        ("Boolean", "TRUE" | "FALSE") => (Type::BOOLEAN.boxed(), Value::Boolean(name == "TRUE")),
        ("Integer", "MAX_VALUE") => (Type::INT, Value::Int(i32::MAX)),
        ("Integer", "MIN_VALUE") => (Type::INT, Value::Int(i32::MIN)),
        ("Long", "MAX_VALUE") => (Type::LONG, Value::Long(i64::MAX)),
        ("Long", "MIN_VALUE") => (Type::LONG, Value::Long(i64::MIN)),
        ("Double", "MAX_VALUE") => (Type::DOUBLE, Value::Double(f64::MAX)),
        ("Double", "MIN_VALUE") => (Type::DOUBLE, Value::Double(f64::from_bits(1))),
        ("Double", "NaN") => (Type::DOUBLE, Value::Double(f64::NAN)),
        ("Double", "POSITIVE_INFINITY") => (Type::DOUBLE, Value::Double(f64::INFINITY)),
        ("Double", "NEGATIVE_INFINITY") => (Type::DOUBLE, Value::Double(f64::NEG_INFINITY)),
        ("BigDecimal", "ZERO") => return decimal(0),
        ("BigDecimal", "ONE") => return decimal(1),
        ("BigDecimal", "TEN") => return decimal(10),
        ("BigDecimal", _) => {
            let mode = name.strip_prefix("ROUND_").and_then(mode);
            (Type::INT, Value::Int(mode.ok_or_else(refusal)?))
        }
        ("RoundingMode", _) => (Type::RoundingMode, Value::Int(mode(name).ok_or_else(refusal)?)),
        ("MathContext", "DECIMAL32") => context(7),
        ("MathContext", "DECIMAL64") => context(16),
        ("MathContext", "DECIMAL128") => context(34),
        ("Locale", "US" | "ENGLISH" | "ROOT") => (Type::Locale, Value::Text("en_US")),
        ("Locale", "GERMAN" | "GERMANY") => (Type::Locale, Value::Text("de_DE")),
        ("Locale", "FRENCH" | "FRANCE") => (Type::Locale, Value::Text("fr_FR")),
        _ => return Err(refusal()),
    };
    Ok(Typed { code: Code::constant(value), kind })
}

pub fn property(object: Typed, name: &str) -> Result<Typed> {
    if name != "length" || !matches!(object.kind, Type::Strings | Type::Objects | Type::Bytes) {
        return Err(Error::on_first_row(format!("{} has no member {name}", object.kind))
            .hint(format!("call a method with brackets: {name}()")));
    }
    let length = int(|row| match row.raw(0) {
        Value::Array(items) => Ok(items.len() as i32),
        Value::Bytes(bytes) => Ok(bytes.len() as i32),
        _ => Err(NULL_POINTER),
    });
    Ok(length.call([object]))
}

pub fn array(class: &str, items: Vec<Typed>) -> Result<Typed> {
    let is_of_strings = class == "String";
    let wanted = if is_of_strings { Type::String } else { Type::Object };
    if type_of(class) != Some(wanted) || !items.iter().all(|item| item.kind.fits(wanted)) {
        return Err(needs_jvm(format_args!("this array of {class}")));
    }
    let gather = method(if is_of_strings { Type::Strings } else { Type::Objects }, |row| {
        row.space.array((0..row.count()).map(|index| row.raw(index)))
    });
    Ok(gather.call(items))
}

pub fn element(array: Typed, index: Typed) -> Result<Typed> {
    let kind = match array.kind {
        Type::Bytes => return Err(needs_jvm("an element of a byte[]")),
        Type::Strings if index.kind.fits(Type::INT) => Type::String,
        Type::Objects if index.kind.fits(Type::INT) => Type::Object,
        other => return Err(Error::on_first_row(format!("Java has no {other}[{}]", index.kind))),
    };
    let pick = method(kind, |row| {
        let item = row.items(0)?.get(row.int(1)? as usize);
        item.copied().ok_or("java.lang.ArrayIndexOutOfBoundsException")
    });
    Ok(pick.call([array, index]))
}
