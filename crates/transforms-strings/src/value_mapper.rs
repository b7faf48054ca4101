use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StringViewArray, UInt32Array};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{not, nullif, take};
use arrow::datatypes::DataType;
use foldhash::HashMap;
use penstock_core::{Batch, Code, Error, Failures, Kernel, Output, Result, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::text::utf16_len;
use penstock_hop_values::{Converter, Field, ValueType, binaries, strings};
use schemars::JsonSchema;
use serde::Deserialize;

/// Maps the values of a field to others. Sources are read as values of the field's type, with that
/// type's default mask, and must match exactly.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ValueMapper {
    /// The field to map.
    #[schemars(extend("inject" = "FIELDNAME"))]
    field_to_use: String,
    /// A new field for the result. If it is empty, the field is changed in place.
    #[schemars(extend("inject" = "TARGET_FIELDNAME"))]
    target_field: String,
    /// The new field's type; String by default. In place, any type keeps the field's own.
    #[schemars(extend("inject" = "TARGET_TYPE"))]
    target_type: Option<ValueType>,
    /// The result for a value that is neither listed nor null.
    #[schemars(extend("inject" = "NON_MATCH_DEFAULT"))]
    non_match_default: String,
    /// Whether a value that is not listed is kept. By default it is in place, if there is no default.
    #[schemars(extend("inject" = "KEEP_ORIGINAL_ON_NON_MATCH"))]
    keep_original_value_on_non_match: Option<bool>,
    /// The mappings. Of two with one source, the last counts.
    #[serde(rename = "fields/field")]
    mappings: Vec<Mapping>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Mapping {
    /// The value to map. One mapping may have none, for null and the empty text.
    #[schemars(extend("inject" = "SOURCE"))]
    source_value: String,
    /// What it becomes.
    #[schemars(extend("inject" = "TARGET"))]
    target_value: String,
    /// Whether an empty target is null, as it is by default, or the empty text.
    #[schemars(extend("inject" = "EMPTY_STRING_EQUALS_NULL"))]
    empty_string_equals_null: Option<bool>,
}

/// The first places among the targets. Those of the mappings follow.
const UNMATCHED: u32 = 0;
const UNMAPPED_NULL: u32 = 1;
const FIRST_MAPPING: u32 = 2;

impl Transform for ValueMapper {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let source = cx.main().column(&self.field_to_use)?;
        let is_in_place = self.target_field.is_empty();
        let target = self.target(source.field(), cx.name());
        let read = |texts: StringViewArray, to: &Field| {
            let converter =
                Converter::new(cx.rules(), &Field::new(&to.name, ValueType::String), to)?;
            converter
                .convert_all(&(Arc::new(texts) as ArrayRef))
                .map_err(|error| error.with_code(Code::FailsOnFirstRow))
        };
        let resolved = |text: &str| Some(cx.resolve(text)).filter(|text| !text.is_empty());
        let keeps = self
            .keep_original_value_on_non_match
            .unwrap_or(is_in_place && self.non_match_default.is_empty());
        let targets = self.mappings.iter().map(|mapping| {
            resolved(&mapping.target_value)
                .or((mapping.empty_string_equals_null == Some(false)).then(String::new))
        });
        let default = resolved(&self.non_match_default).filter(|_| !keeps);
        let sources = self.mappings.iter().map(|mapping| resolved(&mapping.source_value));
        let mapper = Mapper {
            places: Places::new(&read(sources.collect(), source.field())?)?,
            targets: read([default, None].into_iter().chain(targets).collect(), &target)?,
            original: keeps
                .then(|| Converter::new(cx.rules(), source.field(), &target))
                .transpose()?,
            is_in_place,
            source,
        };
        let mut output = cx.input().clone();
        match is_in_place {
            true => output.set(mapper.source.index(), target),
            false => output.extend([target]),
        }
        Ok(Step::new(output, Task::kernel(mapper)))
    }
}

impl ValueMapper {
    fn target(&self, source: &Field, origin: &str) -> Field {
        let (name, kind) = match self.target_field.as_str() {
            "" if self.target_type.is_some() || source.kind == ValueType::String => {
                return source.clone().with_fresh_id();
            }
            "" => (source.name.as_str(), ValueType::String),
            name => (name, self.target_type.unwrap_or_default().or(ValueType::String)),
        };
        let texts = self
            .mappings
            .iter()
            .map(|mapping| &mapping.target_value)
            .chain([&self.non_match_default]);
        let longest = texts
            .map(|text| utf16_len(text) as i32)
            .max()
            .filter(|length| *length > 0 && kind == ValueType::String);
        Field::new(name, kind).with_length(longest.unwrap_or(-1), -1).with_origin(origin)
    }
}

struct Mapper {
    source: Column,
    places: Places,
    targets: ArrayRef,
    /// Converts the values that are kept, if those without a match are.
    original: Option<Converter>,
    is_in_place: bool,
}

impl Kernel for Mapper {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let values = self.source.try_values(&batch, &mut failures)?;
        let places = UInt32Array::from(map_keys(&values, |key| self.places.find(key))?);
        let mut mapped = take(&self.targets, &places, None)?;
        if let Some(original) = &self.original {
            let is_kept = BooleanArray::from_unary(&places, |place| place < FIRST_MAPPING);
            let kept = original.convert(&nullif(&values, &not(&is_kept)?)?, &mut failures)?;
            mapped = zip(&is_kept, &kept, &mapped)?;
        }
        let mut result = batch.clone();
        match self.is_in_place {
            true => result.replace(self.source.index(), mapped),
            false => result = result.append([mapped]),
        }
        out.emit_checked(&batch, result, failures)
    }
}

/// A value by its stored bits, which are equal when Java's `equals` holds.
enum Key<'a> {
    /// A null or an empty text.
    Empty,
    Short(u128),
    Long(&'a [u8]),
}

fn map_keys<'a, T>(values: &'a ArrayRef, mut map: impl FnMut(Key<'a>) -> T) -> Result<Vec<T>> {
    let nulls = values.nulls();
    let mut at = |row, key| {
        map(if nulls.is_some_and(|nulls| nulls.is_null(row)) { Key::Empty } else { key })
    };
    // A view holds its length in the low 32 bits and, up to 12 bytes, the text itself.
    let of_view = |view: u128, bytes: &dyn Fn() -> &'a [u8]| match view as u32 {
        0 => Key::Empty,
        1..=12 => Key::Short(view),
        _ => Key::Long(bytes()),
    };
    let rows = 0..values.len();
    Ok(match values.data_type() {
        DataType::Utf8View => {
            let texts = strings(values)?;
            rows.zip(texts.views())
                .map(|(row, view)| at(row, of_view(*view, &|| texts.value(row).as_bytes())))
                .collect()
        }
        DataType::BinaryView => {
            let bytes = binaries(values)?;
            rows.zip(bytes.views())
                .map(|(row, view)| at(row, of_view(*view, &|| bytes.value(row))))
                .collect()
        }
        DataType::Boolean => rows
            .zip(values.as_boolean().values())
            .map(|(row, value)| at(row, Key::Short(value.into())))
            .collect(),
        fixed => {
            let data = values.to_data();
            let layout = fixed.primitive_width().zip(data.buffers().first());
            let (width, buffer) =
                layout.ok_or_else(|| Error::internal(format!("{fixed} cannot be mapped")))?;
            let bits =
                |bytes: &[u8]| bytes.iter().fold(0, |bits, byte| bits << 8 | u128::from(*byte));
            rows.zip(buffer.chunks(width).skip(data.offset()))
                .map(|(row, bytes)| at(row, Key::Short(bits(bytes))))
                .collect()
        }
    })
}

/// Where each source's target is.
#[derive(Default)]
struct Places {
    empty: Option<u32>,
    short: HashMap<u128, u32>,
    long: HashMap<Vec<u8>, u32>,
}

impl Places {
    fn new(sources: &ArrayRef) -> Result<Self> {
        let mut places = Self::default();
        for (place, key) in (FIRST_MAPPING..).zip(map_keys(sources, |key| key)?) {
            match key {
                Key::Empty if places.empty.is_some() => {
                    return Err(Error::on_first_row("two mappings have an empty source"));
                }
                Key::Empty => places.empty = Some(place),
                Key::Short(bits) => _ = places.short.insert(bits, place),
                Key::Long(bytes) => _ = places.long.insert(bytes.to_vec(), place),
            }
        }
        Ok(places)
    }

    #[inline]
    fn find(&self, key: Key) -> u32 {
        match key {
            Key::Empty => self.empty.unwrap_or(UNMAPPED_NULL),
            Key::Short(bits) => self.short.get(&bits).copied().unwrap_or(UNMATCHED),
            Key::Long(bytes) => self.long.get(bytes).copied().unwrap_or(UNMATCHED),
        }
    }
}
