//! Runs a function of single values over the operands of one calculation.

use std::fmt::Display;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, BinaryViewArray, BooleanArray, Float64Array, Int64Array, StringViewArray,
    TimestampMillisecondArray,
};
use arrow::buffer::NullBuffer;
use penstock_core::{Error, Failure, Failures, NodeContext, Result, quoted};
use penstock_hop_values::{
    ColumnBuilder, Decimal, Field, Value, ValueType, Zone, binaries, booleans, dates,
    decimal_array, decimal_at, integers, numbers, strings,
};

/// Why a function has no result for one row.
pub struct Fault(pub String);

impl<T: Display> From<T> for Fault {
    #[cold]
    fn from(reason: T) -> Self {
        Self(reason.to_string())
    }
}

pub type Outcome<T> = std::result::Result<T, Fault>;

/// One batch of a calculation's operands.
pub struct Rows<'a> {
    pub len: usize,
    pub operands: &'a [ArrayRef],
    /// Describes `operands`.
    pub fields: &'a [Field],
    /// Describes what the function gives.
    pub result: &'a Field,
    pub zone: Zone,
    pub cx: &'a NodeContext,
    pub failures: &'a mut Failures,
}

impl<'a> Rows<'a> {
    pub fn operand(&self, index: usize) -> Result<&'a ArrayRef> {
        self.operands.get(index).ok_or_else(|| Error::internal("a calculation lacks an operand"))
    }

    pub fn texts(&self, index: usize) -> Result<&'a StringViewArray> {
        strings(self.operand(index)?)
    }

    /// The rows in which any operand is null.
    pub fn nulls(&self) -> Option<NullBuffer> {
        self.operands
            .iter()
            .fold(None, |nulls, operand| NullBuffer::union(nulls.as_ref(), operand.nulls()))
    }

    #[cold]
    pub fn fail(&mut self, row: usize, Fault(reason): Fault) {
        let describe =
            |(field, operand): (&Field, &ArrayRef)| match Value::at(operand, field.kind, row) {
                Ok(Value::Null) | Err(_) => format!("{} = null", field.name),
                Ok(value) => {
                    format!("{} = {}", field.name, quoted(&value.to_java_string(self.zone)))
                }
            };
        let operands = Vec::from_iter(self.fields.iter().zip(self.operands).map(describe));
        let name = &self.result.name;
        let description =
            format!("cannot calculate {name:?} from {}: {reason}", operands.join(", "));
        self.failures.push(Failure::new(row, description).field(name));
    }

    /// A tight loop, which also computes the rows with a null operand and then makes them null.
    /// `()` stands for an operand that the function lacks.
    pub fn map<A: Operand<'a>, B: Operand<'a>, C: Operand<'a>, R: Computed>(
        &mut self,
        function: impl Fn(A, B, C) -> Outcome<R>,
    ) -> Result<ArrayRef> {
        let (a, b, c) = (A::column(self, 0)?, B::column(self, 1)?, C::column(self, 2)?);
        let nulls = self.nulls();
        let len = self.len;
        let compute = |row| {
            function(A::at(a, row), B::at(b, row), C::at(c, row)).unwrap_or_else(|fault| {
                if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                    self.fail(row, fault);
                }
                R::default()
            })
        };
        let values = (0..len).map(compute).collect();
        Ok(R::column(values, nulls, self.result.kind))
    }

    /// For costly functions: computes only the rows without a null operand.
    pub fn map_values<A: Operand<'a>, B: Operand<'a>, C: Operand<'a>>(
        &mut self,
        mut function: impl FnMut(A, B, C) -> Outcome<Value>,
    ) -> Result<ArrayRef> {
        let (a, b, c) = (A::column(self, 0)?, B::column(self, 1)?, C::column(self, 2)?);
        let nulls = self.nulls();
        self.each(|row| match nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            true => Ok(Value::Null),
            false => function(A::at(a, row), B::at(b, row), C::at(c, row)),
        })
    }

    /// Computes every row from its number.
    pub fn each(&mut self, function: impl FnMut(usize) -> Outcome<Value>) -> Result<ArrayRef> {
        self.each_as(self.result.kind, function)
    }

    pub fn each_as(
        &mut self,
        kind: ValueType,
        mut function: impl FnMut(usize) -> Outcome<Value>,
    ) -> Result<ArrayRef> {
        let mut column = ColumnBuilder::with_capacity(kind, self.len);
        for row in 0..self.len {
            self.cx.run().check()?;
            let value = function(row).unwrap_or_else(|fault| {
                self.fail(row, fault);
                Value::Null
            });
            column.push(&value)?;
        }
        Ok(column.finish())
    }
}

/// A value that a function takes.
pub trait Operand<'a> {
    type Column: Copy;

    fn column(rows: &Rows<'a>, index: usize) -> Result<Self::Column>;

    /// Any value, for a null.
    fn at(column: Self::Column, row: usize) -> Self;
}

impl Operand<'_> for () {
    type Column = ();

    fn column(_: &Rows, _: usize) -> Result<()> {
        Ok(())
    }

    fn at((): (), _: usize) {}
}

/// An Integer or a Date.
impl<'a> Operand<'a> for i64 {
    type Column = &'a [i64];

    fn column(rows: &Rows<'a>, index: usize) -> Result<&'a [i64]> {
        let array = rows.operand(index)?;
        Ok(if array.data_type().is_temporal() {
            dates(array)?.values()
        } else {
            integers(array)?.values()
        })
    }

    #[inline]
    fn at(column: &[i64], row: usize) -> i64 {
        column[row]
    }
}

impl<'a> Operand<'a> for f64 {
    type Column = &'a [f64];

    fn column(rows: &Rows<'a>, index: usize) -> Result<&'a [f64]> {
        Ok(numbers(rows.operand(index)?)?.values())
    }

    #[inline]
    fn at(column: &[f64], row: usize) -> f64 {
        column[row]
    }
}

impl<'a> Operand<'a> for bool {
    type Column = &'a BooleanArray;

    fn column(rows: &Rows<'a>, index: usize) -> Result<Self::Column> {
        booleans(rows.operand(index)?)
    }

    fn at(column: Self::Column, row: usize) -> bool {
        column.value(row)
    }
}

impl<'a> Operand<'a> for Decimal {
    type Column = &'a BinaryViewArray;

    fn column(rows: &Rows<'a>, index: usize) -> Result<Self::Column> {
        binaries(rows.operand(index)?)
    }

    #[inline(always)]
    fn at(column: Self::Column, row: usize) -> Decimal {
        decimal_at(column, row).unwrap_or_default()
    }
}

impl<'a> Operand<'a> for &'a str {
    type Column = &'a StringViewArray;

    fn column(rows: &Rows<'a>, index: usize) -> Result<Self::Column> {
        rows.texts(index)
    }

    #[inline]
    fn at(column: Self::Column, row: usize) -> &'a str {
        column.value(row)
    }
}

impl<'a> Operand<'a> for &'a [u8] {
    type Column = &'a BinaryViewArray;

    fn column(rows: &Rows<'a>, index: usize) -> Result<Self::Column> {
        binaries(rows.operand(index)?)
    }

    fn at(column: Self::Column, row: usize) -> &'a [u8] {
        column.value(row)
    }
}

/// A value that [`Rows::map`] can give.
pub trait Computed: Default {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, kind: ValueType) -> ArrayRef;
}

impl Computed for i64 {
    fn column(values: Vec<i64>, nulls: Option<NullBuffer>, kind: ValueType) -> ArrayRef {
        match kind {
            ValueType::Date => Arc::new(TimestampMillisecondArray::new(values.into(), nulls)),
            _ => Arc::new(Int64Array::new(values.into(), nulls)),
        }
    }
}

impl Computed for f64 {
    fn column(values: Vec<f64>, nulls: Option<NullBuffer>, _: ValueType) -> ArrayRef {
        Arc::new(Float64Array::new(values.into(), nulls))
    }
}

impl Computed for bool {
    fn column(values: Vec<bool>, nulls: Option<NullBuffer>, _: ValueType) -> ArrayRef {
        Arc::new(BooleanArray::new(values.into(), nulls))
    }
}

impl Computed for Decimal {
    fn column(values: Vec<Decimal>, nulls: Option<NullBuffer>, _: ValueType) -> ArrayRef {
        let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        decimal_array(
            values.into_iter().enumerate().map(|(row, value)| is_valid(row).then_some(value)),
        )
    }
}
