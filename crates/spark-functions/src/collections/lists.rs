//! Reads arrays and maps by their offsets, and makes new ones by picking elements.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, NullBufferBuilder, StructArray, UInt32Array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{interleave, take};
use arrow::datatypes::Field;
use arrow::row::{RowConverter, SortField};
use hashbrown::HashMap;
use penstock_core::{Error, Result};
use penstock_spark_values::{Datum, comparable};

/// How many elements one function may make for one batch of rows.
const MOST_ELEMENTS: usize = 100_000_000;

pub fn check_elements(count: usize) -> Result<()> {
    if count > MOST_ELEMENTS {
        let message =
            format!("the arrays of a batch of rows would have over {MOST_ELEMENTS} elements");
        return Err(Error::limit(message).condition("COLLECTION_SIZE_LIMIT_EXCEEDED"));
    }
    Ok(())
}

/// A column of arrays, or of maps as arrays of their entries. A constant is not expanded.
pub struct Lists {
    pub elements: ArrayRef,
    shape: Shape,
    is_constant: bool,
}

impl Lists {
    pub fn new(datum: &Datum) -> Self {
        Self { is_constant: datum.is_constant(), ..Self::of(datum.values()) }
    }

    pub fn of(column: &ArrayRef) -> Self {
        let (offsets, elements): (_, &dyn Array) = match column.as_map_opt() {
            Some(maps) => (maps.offsets(), maps.entries()),
            None => (column.as_list::<i32>().offsets(), column.as_list::<i32>().values()),
        };
        // A slice still has the elements of the whole.
        let (first, end) = (offsets[0], offsets[offsets.len() - 1]);
        let offsets = match first {
            0 => offsets.clone(),
            _ => OffsetBuffer::from_lengths(offsets.lengths()),
        };
        let elements = elements.slice(first as usize, (end - first) as usize);
        Self {
            elements,
            shape: Shape { offsets, nulls: column.nulls().cloned() },
            is_constant: false,
        }
    }

    /// Where a row's elements are, unless it is null.
    #[inline]
    pub fn range(&self, row: usize) -> Option<Range<usize>> {
        self.shape.range(if self.is_constant { 0 } else { row })
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Tells whether an element is null.
    pub fn null_test(&self) -> impl Fn(usize) -> bool + use<> {
        let nulls = self.elements.logical_nulls();
        move |index| nulls.as_ref().is_some_and(|nulls| nulls.is_null(index))
    }

    /// Of elements that are pairs, the keys and the values.
    pub fn sides(&self) -> [ArrayRef; 2] {
        [0, 1].map(|side| self.elements.as_struct().column(side).clone())
    }
}

/// Arrays or maps without their elements.
#[derive(Clone)]
pub struct Shape {
    offsets: OffsetBuffer<i32>,
    nulls: Option<NullBuffer>,
}

impl Shape {
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn range(&self, row: usize) -> Option<Range<usize>> {
        let is_valid = self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        is_valid.then(|| self.offsets[row] as usize..self.offsets[row + 1] as usize)
    }

    /// For each element, its row and its index within that.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let lengths = self.offsets.lengths().enumerate();
        lengths.flat_map(|(row, length)| (0..length).map(move |index| (row, index)))
    }

    pub fn arrays(&self, elements: ArrayRef) -> Result<ArrayRef> {
        let field = Arc::new(Field::new("element", elements.data_type().clone(), true));
        Ok(Arc::new(ListArray::try_new(field, self.offsets.clone(), elements, self.nulls.clone())?))
    }

    /// The keys must be fit for a map.
    pub fn maps(&self, keys: ArrayRef, values: ArrayRef) -> Result<ArrayRef> {
        let fields = vec![
            Field::new("key", keys.data_type().clone(), false),
            Field::new("value", values.data_type().clone(), true),
        ];
        let entries = StructArray::try_new(fields.into(), vec![keys, values], None)?;
        let field = Arc::new(Field::new("key_value", entries.data_type().clone(), false));
        let Self { offsets, nulls } = self.clone();
        Ok(Arc::new(MapArray::try_new(field, offsets, entries, nulls, false)?))
    }
}

/// Elements, each as the number of a source and an index in that.
pub type Picks = Vec<(usize, usize)>;

pub fn from_source(
    source: usize,
    indices: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = (usize, usize)> {
    indices.into_iter().map(move |index| (source, index))
}

/// New arrays, whose elements are yet to be fetched.
pub struct Picked {
    pub shape: Shape,
    pub picks: Picks,
}

impl Picked {
    /// `each` appends a row's elements, or gives false for a null.
    pub fn new(
        rows: usize,
        each: &mut dyn FnMut(usize, &mut Picks) -> Result<bool>,
    ) -> Result<Self> {
        let (mut picks, mut offsets) = (Vec::new(), Vec::with_capacity(rows + 1));
        let mut nulls = NullBufferBuilder::new(rows);
        offsets.push(0);
        for row in 0..rows {
            let before = picks.len();
            let is_valid = each(row, &mut picks)?;
            if !is_valid {
                picks.truncate(before);
            }
            check_elements(picks.len())?;
            nulls.append(is_valid);
            offsets.push(picks.len() as i32);
        }
        let shape = Shape { offsets: OffsetBuffer::new(offsets.into()), nulls: nulls.finish() };
        Ok(Self { shape, picks })
    }

    /// `each` appends what becomes of the elements of a row that is not null.
    pub fn within(
        lists: &Lists,
        rows: usize,
        each: &mut dyn FnMut(Range<usize>, &mut Picks),
    ) -> Result<Self> {
        Self::new(rows, &mut |row, picks| {
            Ok(lists.range(row).map(|own| each(own, picks)).is_some())
        })
    }

    /// The elements that pass `keep`.
    pub fn filtered(lists: &Lists, rows: usize, keep: impl Fn(usize) -> bool) -> Result<Self> {
        Self::within(lists, rows, &mut |range, picks| {
            picks.extend(from_source(0, range.filter(|&index| keep(index))));
        })
    }

    /// Each row's lists one after the other, and null if one is.
    pub fn chained(all: &[Lists], rows: usize) -> Result<Self> {
        Self::new(rows, &mut |row, picks| {
            let mut append = |(source, lists): (usize, &Lists)| {
                lists.range(row).map(|range| picks.extend(from_source(source, range))).is_some()
            };
            Ok(all.iter().enumerate().all(&mut append))
        })
    }

    pub fn fetch(&self, sources: &[&ArrayRef]) -> Result<ArrayRef> {
        let indices = || self.picks.iter().map(|&(_, index)| index);
        Ok(match sources {
            [only] if indices().eq(0..only.len()) => (*only).clone(),
            [only] => {
                take(only, &UInt32Array::from_iter_values(indices().map(|own| own as u32)), None)?
            }
            _ => interleave(&Vec::from_iter(sources.iter().map(|own| own.as_ref())), &self.picks)?,
        })
    }

    pub fn arrays(&self, sources: &[&ArrayRef]) -> Result<ArrayRef> {
        self.shape.arrays(self.fetch(sources)?)
    }
}

/// The values at `indices`, and nulls where there is none.
pub fn pick(
    values: &ArrayRef,
    indices: impl IntoIterator<Item = Option<usize>>,
) -> Result<ArrayRef> {
    let indices = indices.into_iter().map(|index| index.map(|index| index as u32));
    Ok(take(values, &UInt32Array::from_iter(indices), None)?)
}

pub fn structs(fields: Vec<(&str, ArrayRef)>, len: usize) -> Result<ArrayRef> {
    let field = |(name, own): &(&str, ArrayRef)| Field::new(*name, own.data_type().clone(), true);
    let names = fields.iter().map(field).collect();
    let columns = fields.into_iter().map(|(_, column)| column).collect();
    Ok(Arc::new(StructArray::try_new_with_length(names, columns, None, len)?))
}

/// Numbers the values of columns of one type, so that equal ones get the same number. Also says
/// how many numbers there are.
pub fn identify<const N: usize>(columns: [&ArrayRef; N]) -> Result<([Vec<usize>; N], usize)> {
    let converter = RowConverter::new(vec![SortField::new(columns[0].data_type().clone())])?;
    let mut encoded = converter.empty_rows(0, 0);
    for column in columns {
        converter.append(&mut encoded, &[comparable(column)?])?;
    }
    let mut known = HashMap::new();
    let mut numbers = encoded.iter().map(|row| {
        let next = known.len();
        *known.entry(row.data()).or_insert(next)
    });
    let numbers = columns.map(|column| numbers.by_ref().take(column.len()).collect());
    Ok((numbers, known.len()))
}

/// For each number of [`identify`], a note that holds for one row only.
pub struct Notes(Vec<(usize, usize)>);

impl Notes {
    pub fn new(count: usize) -> Self {
        Self(vec![(usize::MAX, 0); count])
    }

    pub fn get(&self, number: usize, row: usize) -> Option<usize> {
        Some(self.0[number]).filter(|own| own.0 == row).map(|own| own.1)
    }

    /// Returns the note that it has for this row, or else takes `note`.
    pub fn add(&mut self, number: usize, row: usize, note: usize) -> Option<usize> {
        let known = self.get(number, row);
        self.0[number] = (row, known.unwrap_or(note));
        known
    }
}
