//! A batch with each row's values side by side, each in as few bytes as the batch needs.
//!
//! Rows are fetched in random order, so a row costs one miss of the cache instead of one for each
//! column. It also takes about a third of the memory.

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, GenericByteViewArray, MAX_INLINE_VIEW_LEN,
};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::datatypes::{ArrowNativeType, ByteViewType, DataType};
use penstock_core::Batch;

use crate::address::{bits_for, low_bits};

/// Follows the last row and the last text, so that they too can be loaded at a fixed width.
const SLACK: usize = size_of::<u128>();

pub struct Dense {
    pub len: usize,
    /// The bytes of one row. Constant columns take none, so it may be 0.
    pub stride: usize,
    pub rows: Vec<u8>,
    /// The texts of columns whose lengths differ too much to pad them.
    pub heap: Vec<u8>,
    pub columns: Vec<Column>,
}

pub struct Column {
    pub kind: DataType,
    pub nulls: Option<NullBuffer>,
    pub form: Form,
}

pub enum Form {
    Integer(Code),
    Text(Text),
    /// It stays as it came.
    Loose(ArrayRef),
}

/// An integer in a row, as its distance from the column's least.
#[derive(Clone, Copy, Default)]
pub struct Code {
    at: usize,
    mask: u64,
    least: i64,
}

#[derive(Clone, Copy, Default)]
pub struct Text {
    pub length: Code,
    /// Its place in the heap. Without one, it is in the row from `at` on.
    pub start: Option<Code>,
    pub at: usize,
}

impl Code {
    /// Takes the next bytes of the row.
    fn fit(values: &[i64], stride: &mut usize) -> Self {
        let span = |(least, most): (i64, i64), &value: &i64| (least.min(value), most.max(value));
        let (least, most) = values.iter().fold((i64::MAX, i64::MIN), span);
        let (at, bytes) = (*stride, bits_for(most.wrapping_sub(least) as u64).div_ceil(8));
        *stride += bytes as usize;
        Self { at, mask: low_bits(8 * bytes), least }
    }

    #[inline(always)]
    pub fn read(self, row: &[u8]) -> i64 {
        let word = row[self.at..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
        self.least.wrapping_add((word & self.mask) as i64)
    }

    /// Leaves the neighbouring bytes as they are, though it stores eight.
    fn write(self, values: &[i64], rows: &mut [u8], stride: usize) {
        for (row, value) in values.iter().enumerate().filter(|_| self.mask != 0) {
            if let Some(bytes) = rows[row * stride + self.at..].first_chunk_mut() {
                *bytes = (u64::from_le_bytes(*bytes) | value.wrapping_sub(self.least) as u64)
                    .to_le_bytes();
            }
        }
    }
}

/// The bits of a column of up to eight bytes.
fn integers(column: &ArrayRef) -> Option<ScalarBuffer<i64>> {
    fn widened<T: ArrowNativeType + Into<i64>>(data: &ArrayData) -> ScalarBuffer<i64> {
        data.buffer::<T>(0)[..data.len()].iter().map(|&own| own.into()).collect()
    }
    if let Some(flags) = column.as_boolean_opt() {
        return Some(flags.values().iter().map(i64::from).collect());
    }
    let (width, data) = (column.data_type().primitive_width()?, column.to_data());
    match width {
        8 => Some(ScalarBuffer::new(data.buffers().first()?.clone(), data.offset(), data.len())),
        4 => Some(widened::<i32>(&data)),
        2 => Some(widened::<i16>(&data)),
        1 => Some(widened::<i8>(&data)),
        _ => None,
    }
}

/// What is still to be written, once the rows' width is known.
#[derive(Default)]
struct Draft {
    stride: usize,
    heap: Vec<u8>,
    integers: Vec<(Code, ScalarBuffer<i64>)>,
}

impl Draft {
    fn integer(&mut self, values: ScalarBuffer<i64>) -> Code {
        let code = Code::fit(&values, &mut self.stride);
        self.integers.push((code, values));
        code
    }

    fn text<T: ByteViewType>(&mut self, values: &GenericByteViewArray<T>) -> Form {
        let lengths =
            ScalarBuffer::from_iter(values.views().iter().map(|&view| i64::from(view as u32)));
        let (total, longest) =
            (lengths.iter().sum::<i64>(), lengths.iter().copied().max().unwrap_or(0));
        let pads = longest <= 2 * total / lengths.len().max(1) as i64 + 8;
        let (length, at) = (self.integer(lengths), self.stride);
        if pads {
            self.stride += longest as usize;
            return Form::Text(Text { length, start: None, at });
        }
        self.heap.reserve_exact(total as usize + SLACK);
        let starts = values.bytes_iter().map(|value| {
            self.heap.extend_from_slice(value);
            (self.heap.len() - value.len()) as i64
        });
        let starts = starts.collect();
        Form::Text(Text { length, start: Some(self.integer(starts)), at })
    }
}

/// `rows` starts at the place of the text in the first row.
fn write_texts<T: ByteViewType>(values: &GenericByteViewArray<T>, rows: &mut [u8], stride: usize) {
    for (row, (&view, value)) in values.views().iter().zip(values.bytes_iter()).enumerate() {
        let target = &mut rows[row * stride..];
        match target.first_chunk_mut() {
            Some(bytes) if view as u32 <= MAX_INLINE_VIEW_LEN => {
                let text = view >> 32 & ((1 << (8 * value.len())) - 1);
                *bytes = (u128::from_le_bytes(*bytes) | text).to_le_bytes();
            }
            _ => target[..value.len()].copy_from_slice(value),
        }
    }
}

impl Dense {
    pub fn new(batch: &Batch) -> Self {
        let mut draft = Draft::default();
        let columns = Vec::from_iter(batch.columns().iter().map(|column| {
            let form = match (integers(column), column.data_type()) {
                (Some(values), _) => Form::Integer(draft.integer(values)),
                (_, DataType::Utf8View) => draft.text(column.as_string_view()),
                (_, DataType::BinaryView) => draft.text(column.as_binary_view()),
                _ => Form::Loose(column.clone()),
            };
            let nulls = column.nulls().filter(|own| own.null_count() > 0).cloned();
            Column { kind: column.data_type().clone(), nulls, form }
        }));
        let Draft { stride, mut heap, integers } = draft;
        let mut rows = vec![0; batch.len() * stride + SLACK];
        integers.iter().for_each(|(code, values)| code.write(values, &mut rows, stride));
        for (own, column) in columns.iter().zip(batch.columns()) {
            let Form::Text(Text { start: None, at, .. }) = own.form else { continue };
            match column.as_string_view_opt() {
                Some(texts) => write_texts(texts, &mut rows[at..], stride),
                None => write_texts(column.as_binary_view(), &mut rows[at..], stride),
            }
        }
        heap.extend([0; SLACK]);
        Self { len: batch.len(), stride, rows, heap, columns }
    }

    pub fn memory_size(&self) -> usize {
        let apart = |column: &Column| match &column.form {
            Form::Loose(values) => values.get_array_memory_size(),
            _ => column.nulls.as_ref().map_or(0, |nulls| nulls.buffer().capacity()),
        };
        self.rows.capacity()
            + self.heap.capacity()
            + size_of_val(&*self.columns)
            + self.columns.iter().map(apart).sum::<usize>()
    }
}
