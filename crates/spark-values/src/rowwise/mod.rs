//! Functions that are written for one row, and run over whole arrays.
//!
//! ```text
//! let arguments = call.typed(2, &[Type::String, Type::Int])?;
//! Ok(Expr::rowwise("byte_at", arguments, Type::Int, |rows| {
//!     rows.map(|(text, at): (&str, i32)| Ok(text.bytes().nth(at as usize).map(i32::from)))
//! }))
//! ```
//!
//! A closure takes one argument or a tuple, of the types that implement [`Input`]. It is not called
//! for a row in which one is null, unless it takes that one as an `Option`.

mod budget;
mod input;
mod output;
mod prepared;

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewBuilder, StringViewBuilder, new_null_array};
use arrow::buffer::NullBuffer;
use penstock_core::{Code, Error, Result};

pub use input::{Input, Inputs, Reader};
pub use output::Output;
pub use prepared::{Cursor, Prepared};

use self::budget::{Budget, bytes_of};
use crate::{Datum, Expr, Settings, Type, Value};

/// Spark's limit on the elements of an array and on the bytes of a string that a function makes.
pub const MAX_LENGTH: usize = i32::MAX as usize - 15;

/// Refuses a `length` past [`MAX_LENGTH`], before anything of that size is made by `function`.
pub fn check_length(length: impl TryInto<usize>, function: &str) -> Result<usize> {
    length.try_into().ok().filter(|length| *length <= MAX_LENGTH).ok_or_else(|| {
        Error::limit(format!("the result of {function} would be longer than {MAX_LENGTH}"))
            .condition("COLLECTION_SIZE_LIMIT_EXCEEDED")
    })
}

/// What becomes of a row that gives [`Error::bad_value`]. Any other error always fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnError {
    Fail,
    Null,
}

impl OnError {
    /// Fails in ANSI mode only.
    pub fn of(settings: &Settings) -> Self {
        Self::fail_if(settings.ansi)
    }

    pub fn fail_if(fails: bool) -> Self {
        if fails { Self::Fail } else { Self::Null }
    }

    #[inline]
    pub fn apply<T>(self, outcome: Result<Option<T>>) -> Result<Option<T>> {
        match outcome {
            Err(error) if self == Self::Null && error.code == Code::BadValue => Ok(None),
            other => other,
        }
    }

    /// For a value that is missing because it was bad. The error is made only if it is needed.
    #[inline]
    pub fn check<T>(self, value: Option<T>, error: impl FnOnce() -> Error) -> Result<Option<T>> {
        if value.is_none() && self == Self::Fail { Err(error()) } else { Ok(value) }
    }
}

/// A call's evaluated arguments, and the type of what is to be made of them.
#[derive(Clone, Copy)]
pub struct Rowwise<'a> {
    pub arguments: &'a [Datum],
    /// Those of the arguments.
    pub types: &'a [Type],
    pub len: usize,
    pub output: &'a Type,
    on_error: OnError,
}

impl Expr {
    /// As [`Expr::call`], for a kernel that works row by row.
    pub fn rowwise(
        name: impl Into<Arc<str>>,
        arguments: Vec<Expr>,
        data_type: Type,
        kernel: impl Fn(Rowwise<'_>) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Self::boxed_rowwise(name.into(), arguments, data_type, Box::new(kernel))
    }

    fn boxed_rowwise(name: Arc<str>, arguments: Vec<Expr>, output: Type, kernel: Boxed) -> Self {
        let types = Vec::from_iter(arguments.iter().map(|own| own.data_type.clone()));
        Self::call(name, arguments, output.clone(), move |arguments, len| {
            kernel(Rowwise::new(arguments, &types, len, &output))
        })
    }
}

type Boxed = Box<dyn Fn(Rowwise<'_>) -> Result<ArrayRef> + Send + Sync>;

impl<'a> Rowwise<'a> {
    pub fn new(arguments: &'a [Datum], types: &'a [Type], len: usize, output: &'a Type) -> Self {
        Self { arguments, types, len, output, on_error: OnError::Fail }
    }

    pub fn on_error(self, on_error: OnError) -> Self {
        Self { on_error, ..self }
    }

    /// One argument, for a function that takes any number of them.
    pub fn reader<T: Input<'a>>(self, index: usize) -> Result<Reader<'a, T>> {
        Reader::new(input::argument(self.arguments, index)?)
    }

    /// `each` gives a row's result, or `None` for a null.
    pub fn map<I: Inputs<'a>, O: Output>(
        self,
        mut each: impl FnMut(I) -> Result<Option<O>>,
    ) -> Result<ArrayRef> {
        let Some(nulls) = self.nulls(I::PROPAGATES_NULL) else { return Ok(self.all_null()) };
        let readers = I::readers(self.arguments)?;
        let (mut builder, mut budget) = (O::builder(self.len), Budget::new(self.arguments));
        for row in 0..self.len {
            let result = match &nulls {
                Some(nulls) if nulls.is_null(row) => None,
                _ => self.on_error.apply(each(I::read(&readers, row)))?,
            };
            budget.spend(result.as_ref().map_or(0, O::size))?;
            O::push(&mut builder, result);
        }
        O::finish(builder, self.output)
    }

    /// As [`map`](Self::map), but `each` gets the number of every row, to use with readers.
    pub fn map_rows<O: Output>(
        self,
        mut each: impl FnMut(usize) -> Result<Option<O>>,
    ) -> Result<ArrayRef> {
        let mut rows = 0..;
        self.map(|()| each(rows.next().unwrap_or_default()))
    }

    /// For a string or a binary: `each` appends a row's result to an empty buffer, or gives false
    /// for a null. In a string, bytes that are not UTF-8 become U+FFFD.
    pub fn write<I: Inputs<'a>>(
        self,
        mut each: impl FnMut(I, &mut Vec<u8>) -> Result<bool>,
    ) -> Result<ArrayRef> {
        let Some(nulls) = self.nulls(I::PROPAGATES_NULL) else { return Ok(self.all_null()) };
        let readers = I::readers(self.arguments)?;
        self.write_rows(&mut |row, out| match &nulls {
            Some(nulls) if nulls.is_null(row) => Ok(false),
            _ => each(I::read(&readers, row), out),
        })
    }

    /// As [`write`](Self::write), but `each` gets the number of every row.
    pub fn write_rows(
        self,
        each: &mut dyn FnMut(usize, &mut Vec<u8>) -> Result<bool>,
    ) -> Result<ArrayRef> {
        let (mut buffer, mut budget) = (Vec::new(), Budget::new(self.arguments));
        let mut fill = |row, buffer: &mut Vec<u8>| {
            buffer.clear();
            let written = each(row, buffer).map(|is_valid| is_valid.then_some(()));
            check_length(buffer.len(), "a function")?;
            budget.spend(buffer.len())?;
            self.on_error.apply(written)
        };
        if *self.output == Type::Binary {
            let mut builder = BinaryViewBuilder::with_capacity(self.len);
            for row in 0..self.len {
                builder.append_option(fill(row, &mut buffer)?.map(|()| &buffer));
            }
            return Ok(Arc::new(builder.finish()));
        }
        let mut builder = StringViewBuilder::with_capacity(self.len);
        for row in 0..self.len {
            match fill(row, &mut buffer)?.map(|()| str::from_utf8(&buffer)) {
                Some(Ok(text)) => builder.append_value(text),
                Some(Err(_)) => builder.append_value(String::from_utf8_lossy(&buffer)),
                None => builder.append_null(),
            }
        }
        Ok(Arc::new(builder.finish()))
    }

    /// The slow way, for any types. A row with a null argument is null.
    pub fn values(self, mut each: impl FnMut(&[Value]) -> Result<Value>) -> Result<ArrayRef> {
        self.nullable_values(&mut |values| match values.iter().any(Value::is_null) {
            true => Ok(Value::Null),
            false => each(values),
        })
    }

    /// As [`values`](Self::values), but `each` sees the nulls too.
    pub fn nullable_values(
        self,
        each: &mut dyn FnMut(&[Value]) -> Result<Value>,
    ) -> Result<ArrayRef> {
        let mut values = vec![Value::Null; self.arguments.len()];
        let (mut results, mut budget) = (Vec::with_capacity(self.len), Budget::new(self.arguments));
        for row in 0..self.len {
            for ((value, argument), of) in values.iter_mut().zip(self.arguments).zip(self.types) {
                if row == 0 || !argument.is_constant() {
                    *value = argument.value(of, row);
                }
            }
            let result = self.on_error.apply(each(&values).map(Some))?.unwrap_or(Value::Null);
            budget.spend(bytes_of(&result))?;
            results.push(result);
        }
        Value::array(&results, self.output)
    }

    /// The rows in which one of the `chosen` arguments is null. `None` if a constant one is.
    fn nulls(self, chosen: &[bool]) -> Option<Option<NullBuffer>> {
        let mut all = None;
        for (argument, _) in self.arguments.iter().zip(chosen).filter(|(_, chosen)| **chosen) {
            match argument.values().logical_nulls().filter(|own| own.null_count() > 0) {
                Some(own) if own.null_count() == own.len() => return None,
                own => all = NullBuffer::union(all.as_ref(), own.as_ref()),
            }
        }
        Some(all)
    }

    fn all_null(self) -> ArrayRef {
        new_null_array(&self.output.arrow(), self.len)
    }
}
