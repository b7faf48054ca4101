//! Casts to and from variants.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, ListArray, StringViewArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::interleave;
use penstock_core::{Error, Result};

use super::rules::can_cast_ansi;
use super::{CastMode, Caster, impossible};
use crate::variant::{self, Variant};
use crate::{OnError, Type, Value, nested};

pub(super) fn wrap(array: &ArrayRef, from: &Type) -> ArrayRef {
    let values = Value::all(array, from);
    let each = values.iter().map(|own| (!own.is_null()).then(|| variant::encode(own, from)));
    Arc::new(BinaryViewArray::from_iter(each))
}

impl Caster {
    pub(super) fn unwrap_variants(self, array: &ArrayRef, to: &Type) -> Result<ArrayRef> {
        self.extract(&Vec::from_iter(array.as_binary_view()), to)
    }

    /// A value that does not fit fails outside ANSI mode too.
    fn extract(self, cells: &[Option<&[u8]>], to: &Type) -> Result<ArrayRef> {
        let array = match to {
            Type::Variant => Arc::new(BinaryViewArray::from_iter(cells.iter().copied())),
            _ if to.is_nested() => self.extract_parts(cells, to)?,
            _ => self.extract_scalars(cells, to)?,
        };
        let is_lost = |(row, cell): (usize, &Option<&[u8]>)| {
            let bytes = cell.filter(|own| array.is_null(row) && *own != Variant::NULL)?;
            Some(variant::to_json(bytes, self.zone))
        };
        let checked = if self.mode == CastMode::Try { &[] } else { cells };
        match checked.iter().enumerate().find_map(is_lost) {
            Some(text) => {
                Err(Error::bad_value(format!("the variant {text} cannot be cast to {to}"))
                    .condition("INVALID_VARIANT_CAST")
                    .hint("try_variant_get and try_cast give a null for such a value"))
            }
            None => Ok(array),
        }
    }

    fn extract_parts(self, cells: &[Option<&[u8]>], to: &Type) -> Result<ArrayRef> {
        let entries =
            Vec::from_iter(cells.iter().map(|cell| match (Variant::decode((*cell)?), to) {
                (Variant::Array(items), Type::Array(_)) => {
                    Some(Vec::from_iter(items.into_iter().map(|item| ("", item))))
                }
                (Variant::Object(entries), Type::Map(..) | Type::Struct(_)) => Some(entries),
                _ => None,
            }));
        let nulls = Some(NullBuffer::from_iter(entries.iter().map(Option::is_some)));
        let offsets =
            OffsetBuffer::from_lengths(entries.iter().map(|own| own.iter().flatten().count()));
        let all = || entries.iter().flatten().flatten();
        let values = |of| self.extract(&Vec::from_iter(all().map(|entry| Some(entry.1))), of);
        match to {
            Type::Array(of) => {
                Ok(Arc::new(ListArray::try_new(of.arrow_element(), offsets, values(of)?, nulls)?))
            }
            Type::Map(key, value) => {
                let keys = Arc::new(StringViewArray::from_iter_values(all().map(|entry| entry.0)));
                nested::maps((key, value), offsets, [keys, values(value)?], nulls)
            }
            Type::Struct(fields) => {
                let parts = fields.iter().map(|field| {
                    let found = entries.iter().map(|own| {
                        Some(own.as_ref()?.iter().find(|entry| entry.0 == field.name)?.1)
                    });
                    self.extract(&Vec::from_iter(found), &field.data_type)
                });
                nested::structs(fields, parts.collect::<Result<_>>()?, nulls, cells.len())
            }
            _ => Err(impossible(&Type::Variant, to)),
        }
    }

    /// The values of each type are cast together.
    fn extract_scalars(self, cells: &[Option<&[u8]>], to: &Type) -> Result<ArrayRef> {
        let mut groups = vec![(Type::Null, vec![Value::Null])];
        let places = Vec::from_iter(cells.iter().map(|cell| {
            let bytes = cell.unwrap_or(Variant::NULL);
            let (value, of) = match Variant::decode(bytes) {
                Variant::Scalar(value, of) if can_cast_ansi(&of, to) => (value, of),
                Variant::Array(_) | Variant::Object(_) if *to == Type::String => {
                    (Value::String(variant::to_json(bytes, self.zone)), Type::String)
                }
                _ => return (0, 0),
            };
            let group = groups.iter().position(|own| own.0 == of).unwrap_or_else(|| {
                groups.push((of, Vec::new()));
                groups.len() - 1
            });
            groups[group].1.push(value);
            (group, groups[group].1.len() - 1)
        }));
        let caster = Self { mode: CastMode::Try, is_strict: true, on_error: OnError::Null, ..self };
        let parts =
            groups.iter().map(|(of, values)| caster.cast(&Value::array(values, of)?, of, to));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        Ok(interleave(&Vec::from_iter(parts.iter().map(AsRef::as_ref)), &places)?)
    }
}
