//! One line of the Meta-data tab.

use penstock_core::{Error, Result};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{Field, Locale, Rounding, ValueType, Zone, mask_error, non_empty};
use schemars::JsonSchema;
use serde::Deserialize;

use super::KEEP;

const USES_TYPE_DEFAULTS: &str = "HOP_COMPATIBILITY_SELECT_VALUES_TYPE_CHANGE_USES_TYPE_DEFAULTS";

/// The formats apply to reading or writing the incoming value, and stay on the field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct MetadataChange {
    /// The field, by the name that it has after the selection.
    #[schemars(extend("inject" = "META_NAME"))]
    pub name: String,
    /// Its new name.
    #[schemars(extend("inject" = "META_RENAME"))]
    rename: String,
    /// Its new type. `None` keeps it.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "META_TYPE"))]
    kind: ValueType,
    /// Its new length. -2 keeps it, and none clears it.
    #[schemars(extend("inject" = "META_LENGTH"))]
    length: Option<i32>,
    /// Its new precision. -2 keeps it, and none clears it.
    #[schemars(extend("inject" = "META_PRECISION"))]
    precision: Option<i32>,
    /// Its new mask. Without one the old mask stays, even if the type changes.
    #[schemars(extend("inject" = "META_CONVERSION_MASK"))]
    conversion_mask: String,
    /// Lets a day such as 30 February roll over.
    #[schemars(extend("inject" = "META_DATE_FORMAT_LENIENT"))]
    date_format_lenient: bool,
    /// The language of month and day names, such as `de_DE`. The default one if empty.
    #[schemars(extend("inject" = "META_DATE_FORMAT_LOCALE"))]
    date_format_locale: String,
    /// The time zone of the text of a date. The default one if empty.
    #[schemars(extend("inject" = "META_DATE_FORMAT_TIMEZONE"))]
    date_format_timezone: String,
    /// Ignores text after a number.
    #[schemars(extend("inject" = "META_LENIENT_STRING_TO_NUMBER"))]
    lenient_string_to_number: bool,
    /// Turns a String into a Binary and back.
    #[schemars(extend("inject" = "META_ENCODING"))]
    encoding: String,
    /// The decimal separator.
    #[schemars(extend("inject" = "META_DECIMAL"))]
    decimal_symbol: String,
    /// The grouping separator.
    #[schemars(extend("inject" = "META_GROUPING"))]
    grouping_symbol: String,
    /// What `¤` in the mask stands for.
    #[schemars(extend("inject" = "META_CURRENCY"))]
    currency_symbol: String,
    /// How a number is rounded to its mask: `half_even`, `half_up`, `half_down`, `up`, `down`,
    /// `ceiling`, `floor` or `unnecessary`.
    #[serde(rename = "roundingType", alias = "rounding_type")]
    #[schemars(extend("inject" = ["META_ROUNDING_TYPE", "ROUNDING_TYPE"]))]
    rounding: String,
    /// `normal` parses a lazily read field now.
    #[schemars(extend("inject" = "META_STORAGE_TYPE"))]
    storage_type: String,
}

impl MetadataChange {
    /// The field that describes the incoming values, and the one that goes out.
    pub fn apply(&self, cx: &PlanContext, incoming: &Field) -> Result<(Field, Field)> {
        let mut from = incoming.clone();
        let zone = non_empty(&self.date_format_timezone).map(|id| self.zone_or_gmt(cx, &id));
        self.set_formats(&mut from, zone)?;

        let kind = self.kind.or(from.kind);
        let parses =
            ["normal", "0"].iter().any(|code| self.storage_type.eq_ignore_ascii_case(code));
        let mut to = if kind == from.kind && !(parses && from.lazy.is_some()) {
            from.clone()
        } else if kind != from.kind && cx.variables().is_true(USES_TYPE_DEFAULTS) {
            Field::new(&from.name, kind)
        } else {
            from.retyped(kind).with_fresh_id()
        };
        self.set_formats(&mut to, zone)?;
        if !self.rename.is_empty() {
            to.name.clone_from(&self.rename);
        }
        let size = |new: Option<i32>, old| if new == Some(KEEP) { old } else { new.unwrap_or(-1) };
        to.length = size(self.length, to.length);
        to.precision = size(self.precision, to.precision);
        Ok((from, to.with_origin(cx.name())))
    }

    fn set_formats(&self, field: &mut Field, zone: Option<Zone>) -> Result<()> {
        let set = |setting: &mut Option<String>, text: &str| {
            *setting = non_empty(text).or(setting.take())
        };
        set(&mut field.mask, &self.conversion_mask);
        set(&mut field.encoding, &self.encoding);
        set(&mut field.decimal, &self.decimal_symbol);
        set(&mut field.group, &self.grouping_symbol);
        set(&mut field.currency, &self.currency_symbol);
        field.mask_is_default &= self.conversion_mask.is_empty();
        field.date_lenient = self.date_format_lenient;
        field.lenient_number = Some(self.lenient_string_to_number);
        field.date_locale = match self.date_format_locale.as_str() {
            "" => None,
            id => Some(Locale::parse(id).map_err(mask_error)?),
        };
        field.time_zone = zone;
        if !self.rounding.is_empty() {
            field.rounding = Rounding::from_name(&self.rounding).unwrap_or_default();
        }
        Ok(())
    }

    fn zone_or_gmt(&self, cx: &PlanContext, id: &str) -> Zone {
        Zone::parse(id).unwrap_or_else(|error| {
            let warning = Error::warning(format!("field {:?}: {error}, so GMT is used", self.name));
            cx.warn(warning.hint("name a zone as in Europe/Berlin, in that letter case"));
            Zone::parse("GMT").unwrap_or(Zone::UTC)
        })
    }
}
