//! The settings that Hop keeps for the whole JVM, and the masks that follow from them.

use std::borrow::Cow;

use penstock_core::{Error, Result};
use penstock_masks::{DateMask, Locale, MaskError, NumberMask, TimestampMask, Zone};

use crate::text::is_true;
use crate::{Field, ValueType};

const DEFAULT_MASK_VARIABLES: [(ValueType, &str); 5] = [
    (ValueType::Integer, "HOP_DEFAULT_INTEGER_FORMAT"),
    (ValueType::Number, "HOP_DEFAULT_NUMBER_FORMAT"),
    (ValueType::BigNumber, "HOP_DEFAULT_BIGNUMBER_FORMAT"),
    (ValueType::Date, "HOP_DEFAULT_DATE_FORMAT"),
    (ValueType::Timestamp, "HOP_DEFAULT_TIMESTAMP_FORMAT"),
];

/// A length beyond this makes no number mask; no value has so many digits.
const MAX_MASK_LENGTH: usize = 100_000;

/// The default is Hop's, in UTC and `en_US`.
#[derive(Clone, Debug)]
pub struct Rules {
    pub zone: Zone,
    pub locale: Locale,
    /// `HOP_EMPTY_STRING_DIFFERS_FROM_NULL`.
    pub empty_differs_from_null: bool,
    /// `HOP_LENIENT_STRING_TO_NUMBER_CONVERSION`.
    pub lenient_number: bool,
    default_masks: Vec<(ValueType, String)>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            zone: Zone::UTC,
            locale: Locale::US,
            empty_differs_from_null: false,
            lenient_number: false,
            default_masks: Vec::new(),
        }
    }
}

impl Rules {
    /// Without `user.timezone` or `user.language`, the zone and the locale are the system's.
    pub fn new(variable: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let setting = |name: &str| variable(name).filter(|value| !value.is_empty());
        let flag = |name: &str| setting(name).is_some_and(|value| is_true(&value));
        let zone =
            setting("user.timezone").map_or_else(|| Ok(Zone::system()), |id| Zone::parse(&id));
        let locale = match (setting("user.language"), setting("user.country")) {
            // The country is often just the machine's, and then only the language counts.
            (Some(language), Some(country)) => Locale::parse(&format!("{language}_{country}"))
                .or_else(|_| Locale::parse(&language)),
            (Some(language), None) => Locale::parse(&language),
            (None, Some(country)) => {
                Locale::parse(&format!("{}_{country}", Locale::system().language()))
            }
            (None, None) => Ok(Locale::system()),
        };
        let masks = DEFAULT_MASK_VARIABLES.iter();
        Ok(Self {
            zone: zone.map_err(|error| mask_error(error).context("user.timezone"))?,
            locale: locale.map_err(|error| mask_error(error).context("user.language"))?,
            empty_differs_from_null: flag("HOP_EMPTY_STRING_DIFFERS_FROM_NULL"),
            lenient_number: flag("HOP_LENIENT_STRING_TO_NUMBER_CONVERSION"),
            default_masks: masks.filter_map(|(kind, name)| Some((*kind, setting(name)?))).collect(),
        })
    }

    /// The mask of a type's values that have no other; empty for a type without masks.
    pub fn default_mask(&self, kind: ValueType) -> &str {
        let chosen = self.default_masks.iter().find(|(other, _)| *other == kind);
        chosen.map_or(built_in_mask(kind), |(_, mask)| mask)
    }

    /// Hop's `getConversionMask`.
    pub fn own_mask<'a>(&'a self, field: &'a Field) -> Option<&'a str> {
        let mask = field.mask.as_deref().filter(|mask| !mask.is_empty())?;
        let mut kinds = ValueType::ALL.into_iter();
        let default_of = kinds.find(|&kind| field.mask_is_default && built_in_mask(kind) == mask);
        Some(default_of.map_or(mask, |kind| self.default_mask(kind)))
    }

    /// The pattern with which a field writes numbers or, if it is a String, reads them.
    pub fn number_pattern<'a>(&'a self, field: &'a Field) -> Cow<'a, str> {
        match (self.own_mask(field), usize::try_from(field.length)) {
            (Some(mask), _) => mask.into(),
            _ if !field.kind.is_numeric() => NumberMask::DEFAULT_PATTERN.into(),
            (_, Ok(length @ 1..=MAX_MASK_LENGTH)) => pattern_of_length(field, length).into(),
            _ => self.default_mask(field.kind).into(),
        }
    }

    /// The pattern with which a field writes or reads a Date or a Timestamp.
    pub fn date_pattern<'a>(&'a self, field: &'a Field, kind: ValueType) -> &'a str {
        self.own_mask(field).unwrap_or(self.default_mask(kind))
    }

    /// Hop's `getDecimalFormat`.
    pub fn number_mask(&self, field: &Field) -> Result<NumberMask, MaskError> {
        let first = |symbol: &Option<String>| symbol.as_ref().and_then(|text| text.chars().next());
        let mut symbols = self.locale.number_symbols();
        symbols.decimal = first(&field.decimal).unwrap_or(symbols.decimal);
        symbols.grouping = first(&field.group).unwrap_or(symbols.grouping);
        if let Some(currency) = field.currency.as_ref().filter(|currency| !currency.is_empty()) {
            symbols.currency.clone_from(currency);
        }
        NumberMask::new(&self.number_pattern(field), &symbols, field.rounding)
    }

    /// Hop's `getDateFormat`.
    pub fn date_mask(&self, field: &Field) -> Result<DateMask, MaskError> {
        let (pattern, (locale, zone)) =
            (self.date_pattern(field, ValueType::Date), self.place(field));
        DateMask::new(pattern, locale, zone, field.date_lenient)
    }

    pub fn timestamp_mask(&self, field: &Field) -> Result<TimestampMask, MaskError> {
        let (locale, zone) = self.place(field);
        let pattern = self.date_pattern(field, ValueType::Timestamp);
        TimestampMask::new(pattern, locale, zone, field.date_lenient)
    }

    /// Hop's `identicalFormat`: whether a lazy field is written as its source spelled it.
    pub fn keeps_source_text(&self, field: &Field) -> bool {
        let Some(source) = field.lazy.as_deref().filter(|_| field.trim == crate::Trim::None) else {
            return false;
        };
        if !field.kind.is_numeric() {
            return !field.kind.is_date() || self.own_mask(field) == self.own_mask(source);
        }
        field.length == source.length
            && field.effective_precision() == source.effective_precision()
            && self.number_pattern(field) == self.number_pattern(source)
            && (&field.decimal, &field.group) == (&source.decimal, &source.group)
    }

    fn place(&self, field: &Field) -> (Locale, Zone) {
        (field.date_locale.unwrap_or(self.locale), field.time_zone.unwrap_or(self.zone))
    }
}

pub(crate) fn built_in_mask(kind: ValueType) -> &'static str {
    match kind {
        ValueType::Integer => "####0;-####0",
        ValueType::Number => "####0.0#########;-####0.0#########",
        ValueType::BigNumber => "######0.0###################;-######0.0###################",
        ValueType::Date => "yyyy/MM/dd HH:mm:ss.SSS",
        ValueType::Timestamp => "yyyy/MM/dd HH:mm:ss.SSSSSSSSS",
        _ => "",
    }
}

/// A sign position and leading zeros.
fn pattern_of_length(field: &Field, length: usize) -> String {
    let zeros = |count: usize| "0".repeat(count);
    let digits = match usize::try_from(field.precision) {
        _ if field.kind == ValueType::Integer => zeros(length),
        Err(_) => zeros(length) + ".00",
        Ok(precision) if precision <= length => zeros(length - precision) + "." + &zeros(precision),
        // Hop's decimal point lands on the sign position, and the minus sign then replaces it.
        Ok(precision) if precision == length + 1 => return format!(".{0};-{0}", zeros(precision)),
        Ok(_) => zeros(length + 1),
    };
    format!(" {digits};-{digits}")
}

/// A mask, locale or zone that cannot be used, as a problem with the settings.
pub fn mask_error(error: MaskError) -> Error {
    match error {
        MaskError::Unsupported { .. } | MaskError::UnknownLocale(_) => Error::unsupported(error),
        MaskError::Pattern { .. } | MaskError::UnknownZone(_) => Error::invalid(error),
    }
}

/// Hop only meets a bad mask at the first value that needs it, so its message is kept until then.
pub(crate) fn deferred<T>(mask: Result<T, MaskError>) -> Result<Result<T, String>> {
    match mask {
        Err(error @ MaskError::Unsupported { .. }) => Err(mask_error(error)),
        other => Ok(other.map_err(|error| error.to_string())),
    }
}
