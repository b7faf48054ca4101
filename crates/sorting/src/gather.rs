//! Copies rows out of many dense batches. A call costs nothing per batch, except for the loose
//! columns that are left to Arrow's `interleave`.
//!
//! Nearly every row misses the cache. So some hundred are touched first, in a loop without branches
//! in which the processor waits for many at once, and then their columns are read.

use std::hint::black_box;
use std::sync::Arc;

use arrow::array::{
    ArrayData, ArrayRef, AsArray, Decimal128Array, GenericByteViewArray, MAX_INLINE_VIEW_LEN,
    make_array,
};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow::compute::interleave;
use arrow::datatypes::{BinaryViewType, ByteViewType, DataType, Decimal128Type, StringViewType};
use penstock_core::{Batch, Result, unused_column};

use crate::address::Addresses;
use crate::dense::{Code, Dense, Form, Text};

/// A view has only 32 bits for its offset.
const LARGEST_BUFFER: usize = 1 << 30;
const TOUCHED_ROWS: usize = 256;
const CACHE_LINE: usize = 64;

/// A batch, and a row in it.
type Place = (usize, usize);

pub struct Gatherer {
    /// Of each batch: its rows, and their width.
    rows: Vec<(Vec<u8>, usize)>,
    heaps: Vec<Vec<u8>>,
    columns: Vec<Source>,
    pub lengths: Vec<usize>,
    pub addresses: Addresses,
}

/// One column, in each batch.
struct Source {
    kind: DataType,
    /// Empty if no batch has any.
    nulls: Vec<Option<NullBuffer>>,
    parts: Parts,
}

enum Parts {
    Unused,
    Integers(Vec<Code>),
    Texts(Vec<Text>),
    Decimals(Vec<ScalarBuffer<i128>>),
    Loose(Vec<ArrayRef>),
}

impl Source {
    fn new(batches: &[Dense], index: usize) -> Self {
        let columns = || batches.iter().map(|batch| &batch.columns[index]);
        let (mut codes, mut texts, mut arrays) = (Vec::new(), Vec::new(), Vec::new());
        columns().for_each(|column| match &column.form {
            Form::Integer(code) => codes.push(*code),
            Form::Text(text) => texts.push(*text),
            Form::Loose(array) => arrays.push(array.clone()),
        });
        let kind = batches[0].columns[index].kind.clone();
        let parts = match kind {
            _ if columns().any(|column| column.kind.is_null()) => Parts::Unused,
            _ if !codes.is_empty() => Parts::Integers(codes),
            _ if !texts.is_empty() => Parts::Texts(texts),
            DataType::Decimal128(..) => Parts::Decimals(
                arrays
                    .iter()
                    .map(|own| own.as_primitive::<Decimal128Type>().values().clone())
                    .collect(),
            ),
            _ => Parts::Loose(arrays),
        };
        let has_nulls = columns().any(|column| column.nulls.is_some());
        Self {
            kind,
            nulls: columns().filter(|_| has_nulls).map(|column| column.nulls.clone()).collect(),
            parts,
        }
    }

    fn finish(&self, values: Values, places: &[Place]) -> Result<ArrayRef> {
        let nulls = (!self.nulls.is_empty()).then(|| {
            NullBuffer::new(BooleanBuffer::collect_bool(places.len(), |index| {
                let (part, row) = places[index];
                self.nulls[part].as_ref().is_none_or(|nulls| nulls.is_valid(row))
            }))
        });
        Ok(match &self.parts {
            Parts::Unused => unused_column(places.len()),
            Parts::Integers(_) => {
                let all = values.integers.iter();
                let buffer = match self.kind.primitive_width() {
                    None => BooleanBuffer::from_iter(all.map(|&own| own != 0)).into_inner(),
                    Some(1) => Buffer::from_iter(all.map(|&own| own as i8)),
                    Some(2) => Buffer::from_iter(all.map(|&own| own as i16)),
                    Some(4) => Buffer::from_iter(all.map(|&own| own as i32)),
                    _ => Buffer::from_vec(values.integers),
                };
                make_array(
                    ArrayData::builder(self.kind.clone())
                        .len(places.len())
                        .add_buffer(buffer)
                        .nulls(nulls)
                        .build()?,
                )
            }
            Parts::Texts(_) if self.kind == DataType::Utf8View => {
                values.into_texts::<StringViewType>(nulls)
            }
            Parts::Texts(_) => values.into_texts::<BinaryViewType>(nulls),
            Parts::Decimals(parts) => {
                let values = places.iter().map(|&(part, row)| parts[part][row]).collect();
                Arc::new(Decimal128Array::try_new(values, nulls)?.with_data_type(self.kind.clone()))
            }
            Parts::Loose(parts) => {
                interleave(&Vec::from_iter(parts.iter().map(AsRef::as_ref)), places)?
            }
        })
    }
}

/// What has been gathered of one column. It has its own copy of long texts, and pins nothing.
#[derive(Default)]
struct Values {
    integers: Vec<i64>,
    views: Vec<u128>,
    buffers: Vec<Buffer>,
    data: Vec<u8>,
}

impl Values {
    /// `onward` starts with the text, and goes on for at least 16 bytes.
    #[inline(always)]
    fn push_text(&mut self, onward: &[u8], length: usize) {
        let head = onward.first_chunk().map_or(0, |bytes| u128::from_le_bytes(*bytes));
        if length <= MAX_INLINE_VIEW_LEN as usize {
            return self.views.push((head & ((1 << (8 * length)) - 1)) << 32 | length as u128);
        }
        if self.data.len() > LARGEST_BUFFER {
            self.buffers.push(Buffer::from_vec(std::mem::take(&mut self.data)));
        }
        let place = (self.data.len() as u128) << 96 | (self.buffers.len() as u128) << 64;
        self.views.push(place | u128::from(head as u32) << 32 | length as u128);
        self.data.extend_from_slice(&onward[..length]);
    }

    fn into_texts<T: ByteViewType>(mut self, nulls: Option<NullBuffer>) -> ArrayRef {
        self.buffers.extend((!self.data.is_empty()).then(|| Buffer::from_vec(self.data)));
        // SAFETY: `push_text` laid out each view, from the bytes of a value of this type.
        Arc::new(unsafe {
            GenericByteViewArray::<T>::new_unchecked(self.views.into(), self.buffers, nulls)
        })
    }
}

impl Gatherer {
    pub fn new(batches: Vec<Dense>) -> Self {
        let width = batches.first().map_or(0, |batch| batch.columns.len());
        let columns = (0..width).map(|index| Source::new(&batches, index)).collect();
        let lengths = Vec::from_iter(batches.iter().map(|batch| batch.len));
        let (rows, heaps) =
            batches.into_iter().map(|own| ((own.rows, own.stride), own.heap)).unzip();
        Self { rows, heaps, columns, addresses: Addresses::of(&lengths), lengths }
    }

    pub fn gather(&self, items: &[u64]) -> Result<Batch> {
        let places = Vec::from_iter(items.iter().map(|&item| self.addresses.locate(item)));
        self.gather_at(&places, |_| true)
    }

    /// One of the batches as it came, with only the columns that are `wanted`.
    pub fn unpack(&self, batch: usize, wanted: &[usize]) -> Result<Batch> {
        let places = Vec::from_iter((0..self.lengths[batch]).map(|row| (batch, row)));
        self.gather_at(&places, |index| wanted.contains(&index))
    }

    fn gather_at(&self, places: &[Place], is_wanted: impl Fn(usize) -> bool) -> Result<Batch> {
        let mut all = Vec::from_iter(
            (0..self.columns.len()).map(|index| is_wanted(index).then(Values::default)),
        );
        for some in places.chunks(TOUCHED_ROWS) {
            let rows = Vec::from_iter(some.iter().map(|&(part, row)| {
                let (rows, stride) = &self.rows[part];
                (part, &rows[row * stride..])
            }));
            black_box(rows.iter().fold(0, |mix, &(part, row)| {
                mix ^ row[0] ^ row[self.rows[part].1.min(CACHE_LINE)]
            }));
            for (source, values) in self.columns.iter().zip(&mut all) {
                match (&source.parts, values) {
                    (Parts::Integers(codes), Some(values)) => {
                        values.integers.reserve_exact(places.len() - values.integers.len());
                        values
                            .integers
                            .extend(rows.iter().map(|&(part, row)| codes[part].read(row)));
                    }
                    (Parts::Texts(texts), Some(values)) => {
                        values.views.reserve_exact(places.len() - values.views.len());
                        self.gather_texts(texts, &rows, values);
                    }
                    _ => {}
                }
            }
        }
        let finish = |(source, values): (&Source, Option<Values>)| {
            values.map_or_else(|| Ok(unused_column(places.len())), |own| source.finish(own, places))
        };
        let columns = self.columns.iter().zip(all).map(finish).collect::<Result<_>>()?;
        Ok(Batch::new(columns, places.len()))
    }

    fn gather_texts(&self, texts: &[Text], rows: &[(usize, &[u8])], values: &mut Values) {
        let found = Vec::from_iter(rows.iter().map(|&(part, row)| {
            let text = &texts[part];
            let onward = text.start.map_or_else(
                || &row[text.at..],
                |start| &self.heaps[part][start.read(row) as usize..],
            );
            (onward, text.length.read(row) as usize)
        }));
        black_box(found.iter().fold(0, |mix, &(onward, length)| mix ^ onward[0] ^ onward[length]));
        found.iter().for_each(|&(onward, length)| values.push_text(onward, length));
    }
}
