//! Reads one text as a value, by all of Hop's rules.

use penstock_core::Result;
use penstock_masks::{Civil, DateMask, Decimal, NumberMask, Parsed, TimestampMask, Zone, java};

use super::{hints, inet};
use crate::rules::deferred;
use crate::text::is_true;
use crate::{Field, Rules, Value, ValueType, json};

#[derive(Clone, Debug)]
pub(super) enum Reader {
    Text,
    Bytes(super::Encoding),
    Boolean,
    Number {
        mask: Box<NumberMask>,
        kind: ValueType,
        lenient: bool,
    },
    Date(DateMask),
    /// `zone` is that of text in the standard form, which needs no mask.
    Timestamp {
        mask: Result<TimestampMask, String>,
        zone: Zone,
    },
    Inet,
    Json,
    Uuid,
    /// Why no value can be read.
    Broken(String),
}

/// How a value that was read may differ from what the author expects.
#[derive(Clone, Copy)]
pub(super) enum Doubt {
    Grouping(char),
    Fraction,
    Range,
    TrailingText,
    EarlyYear,
    NotABoolean,
}

impl Doubt {
    pub fn hint(self) -> String {
        match self {
            Self::Grouping(symbol) => {
                return format!("{symbol:?} groups digits here; if it starts the decimals, set the field's decimal and grouping symbols");
            }
            Self::Fraction => "an Integer has no fraction; make the field a Number to keep it",
            Self::Range => "an Integer holds 64 bits; make the field a BigNumber",
            Self::TrailingText => "the text after the end of the mask is ignored; extend the mask to read it",
            Self::EarlyYear => "the year is taken as it is written; `yy` in the mask gives two digits a century",
            Self::NotABoolean => "only Y, yes, true and 1 are true",
        }
        .to_owned()
    }
}

/// The error is the cause, where there is more to say than that the text does not fit.
type Reading = Result<(Value, Option<Doubt>), Option<String>>;

impl Reader {
    pub fn new(rules: &Rules, from: &Field, to: &Field) -> Result<Self> {
        let reader = match to.kind {
            ValueType::None | ValueType::String => Ok(Self::Text),
            ValueType::Binary => Ok(Self::Bytes(super::Encoding::of(from)?)),
            ValueType::Boolean => Ok(Self::Boolean),
            kind @ (ValueType::Integer | ValueType::Number | ValueType::BigNumber) => {
                let lenient = from.lenient_number.unwrap_or(rules.lenient_number);
                let mask = deferred(rules.number_mask(from))?;
                mask.map(|mask| Self::Number { mask: Box::new(mask), kind, lenient })
            }
            ValueType::Date => deferred(rules.date_mask(from))?.map(Self::Date),
            ValueType::Timestamp => {
                Ok(Self::Timestamp { mask: deferred(rules.timestamp_mask(to))?, zone: rules.zone })
            }
            ValueType::Inet => Ok(Self::Inet),
            ValueType::Json => Ok(Self::Json),
            ValueType::Uuid => Ok(Self::Uuid),
        };
        Ok(reader.unwrap_or_else(Self::Broken))
    }

    /// `text` is trimmed and not empty.
    pub fn read(&self, text: &str) -> Reading {
        let certain = |value| Ok((value, None));
        match self {
            Self::Text => certain(text.into()),
            Self::Bytes(encoding) => certain(Value::Binary(encoding.encode(text))),
            Self::Boolean if is_true(text) => certain(Value::Boolean(true)),
            Self::Boolean => {
                let words = ["N", "false", "no", "0", "F"];
                let is_false = words.iter().any(|word| word.eq_ignore_ascii_case(text));
                Ok((Value::Boolean(false), (!is_false).then_some(Doubt::NotABoolean)))
            }
            Self::Number { mask, kind, lenient } => {
                read_number(mask, *kind, *lenient, text).ok_or(None)
            }
            Self::Date(mask) => {
                let (millis, len) = mask.parse(text).ok_or(None)?;
                let is_early = Civil::at(millis, mask.zone()).year < 100 && !text.contains("00");
                let doubt = trailing(text, len).or(is_early.then_some(Doubt::EarlyYear));
                Ok((Value::Date(millis), doubt))
            }
            Self::Timestamp { mask, zone } => match java::parse_timestamp(text, *zone) {
                Some(nanos) => certain(Value::Timestamp(nanos)),
                None => {
                    let (nanos, len) =
                        mask.as_ref().map_err(String::clone)?.parse(text).ok_or(None)?;
                    Ok((Value::Timestamp(nanos), trailing(text, len)))
                }
            },
            Self::Inet => certain(Value::String(inet::canonical(text).ok_or(None)?)),
            Self::Json => certain(Value::String(json::canonical(text)?)),
            Self::Uuid => {
                let uuid = uuid::Uuid::try_parse(text.trim()).map_err(|_| None)?;
                certain(Value::String(uuid.to_string()))
            }
            Self::Broken(cause) => Err(Some(cause.clone())),
        }
    }

    /// The likely reason why `text` was not read.
    pub fn hint(&self, text: &str) -> Option<String> {
        if text != text.trim() && self.read(text.trim()).is_ok() {
            return Some(
                "the text has spaces around it; set the field's trim type to both".to_owned(),
            );
        }
        match self {
            Self::Number { mask, .. } => hints::for_number(mask, text),
            Self::Date(mask) => hints::for_date(text, |text| mask.parse(text).is_some()),
            Self::Timestamp { mask: Ok(mask), .. } => {
                hints::for_date(text, |text| mask.parse(text).is_some())
            }
            Self::Inet => Some("host names are not looked up; give the address".to_owned()),
            _ => None,
        }
    }
}

fn read_number(
    mask: &NumberMask,
    kind: ValueType,
    lenient: bool,
    text: &str,
) -> Option<(Value, Option<Doubt>)> {
    let is_big = kind == ValueType::BigNumber;
    let read = if is_big { mask.parse_big(text) } else { mask.parse(text) };
    let Some((parsed, len)) = read.filter(|(_, len)| lenient || *len == text.len()) else {
        // Hop gives a BigNumber a second try, without the mask.
        let plain = is_big.then(|| Decimal::parse(text).ok()).flatten()?;
        return Some((Value::BigNumber(plain), None));
    };
    let grouping = odd_grouping(mask, text.get(..len)?);
    Some(match (kind, parsed) {
        (ValueType::Integer, Parsed::Double(value)) => {
            let fits = value.abs() < i64::MAX as f64;
            let doubt = if fits {
                (value.fract() != 0.0).then_some(Doubt::Fraction)
            } else {
                Some(Doubt::Range)
            };
            (Value::Integer(value as i64), grouping.or(doubt))
        }
        (ValueType::Integer, parsed) => (Value::Integer(parsed.to_i64()), grouping),
        (ValueType::Number, parsed) => (Value::Number(parsed.to_f64()), grouping),
        (_, Parsed::Big(value)) => (Value::BigNumber(value), grouping),
        _ => return None,
    })
}

/// A last group that does not have three digits suggests a decimal separator.
fn odd_grouping(mask: &NumberMask, text: &str) -> Option<Doubt> {
    let symbol = mask.grouping_separator().filter(|&symbol| symbol != mask.decimal_separator())?;
    let (_, last) = text.rsplit_once(symbol)?;
    let digits = last.bytes().take_while(u8::is_ascii_digit).count();
    (digits != 0 && digits != 3).then_some(Doubt::Grouping(symbol))
}

/// Only ignored digits that are not zero lose anything.
fn trailing(text: &str, len: usize) -> Option<Doubt> {
    text.get(len..)?.contains(|c| matches!(c, '1'..='9')).then_some(Doubt::TrailingText)
}
