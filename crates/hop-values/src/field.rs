//! What Hop knows about one column.

use std::sync::atomic::{AtomicU64, Ordering};

use arrow::datatypes::DataType;
use penstock_masks::{Locale, Rounding, Zone};

use crate::rules::built_in_mask;
use crate::{Trim, ValueType};

/// Tells columns apart while a pipeline is planned. Clones of a field share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldId(u64);

impl FieldId {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Hop's `IValueMeta`. A setting that is `None` takes its value from the [`Rules`](crate::Rules).
#[derive(Clone, Debug)]
pub struct Field {
    pub id: FieldId,
    pub name: String,
    pub kind: ValueType,
    /// -1 if there is none.
    pub length: i32,
    /// -1 if there is none. See also [`Field::effective_precision`].
    pub precision: i32,
    /// A new numeric field has its type's default mask. Only without one does a length make a mask.
    pub mask: Option<String>,
    /// Whether `mask` came with the type, so that `HOP_DEFAULT_..._FORMAT` takes its place.
    pub mask_is_default: bool,
    pub decimal: Option<String>,
    pub group: Option<String>,
    pub currency: Option<String>,
    pub trim: Trim,
    pub rounding: Rounding,
    pub date_lenient: bool,
    pub date_locale: Option<Locale>,
    pub time_zone: Option<Zone>,
    /// Whether text after a number is ignored.
    pub lenient_number: Option<bool>,
    /// Turns a String into a Binary and back.
    pub encoding: Option<String>,
    /// Whether the value's text is padded or cut to `length`.
    pub output_padding: bool,
    pub case_insensitive: bool,
    /// The strength, from 0 to 3, of the collator that orders the text, if one does.
    pub collator: Option<u8>,
    pub ignore_whitespace: bool,
    /// Reverses every comparison.
    pub descending: bool,
    /// The transform that made the field.
    pub origin: Option<String>,
    pub comments: Option<String>,
    /// If set, the column holds source text, and this String field says how to parse it.
    pub lazy: Option<Box<Field>>,
}

/// A setting as a field holds it.
pub fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

impl Field {
    pub fn new(name: impl Into<String>, kind: ValueType) -> Self {
        Self {
            id: FieldId::fresh(),
            name: name.into(),
            kind,
            length: -1,
            precision: -1,
            mask: kind.is_numeric().then(|| built_in_mask(kind).to_owned()),
            mask_is_default: kind.is_numeric(),
            decimal: (kind == ValueType::BigNumber).then(|| ".".to_owned()),
            group: None,
            currency: None,
            trim: Trim::None,
            rounding: Rounding::HalfEven,
            date_lenient: false,
            date_locale: None,
            time_zone: None,
            lenient_number: None,
            encoding: None,
            output_padding: false,
            case_insensitive: false,
            collator: None,
            ignore_whitespace: false,
            descending: false,
            origin: None,
            comments: None,
            lazy: None,
        }
    }

    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    pub fn with_length(mut self, length: i32, precision: i32) -> Self {
        (self.length, self.precision) = (length, precision);
        self
    }

    /// An empty mask removes the type's default one, as in Hop.
    pub fn with_mask(mut self, mask: &str) -> Self {
        (self.mask, self.mask_is_default) = (non_empty(mask), false);
        self
    }

    /// An empty symbol is the locale's.
    pub fn with_symbols(mut self, decimal: &str, group: &str, currency: &str) -> Self {
        self.decimal = non_empty(decimal);
        self.group = non_empty(group);
        self.currency = non_empty(currency);
        self
    }

    pub fn with_trim(mut self, trim: Trim) -> Self {
        self.trim = trim;
        self
    }

    pub fn with_origin(mut self, transform: &str) -> Self {
        self.origin = Some(transform.to_owned());
        self
    }

    /// The same description for another column.
    pub fn with_fresh_id(mut self) -> Self {
        self.id = FieldId::fresh();
        self
    }

    /// The type of the field's column.
    pub fn data_type(&self) -> DataType {
        self.stored_kind().data_type()
    }

    /// The type of the values in the field's column: String if it is lazy.
    pub fn stored_kind(&self) -> ValueType {
        if self.lazy.is_some() { ValueType::String } else { self.kind }
    }

    /// The same field with its values parsed.
    pub fn eager(&self) -> Self {
        Self { lazy: None, ..self.clone() }
    }

    /// Hop's `cloneValueMeta(field, kind)`, with the same id and not lazy. The mask outlives a change
    /// of type; the currency, the padding and the sort direction do not.
    pub fn retyped(&self, kind: ValueType) -> Self {
        if kind == self.kind {
            return self.eager();
        }
        Self {
            kind,
            precision: self.effective_precision(),
            currency: None,
            output_padding: false,
            ignore_whitespace: false,
            descending: false,
            ..self.eager()
        }
    }

    /// Hop's `getPrecision`, which some types fix.
    pub fn effective_precision(&self) -> i32 {
        match self.kind {
            ValueType::Integer | ValueType::Binary => 0,
            ValueType::String | ValueType::Boolean => -1,
            _ => self.precision,
        }
    }

    /// Hop's `toStringMeta`, such as `Number(9, 2)`.
    pub fn type_description(&self) -> String {
        let Self { kind, length, .. } = self;
        let size = match self.effective_precision() {
            _ if *length < 1 || !(kind.is_numeric() || *kind == ValueType::String) => String::new(),
            precision @ 1.. => format!("({length}, {precision})"),
            _ => format!("({length})"),
        };
        let storage = if self.lazy.is_some() { "<binary-string>" } else { "" };
        format!("{kind}{size}{storage}")
    }

    /// The length to which `getString` pads or cuts.
    pub(crate) fn padded_length(&self) -> Option<usize> {
        usize::try_from(self.length).ok().filter(|&length| self.output_padding && length > 0)
    }
}
