//! `String.format`.

use std::iter::repeat_n;

use penstock_core::{Error, Result};
use penstock_hop_values::text::{utf16_len, utf16_slice};
use penstock_hop_values::{Decimal, Locale, Rounding};
use penstock_masks::NumberSymbols;

use super::classes::needs_jvm;
use super::objects::push_string;
use super::types::{Arguments, Type};
use super::{Method, method};
use crate::cache::Cache;
use crate::value::{Outcome, Value};
use crate::workspace::Workspace;

const WRONG_TYPE: &str = "java.util.IllegalFormatConversionException";

/// A format specifier, with the text before it.
struct Specifier {
    before: String,
    argument: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

pub fn check(format: &str) -> Result<()> {
    parse(format).map(drop).ok_or_else(|| refusal(format))
}

fn refusal(format: &str) -> Error {
    needs_jvm(format_args!("the format {format:?}"))
}

/// The specifiers, and the text after the last.
fn parse(mut rest: &str) -> Option<(Vec<Specifier>, String)> {
    let (mut specifiers, mut next) = (Vec::new(), 0);
    while let Some((before, after)) = rest.split_once('%') {
        let end = after.find(|c: char| c.is_ascii_alphabetic() || c == '%')?;
        let conversion = after[end..].chars().next().filter(|c| "sSdxXfbcn%".contains(*c))?;
        let (argument, options) = match after[..end].split_once('$') {
            Some((number, options)) => (number.parse::<usize>().ok()?.checked_sub(1)?, options),
            None => {
                let argument = next;
                next += usize::from(!matches!(conversion, 'n' | '%'));
                (argument, &after[..end])
            }
        };
        let sizes = options.trim_start_matches(['-', '+', ' ', '0', ',']);
        let size = |digits: &str| digits.parse::<u16>().ok().map(usize::from);
        let (width, precision) = match sizes.split_once('.') {
            Some((width, precision)) => (width, Some(size(precision)?)),
            None => (sizes, None),
        };
        let width = if width.is_empty() { 0 } else { size(width)? };
        let (before, flags) =
            (before.to_owned(), options[..options.len() - sizes.len()].to_owned());
        specifiers.push(Specifier { before, argument, flags, width, precision, conversion });
        rest = &after[end + 1..];
    }
    Some((specifiers, rest.to_owned()))
}

pub fn format(given: Arguments) -> Option<Method> {
    let at = usize::from(given.0.first() == Some(&Type::Locale));
    let (kind, values) = given.0[at..].split_first()?;
    if !kind.fits(Type::String) || !values.iter().all(|kind| kind.fits(Type::Object)) {
        return None;
    }
    let (formats, locales) = (Cache::new(), Cache::new());
    Some(method(Type::String, move |row| {
        let (format, space) = (row.string(at)?, row.space);
        let locale = if at == 1 { row.string(0)? } else { space.locale.id() };
        let argument = |index: usize| match row.items(at + 1) {
            Ok(items) => items.get(index).copied(),
            Err(_) => (index < row.count() - at - 1).then(|| row.raw(at + 1 + index)),
        };
        let write = |specifiers: &[Specifier], tail: &str, symbols: &NumberSymbols| {
            space.write(|out| {
                for specifier in specifiers {
                    out.push_str(&specifier.before);
                    specifier.write(argument(specifier.argument), symbols, out, space)?;
                }
                out.push_str(tail);
                Ok(())
            })
        };
        formats.with(
            format,
            || parse(format),
            |parsed| {
                let (specifiers, tail) =
                    parsed.as_ref().ok_or_else(|| space.stop(refusal(format)))?;
                let symbols = || Locale::parse(locale).unwrap_or(space.locale).number_symbols();
                locales.with(locale, symbols, |symbols| write(specifiers, tail, symbols))
            },
        )
    }))
}

impl Specifier {
    fn write<'a>(
        &self,
        value: Option<Value<'a>>,
        symbols: &NumberSymbols,
        out: &mut String,
        space: &'a Workspace,
    ) -> Outcome<'a, ()> {
        let start = out.len();
        match (self.conversion, value) {
            ('%', _) => out.push('%'),
            ('n', _) => out.push('\n'),
            (_, None) => return Err("java.util.MissingFormatArgumentException"),
            ('b', Some(value)) => {
                let truth = !matches!(value, Value::Null | Value::Boolean(false));
                push_string(Value::Boolean(truth), out, space)?;
            }
            ('s' | 'S', Some(value))
            | (_, Some(value @ Value::Null))
            | ('c', Some(value @ Value::Char(_))) => {
                push_string(value, out, space)?;
                if let Some(most) = self.precision {
                    let kept = utf16_slice(&out[start..], 0, most).into_owned();
                    out.replace_range(start.., &kept);
                }
            }
            ('f', Some(value @ Value::Double(number))) if !number.is_finite() => {
                push_string(value, out, space)?
            }
            (_, Some(value)) => {
                self.push_number(&self.digits(value).ok_or(WRONG_TYPE)?, symbols, out)
            }
        }
        if self.conversion.is_ascii_uppercase() {
            let upper = out[start..].to_uppercase();
            out.replace_range(start.., &upper);
        }
        let padding = " ".repeat(self.width.saturating_sub(utf16_len(&out[start..])));
        out.insert_str(if self.flags.contains('-') { out.len() } else { start }, &padding);
        Ok(())
    }

    fn digits(&self, value: Value) -> Option<String> {
        let fixed = |number: Decimal, is_negative: bool| {
            let rounded =
                number.abs().set_scale(self.precision.unwrap_or(6) as i32, Rounding::HalfUp);
            Some(format!(
                "{}{}",
                if is_negative { "-" } else { "" },
                rounded.ok()?.to_plain_string()
            ))
        };
        match (self.conversion, value) {
            ('d', Value::Int(number)) => Some(number.to_string()),
            ('d', Value::Long(number)) => Some(number.to_string()),
            ('x' | 'X', Value::Int(number)) => Some(format!("{number:x}")),
            ('x' | 'X', Value::Long(number)) => Some(format!("{number:x}")),
            ('f', Value::Float(number)) => self.digits(Value::Double(number.into())),
            ('f', Value::Double(number)) => {
                fixed(Decimal::from_f64(number).ok()?, number.is_sign_negative())
            }
            ('f', Value::Decimal(bytes)) => {
                Decimal::decode(bytes).and_then(|n| fixed(n.clone(), n.signum() < 0))
            }
            _ => None,
        }
    }

    fn push_number(&self, digits: &str, symbols: &NumberSymbols, out: &mut String) {
        let sign = digits.chars().take(1).find(|c| *c == '-');
        let sign = sign.or(self.flags.chars().find(|flag| matches!(flag, '+' | ' ')));
        let digits = digits.trim_start_matches('-');
        let whole = digits.find('.').unwrap_or(digits.len());
        let groups = if self.flags.contains(',') { (whole - 1) / 3 } else { 0 };
        out.extend(sign);
        if self.flags.contains('0') {
            out.extend(repeat_n(
                '0',
                self.width.saturating_sub(digits.len() + groups + usize::from(sign.is_some())),
            ));
        }
        for (index, digit) in digits.chars().enumerate() {
            if groups > 0 && (1..whole).contains(&index) && (whole - index).is_multiple_of(3) {
                out.push(symbols.grouping);
            }
            out.push(if digit == '.' { symbols.decimal } else { digit });
        }
    }
}
