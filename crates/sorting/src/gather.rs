//! Copies rows out of many batches. Unlike Arrow's `interleave`, a call costs nothing per batch.
//!
//! Nearly every read misses the cache, so the loops are kept free of branches: the processor then
//! waits for many reads at once.

use std::hint::black_box;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ByteView, GenericByteViewArray, MAX_INLINE_VIEW_LEN, PrimitiveArray,
};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow::compute::interleave;
use arrow::datatypes::{
    ArrowPrimitiveType, BinaryViewType, ByteViewType, DataType, Date32Type, Decimal128Type,
    Float64Type, Int32Type, Int64Type, StringViewType, TimeUnit, TimestampMicrosecondType,
    TimestampMillisecondType,
};
use penstock_core::{Batch, Result, unused_column};

use super::address::Addresses;

/// A view has only 32 bits for its offset.
const LARGEST_BUFFER: usize = 1 << 30;

type Place = (usize, usize);
type Gather = Box<dyn Fn(&[Place]) -> Result<ArrayRef> + Send + Sync>;

pub struct Gatherer {
    columns: Vec<Gather>,
    addresses: Addresses,
}

impl Gatherer {
    pub fn new(batches: &[Batch]) -> Self {
        let width = batches.first().map_or(0, |batch| batch.columns().len());
        let column = |index| gather_any(batches.iter().map(|b| b.column(index).clone()).collect());
        Self { columns: (0..width).map(column).collect(), addresses: Addresses::of(batches) }
    }

    pub fn gather(&self, items: &[u64]) -> Result<Batch> {
        let places: Vec<Place> = items.iter().map(|&item| self.addresses.locate(item)).collect();
        let columns = self.columns.iter().map(|gather| gather(&places)).collect::<Result<_>>()?;
        Ok(Batch::new(columns, items.len()))
    }
}

fn gather_any(parts: Vec<ArrayRef>) -> Gather {
    let is_used = parts.iter().all(|part| !part.data_type().is_null());
    match parts.first().filter(|_| is_used).map(|part| part.data_type().clone()) {
        None => Box::new(|places| Ok(unused_column(places.len()))),
        Some(DataType::Int64) => gather_values::<Int64Type>(&parts, DataType::Int64),
        Some(DataType::Int32) => gather_values::<Int32Type>(&parts, DataType::Int32),
        Some(DataType::Date32) => gather_values::<Date32Type>(&parts, DataType::Date32),
        Some(kind @ DataType::Timestamp(TimeUnit::Microsecond, _)) => {
            gather_values::<TimestampMicrosecondType>(&parts, kind)
        }
        Some(DataType::Float64) => gather_values::<Float64Type>(&parts, DataType::Float64),
        Some(kind @ DataType::Timestamp(TimeUnit::Millisecond, _)) => {
            gather_values::<TimestampMillisecondType>(&parts, kind)
        }
        Some(kind @ DataType::Decimal128(..)) => gather_values::<Decimal128Type>(&parts, kind),
        Some(DataType::Utf8View) => gather_views::<StringViewType>(&parts),
        Some(DataType::BinaryView) => gather_views::<BinaryViewType>(&parts),
        Some(_) => Box::new(move |places| {
            Ok(interleave(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>(), places)?)
        }),
    }
}

fn gather_values<T: ArrowPrimitiveType>(parts: &[ArrayRef], kind: DataType) -> Gather {
    let validity = Validity::of(parts);
    let parts: Vec<_> =
        parts.iter().map(|part| part.as_primitive::<T>().values().clone()).collect();
    Box::new(move |places| {
        let values: Vec<T::Native> = places.iter().map(|&(part, row)| parts[part][row]).collect();
        let values = PrimitiveArray::<T>::try_new(values.into(), validity.gather(places))?;
        Ok(Arc::new(values.with_data_type(kind.clone())))
    })
}

/// The result has its own copy of the long values, so that it pins nothing and reads in sequence.
fn gather_views<T: ByteViewType>(parts: &[ArrayRef]) -> Gather {
    let validity = Validity::of(parts);
    let parts: Vec<_> = parts.iter().map(|part| part.as_byte_view::<T>().clone()).collect();
    let sources: Vec<ScalarBuffer<u128>> = parts.iter().map(|part| part.views().clone()).collect();
    Box::new(move |places| {
        let mut views: Vec<u128> = places.iter().map(|&(part, row)| sources[part][row]).collect();
        let nulls = validity.gather(places);
        if let Some(nulls) = &nulls {
            (!nulls.inner()).set_indices().for_each(|row| views[row] = 0);
        }
        let long_value = |(row, &view): (usize, &u128)| {
            let view = ByteView::from(view);
            (view.length > MAX_INLINE_VIEW_LEN).then(|| {
                let buffer = &parts[places[row].0].data_buffers()[view.buffer_index as usize];
                (row, &buffer[view.offset as usize..][..view.length as usize])
            })
        };
        let long: Vec<(usize, &[u8])> = views.iter().enumerate().filter_map(long_value).collect();
        let buffers = copy_long_values(&long, &mut views);
        // SAFETY: each view is empty, or comes from a valid array of this type; those that refer to
        // a buffer were pointed at a copy of the same bytes.
        let array =
            unsafe { GenericByteViewArray::<T>::new_unchecked(views.into(), buffers, nulls) };
        Ok(Arc::new(array))
    })
}

/// Copies each value to a new buffer, and points the view in its row there.
fn copy_long_values(values: &[(usize, &[u8])], views: &mut [u128]) -> Vec<Buffer> {
    const PREFETCHED: usize = 256;
    let size: usize = values.iter().map(|(_, value)| value.len()).sum();
    let mut buffers = Vec::new();
    let mut data = Vec::with_capacity(size.min(LARGEST_BUFFER));
    for values in values.chunks(PREFETCHED) {
        black_box(values.iter().fold(0, |mix, (_, value)| mix ^ value[0] ^ value[value.len() - 1]));
        for &(row, value) in values {
            if data.len() > LARGEST_BUFFER {
                buffers.push(Buffer::from_vec(std::mem::take(&mut data)));
            }
            let view = ByteView::from(views[row]).with_buffer_index(buffers.len() as u32);
            views[row] = view.with_offset(data.len() as u32).as_u128();
            data.extend_from_slice(value);
        }
    }
    buffers.extend((!data.is_empty()).then(|| Buffer::from_vec(data)));
    buffers
}

/// The nulls of each part; nothing if no part has any.
struct Validity(Option<Vec<Option<NullBuffer>>>);

impl Validity {
    fn of(parts: &[ArrayRef]) -> Self {
        let has_nulls = parts.iter().any(|part| part.null_count() > 0);
        Self(has_nulls.then(|| parts.iter().map(|part| part.nulls().cloned()).collect()))
    }

    fn gather(&self, places: &[Place]) -> Option<NullBuffer> {
        let parts = self.0.as_ref()?;
        Some(NullBuffer::new(BooleanBuffer::collect_bool(places.len(), |index| {
            let (part, row) = places[index];
            parts[part].as_ref().is_none_or(|nulls| nulls.is_valid(row))
        })))
    }
}
