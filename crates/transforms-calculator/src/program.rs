//! A function, compiled for the types of its operands.

use arrow::array::ArrayRef;
use penstock_core::{Error, Result};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{Field, ValueType};

use crate::calculator::Calculation;
use crate::rows::Rows;

/// How a function wants an operand.
#[derive(Clone, Copy)]
pub enum Read {
    /// Converted with the operand's own mask.
    As(ValueType),
    /// As Java's own text of the value, whatever its mask.
    JavaText,
    Unchanged,
}

pub const TEXT: Read = Read::As(ValueType::String);
pub const INTEGER: Read = Read::As(ValueType::Integer);
pub const DATE: Read = Read::As(ValueType::Date);

pub type Compute = Box<dyn Fn(&mut Rows) -> Result<ArrayRef> + Send + Sync>;

pub struct Program {
    /// For A, B and C, as far as the function has them.
    pub reads: Vec<Read>,
    pub result: ValueType,
    /// Whether it must run even if nothing reads the result.
    pub can_fail: bool,
    pub compute: Compute,
}

impl Program {
    pub fn new(
        reads: &[Read],
        result: ValueType,
        compute: impl Fn(&mut Rows) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Self { reads: reads.to_vec(), result, can_fail: false, compute: Box::new(compute) }
    }

    pub fn fallible(self) -> Self {
        Self { can_fail: true, ..self }
    }
}

/// What a function is compiled for.
pub struct Call<'a> {
    pub cx: &'a PlanContext<'a>,
    pub calculation: &'a Calculation,
    pub a: &'a Field,
    pub b: &'a Field,
    /// Of no type if the calculation names none.
    pub c: &'a Field,
    pub target: &'a Field,
    pub fails_without_file: bool,
}

impl Call<'_> {
    pub fn needs_number(&self) -> Error {
        let (target, Field { name, kind, .. }) = (&self.target.name, self.a);
        let message = format!(
            "cannot calculate {target:?}: its function needs a number as A, \
             but {name:?} is a {kind}"
        );
        Error::on_first_row(message)
            .hint("change the field's type first, or choose a function for that type")
    }
}
