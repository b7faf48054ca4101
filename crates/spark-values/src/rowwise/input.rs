//! Typed reading of arguments. A constant is never expanded.

use arrow::array::{Array, AsArray, BinaryViewArray, BooleanArray, StringViewArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{
    Date32Type, Decimal128Type, DurationMicrosecondType, Float32Type, Float64Type, Int8Type,
    Int16Type, Int32Type, Int64Type, IntervalMonthDayNano, IntervalMonthDayNanoType,
    IntervalYearMonthType, TimestampMicrosecondType,
};
use penstock_core::{Error, Result};

use crate::Datum;

/// What an argument can be read as:
///
/// | Rust | Spark |
/// | --- | --- |
/// | `bool`, `i8`, `i16`, `f32`, `f64`, `&str` | The like |
/// | `i32` | An int, a date, a year-month interval |
/// | `i64` | A bigint, either timestamp, a day-time interval |
/// | `i128` | A decimal, unscaled |
/// | `&[u8]` | A binary or a string |
/// | `IntervalMonthDayNano` | A calendar interval |
/// | `Option` of one of these | The same, with its nulls |
pub trait Input<'a>: Sized {
    type Source;
    const PROPAGATES_NULL: bool = true;

    fn source(array: &'a dyn Array) -> Option<Self::Source>;

    fn at(source: &Self::Source, index: usize) -> Self;
}

macro_rules! native_input {
    ($($native:ty: $($layout:ty),+;)+) => {$(
        impl<'a> Input<'a> for $native {
            type Source = &'a [$native];

            fn source(array: &'a dyn Array) -> Option<Self::Source> {
                None$(.or_else(|| Some(&array.as_primitive_opt::<$layout>()?.values()[..])))+
            }

            #[inline]
            fn at(source: &Self::Source, index: usize) -> Self {
                source[index]
            }
        }
    )+};
}

native_input! {
    i8: Int8Type;
    i16: Int16Type;
    i32: Int32Type, Date32Type, IntervalYearMonthType;
    i64: Int64Type, TimestampMicrosecondType, DurationMicrosecondType;
    i128: Decimal128Type;
    f32: Float32Type;
    f64: Float64Type;
    IntervalMonthDayNano: IntervalMonthDayNanoType;
}

impl<'a> Input<'a> for bool {
    type Source = &'a BooleanArray;

    fn source(array: &'a dyn Array) -> Option<Self::Source> {
        array.as_boolean_opt()
    }

    #[inline]
    fn at(source: &Self::Source, index: usize) -> Self {
        source.value(index)
    }
}

impl<'a> Input<'a> for &'a str {
    type Source = &'a StringViewArray;

    fn source(array: &'a dyn Array) -> Option<Self::Source> {
        array.as_string_view_opt()
    }

    #[inline]
    fn at(source: &Self::Source, index: usize) -> Self {
        source.value(index)
    }
}

pub enum Bytes<'a> {
    Binary(&'a BinaryViewArray),
    String(&'a StringViewArray),
}

impl<'a> Input<'a> for &'a [u8] {
    type Source = Bytes<'a>;

    fn source(array: &'a dyn Array) -> Option<Self::Source> {
        let binary = array.as_binary_view_opt().map(Bytes::Binary);
        binary.or_else(|| array.as_string_view_opt().map(Bytes::String))
    }

    #[inline]
    fn at(source: &Self::Source, index: usize) -> Self {
        match *source {
            Bytes::Binary(array) => array.value(index),
            Bytes::String(array) => array.value(index).as_bytes(),
        }
    }
}

impl<'a, T: Input<'a>> Input<'a> for Option<T> {
    type Source = (T::Source, Option<&'a NullBuffer>);
    const PROPAGATES_NULL: bool = false;

    fn source(array: &'a dyn Array) -> Option<Self::Source> {
        Some((T::source(array)?, array.nulls()))
    }

    #[inline]
    fn at((source, nulls): &Self::Source, index: usize) -> Self {
        nulls.is_none_or(|nulls| nulls.is_valid(index)).then(|| T::at(source, index))
    }
}

/// Reads one argument by row. Unless `T` is an `Option`, a null reads as an arbitrary value.
pub struct Reader<'a, T: Input<'a>> {
    source: T::Source,
    /// Turns every row into 0 for a constant.
    mask: usize,
}

impl<'a, T: Input<'a>> Reader<'a, T> {
    pub fn new(datum: &'a Datum) -> Result<Self> {
        let source = T::source(datum.values().as_ref()).ok_or_else(|| wrong_layout(datum))?;
        Ok(Self { source, mask: if datum.is_constant() { 0 } else { usize::MAX } })
    }

    #[inline]
    pub fn get(&self, row: usize) -> T {
        T::at(&self.source, row & self.mask)
    }
}

fn wrong_layout(datum: &Datum) -> Error {
    Error::internal(format!("a function cannot read {}", datum.values().data_type()))
}

pub(super) fn argument(arguments: &[Datum], index: usize) -> Result<&Datum> {
    arguments.get(index).ok_or_else(|| Error::internal("a function lacks an argument"))
}

/// The first arguments of a call: one [`Input`], or a tuple of up to seven.
pub trait Inputs<'a> {
    type Readers;
    const PROPAGATES_NULL: &'static [bool];

    fn readers(arguments: &'a [Datum]) -> Result<Self::Readers>;

    fn read(readers: &Self::Readers, row: usize) -> Self;
}

impl Inputs<'_> for () {
    type Readers = ();
    const PROPAGATES_NULL: &'static [bool] = &[];

    fn readers(_: &[Datum]) -> Result<()> {
        Ok(())
    }

    fn read((): &(), _: usize) {}
}

impl<'a, T: Input<'a>> Inputs<'a> for T {
    type Readers = Reader<'a, T>;
    const PROPAGATES_NULL: &'static [bool] = &[<T as Input>::PROPAGATES_NULL];

    fn readers(arguments: &'a [Datum]) -> Result<Self::Readers> {
        Reader::new(argument(arguments, 0)?)
    }

    #[inline]
    fn read(reader: &Self::Readers, row: usize) -> Self {
        reader.get(row)
    }
}

macro_rules! tuple_inputs {
    ($($($part:ident $index:tt),+;)+) => {$(
        impl<'a, $($part: Input<'a>),+> Inputs<'a> for ($($part,)+) {
            type Readers = ($(Reader<'a, $part>,)+);
            const PROPAGATES_NULL: &'static [bool] = &[$(<$part as Input>::PROPAGATES_NULL),+];

            fn readers(arguments: &'a [Datum]) -> Result<Self::Readers> {
                Ok(($(Reader::new(argument(arguments, $index)?)?,)+))
            }

            #[inline]
            fn read(readers: &Self::Readers, row: usize) -> Self {
                ($(readers.$index.get(row),)+)
            }
        }
    )+};
}

tuple_inputs! {
    A 0, B 1;
    A 0, B 1, C 2;
    A 0, B 1, C 2, D 3;
    A 0, B 1, C 2, D 3, E 4;
    A 0, B 1, C 2, D 3, E 4, F 5;
    A 0, B 1, C 2, D 3, E 4, F 5, G 6;
}
