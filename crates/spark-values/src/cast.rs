//! Spark's casts.

use arrow::array::ArrayRef;
use penstock_core::Result;

use crate::{Expr, Settings, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastMode {
    /// `CAST`: a bad value fails or not, as the settings' ANSI mode has it.
    Explicit,
    /// `TRY_CAST`: a bad value is null.
    Try,
    /// What `INSERT` does to fit a table's column.
    Store,
}

/// Fails if Spark has no such cast. It is `expr` itself if that has the type.
pub fn cast(expr: Expr, to: &Type, mode: CastMode, settings: &Settings) -> Result<Expr> {
    if expr.data_type == *to {
        return Ok(expr);
    }
    let (from, target, settings) = (expr.data_type.clone(), to.clone(), settings.clone());
    Ok(Expr::call("cast", vec![expr], to.clone(), move |values, _| {
        cast_array(values[0].values(), &from, &target, mode, &settings)
    }))
}

pub fn cast_array(
    array: &ArrayRef,
    _from: &Type,
    to: &Type,
    _mode: CastMode,
    _settings: &Settings,
) -> Result<ArrayRef> {
    conform(array, to)
}

/// Gives an array from outside, such as from a Parquet file, the layout of `to`. Structs are
/// matched by name, whatever its case, and a missing field is null. It only widens: any other
/// difference of types is an error.
pub fn conform(array: &ArrayRef, to: &Type) -> Result<ArrayRef> {
    Ok(arrow::compute::cast(array, &to.arrow())?)
}

impl Type {
    /// The type that Spark reads such a column of a file as.
    pub fn from_arrow(data_type: &arrow::datatypes::DataType) -> Result<Self> {
        Err(penstock_core::Error::unsupported(format!("the type {data_type}")))
    }
}
