//! The functions that give a changed copy of a variant.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::variant::{Variant, array, object};
use penstock_spark_values::{Arguments, CastMode, Expr, OnError, Type, cast};

use super::path::{self, Step};
use super::variant_at;

/// Spark's limit on the bytes of a variant, which an array of more nulls than this would pass.
const LONGEST_ARRAY: usize = 128 << 20;
const MOST_STEPS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// With whether what is missing is made.
    Set(bool),
    Insert,
    Append,
    Delete,
}

struct Edit<'a> {
    change: Change,
    path: &'a str,
    value: &'a [u8],
}

impl Edit<'_> {
    fn apply(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        let is_fit = |steps: &Vec<Step<'_>>| {
            steps.len() <= MOST_STEPS && (self.change == Change::Append || !steps.is_empty())
        };
        let steps = path::parse(self.path).filter(is_fit);
        let steps = steps.ok_or_else(|| path::invalid(self.path, "INVALID_VARIANT_PATH"))?;
        Ok(self.below(Some(bytes), &steps)?.unwrap_or_default())
    }

    /// What takes the place of `old`. `None` is a value that is not there.
    fn below(&self, old: Option<&[u8]>, steps: &[Step<'_>]) -> Result<Option<Vec<u8>>> {
        if old.is_none() && !matches!(self.change, Change::Insert | Change::Set(true)) {
            return Ok(None);
        }
        let Some((&step, rest)) = steps.split_first() else { return self.here(old) };
        let container = old.map(Variant::decode).unwrap_or(match step {
            Step::Key(_) => Variant::Object(Vec::new()),
            Step::Index(_) => Variant::Array(Vec::new()),
        });
        let new;
        let changed = match (container, step) {
            (Variant::Object(mut entries), Step::Key(key)) => {
                let old =
                    entries.iter().position(|own| own.0 == key).map(|at| entries.remove(at).1);
                new = self.below(old, rest)?;
                entries.extend(new.as_deref().map(|value| (key, value)));
                Variant::Object(entries)
            }
            (Variant::Array(mut items), Step::Index(index)) => {
                let shifts = self.change == Change::Insert && rest.is_empty();
                let old = (index < items.len() && !shifts).then(|| items.remove(index));
                new = self.below(old, rest)?;
                if let Some(value) = &new {
                    if index > LONGEST_ARRAY {
                        let message = format!("a variant cannot hold {index} elements");
                        return Err(Error::limit(message).condition("VARIANT_SIZE_LIMIT"));
                    }
                    items.resize(items.len().max(index), Variant::NULL);
                    items.insert(index, value);
                }
                Variant::Array(items)
            }
            _ if self.change == Change::Delete => return Ok(old.map(<[u8]>::to_vec)),
            _ => return Err(self.mismatch()),
        };
        Ok(Some(changed.encode()))
    }

    fn here(&self, old: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        match (self.change, old.map(Variant::decode)) {
            (Change::Delete, _) => Ok(None),
            (Change::Append, Some(Variant::Array(mut items))) => {
                items.push(self.value);
                Ok(Some(Variant::Array(items).encode()))
            }
            (Change::Append, _) => Err(self.mismatch()),
            (Change::Insert, Some(_)) => {
                let message = format!("the variant has a value at {} already", quoted(self.path));
                Err(Error::bad_value(message).condition("VARIANT_DUPLICATE_KEY"))
            }
            _ => Ok(Some(self.value.to_vec())),
        }
    }

    fn mismatch(&self) -> Error {
        Error::bad_value(format!("the path {} does not fit the variant", quoted(self.path)))
            .condition("VARIANT_PATH_TYPE_MISMATCH")
    }
}

/// `variant_set`, `variant_insert`, `variant_array_append` and their `try_` forms.
pub fn put(call: Arguments<'_>) -> Result<Expr> {
    let change = match call.name.trim_start_matches("try_") {
        "variant_insert" => Change::Insert,
        "variant_array_append" => Change::Append,
        _ => Change::Set(true),
    };
    call.expect(3..=if change == Change::Set(true) { 4 } else { 3 })?;
    let arguments = vec![
        variant_at(&call, 0)?,
        call.to(1, &Type::String)?,
        cast(call.get(2)?.clone(), &Type::Variant, CastMode::Explicit, call.settings)?,
        if call.len() == 4 { call.to(3, &Type::Boolean)? } else { Expr::boolean(true) },
    ];
    let on_error = OnError::fail_if(!call.name.starts_with("try_"));
    Ok(Expr::rowwise(call.name, arguments, Type::Variant, move |rows| {
        rows.on_error(on_error).map(|(bytes, path, value, creates): (&[u8], &str, &[u8], bool)| {
            let change = if creates { change } else { Change::Set(false) };
            Edit { change, path, value }.apply(bytes).map(Some)
        })
    }))
}

pub fn delete(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=usize::MAX)?;
    (1..call.len()).try_fold(variant_at(&call, 0)?, |rest, index| {
        let arguments = vec![rest, call.to(index, &Type::String)?];
        Ok(Expr::rowwise(call.name, arguments, Type::Variant, |rows| {
            rows.map(|(bytes, path): (&[u8], Option<&str>)| match path {
                Some(path) => {
                    Edit { change: Change::Delete, path, value: &[] }.apply(bytes).map(Some)
                }
                None => Ok(Some(bytes.to_vec())),
            })
        }))
    })
}

pub fn strip_nulls(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=2)?;
    let in_arrays = if call.len() == 2 { call.to(1, &Type::Boolean)? } else { Expr::boolean(true) };
    Ok(Expr::rowwise(call.name, vec![variant_at(&call, 0)?, in_arrays], Type::Variant, |rows| {
        rows.map(|(bytes, in_arrays): (&[u8], bool)| Ok(Some(stripped(bytes, in_arrays))))
    }))
}

fn stripped(bytes: &[u8], in_arrays: bool) -> Vec<u8> {
    match Variant::decode(bytes) {
        Variant::Array(items) => {
            let kept = items.into_iter().filter(|item| !in_arrays || *item != Variant::NULL);
            array(&Vec::from_iter(kept.map(|item| stripped(item, in_arrays))))
        }
        Variant::Object(entries) => {
            let kept = entries.into_iter().filter(|entry| entry.1 != Variant::NULL);
            object(&Vec::from_iter(kept.map(|(key, value)| (key, stripped(value, in_arrays)))))
        }
        _ => bytes.to_vec(),
    }
}
