//! Collects results into arrays.

use std::sync::Arc;

use arrow::array::{
    ArrayData, ArrayRef, BinaryViewBuilder, BooleanBuilder, NullBufferBuilder, StringViewBuilder,
    make_array,
};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::IntervalMonthDayNano;
use penstock_core::{Error, Result};

use crate::Type;

/// What a result can be given as: as for [`super::Input`], and `String` and `Vec<u8>`.
pub trait Output: Sized {
    type Builder;

    fn builder(len: usize) -> Self::Builder;

    /// The bytes of a string or a binary.
    #[inline]
    fn size(&self) -> usize {
        0
    }

    fn push(builder: &mut Self::Builder, value: Option<Self>);

    fn finish(builder: Self::Builder, data_type: &Type) -> Result<ArrayRef>;
}

impl Type {
    /// An array of this fixed-width type, from the values that [`super::Input`] reads it as.
    pub fn native_array(&self, values: Buffer, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let layout = self.arrow();
        let width = layout.primitive_width();
        let width = width.ok_or_else(|| Error::internal(format!("{self} has no fixed width")))?;
        let data = ArrayData::builder(layout).len(values.len() / width).add_buffer(values);
        Ok(make_array(data.nulls(nulls).build()?))
    }
}

macro_rules! native_output {
    ($($native:ty),+) => {$(
        impl Output for $native {
            type Builder = (Vec<$native>, NullBufferBuilder);

            fn builder(len: usize) -> Self::Builder {
                (Vec::with_capacity(len), NullBufferBuilder::new(len))
            }

            #[inline]
            fn push((values, nulls): &mut Self::Builder, value: Option<Self>) {
                nulls.append(value.is_some());
                values.push(value.unwrap_or_default());
            }

            fn finish((values, mut nulls): Self::Builder, data_type: &Type) -> Result<ArrayRef> {
                if data_type.arrow().primitive_width() != Some(size_of::<Self>()) {
                    let native = stringify!($native);
                    return Err(Error::internal(format!("{native} cannot hold {data_type}")));
                }
                data_type.native_array(Buffer::from_vec(values), nulls.finish())
            }
        }
    )+};
}

native_output!(i8, i16, i32, i64, i128, f32, f64, IntervalMonthDayNano);

macro_rules! built_output {
    ($($value:ty: $builder:ty $(= $size:ident)?),+) => {$(
        impl Output for $value {
            type Builder = $builder;

            fn builder(len: usize) -> Self::Builder {
                <$builder>::with_capacity(len)
            }

            $(#[inline]
            fn size(&self) -> usize {
                self.$size()
            })?

            #[inline]
            fn push(builder: &mut Self::Builder, value: Option<Self>) {
                builder.append_option(value);
            }

            fn finish(mut builder: Self::Builder, _: &Type) -> Result<ArrayRef> {
                Ok(Arc::new(builder.finish()))
            }
        }
    )+};
}

built_output!(
    bool: BooleanBuilder,
    &str: StringViewBuilder = len,
    String: StringViewBuilder = len,
    &[u8]: BinaryViewBuilder = len,
    Vec<u8>: BinaryViewBuilder = len
);
