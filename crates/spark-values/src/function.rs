//! What a function is to the analyser and to the operators that run it.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use penstock_core::Result;

use crate::{Arguments, Expr, Type};

pub struct Function {
    /// In lower case.
    pub names: &'static [&'static str],
    pub binder: Binder,
}

/// Scalar functions, each with its names.
pub type ScalarTable = &'static [(&'static [&'static str], fn(Arguments<'_>) -> Result<Expr>)];

impl Function {
    pub fn scalars(tables: &[ScalarTable]) -> Vec<Self> {
        let all = tables.iter().copied().flatten();
        all.map(|&(names, bind)| Self { names, binder: Binder::Scalar(bind) }).collect()
    }
}

/// Checks and coerces a call's arguments, and picks its kernel.
#[derive(Clone, Copy)]
pub enum Binder {
    Scalar(fn(Arguments<'_>) -> Result<Expr>),
    /// It may be used over a window too.
    Aggregate(fn(Arguments<'_>) -> Result<AggregateCall>),
    Window(fn(Arguments<'_>) -> Result<WindowCall>),
    /// Gives an array of structs: each element is a row, and its fields are the columns. With the
    /// flag, a null or empty array gives one row of nulls.
    Generator(fn(Arguments<'_>) -> Result<Expr>, bool),
}

#[derive(Default)]
pub struct Registry(HashMap<&'static str, Binder>);

impl Registry {
    pub fn new(functions: impl IntoIterator<Item = Function>) -> Self {
        let named = |own: Function| own.names.iter().map(move |&name| (name, own.binder));
        Self(functions.into_iter().flat_map(named).collect())
    }

    /// `name` is in lower case.
    pub fn get(&self, name: &str) -> Option<Binder> {
        self.0.get(name).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.0.keys().copied()
    }
}

/// An aggregate or window function that is bound to its arguments.
pub struct Bound<F: ?Sized> {
    /// As [`crate::Call::name`], it identifies what is computed.
    pub name: Arc<str>,
    pub arguments: Vec<Expr>,
    pub data_type: Type,
    pub function: Arc<F>,
}

pub type AggregateCall = Bound<dyn Aggregate>;
pub type WindowCall = Bound<dyn WindowFunction>;

impl<F: ?Sized> Clone for Bound<F> {
    fn clone(&self) -> Self {
        let (name, arguments) = (self.name.clone(), self.arguments.clone());
        Self { name, arguments, data_type: self.data_type.clone(), function: self.function.clone() }
    }
}

impl<F: ?Sized> PartialEq for Bound<F> {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.arguments, &self.data_type)
            == (&other.name, &other.arguments, &other.data_type)
    }
}

impl<F: ?Sized> fmt::Debug for Bound<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(&self.name).field(&self.arguments).finish()
    }
}

pub trait Aggregate: Send + Sync {
    /// The columns of a partial result. Checkpoints store them, so once released they are fixed.
    fn state_types(&self) -> Vec<Type>;

    fn accumulator(&self) -> Box<dyn Accumulator>;
}

/// One aggregate for many groups, which are numbered from 0. Each call says how many there are by
/// now, and `groups` holds each row's. Rows and partial results arrive in row order.
pub trait Accumulator: Send {
    fn update(&mut self, arguments: &[ArrayRef], groups: &[usize], count: usize) -> Result<()>;

    /// Makes each row a group that holds its partition's rows up to itself, if that can be done in
    /// linear time. It is called on an empty accumulator, and returns whether it did so.
    fn update_running(
        &mut self,
        _arguments: &[ArrayRef],
        _partitions: &[Range<usize>],
    ) -> Result<bool> {
        Ok(false)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()>;

    fn state(self: Box<Self>, count: usize) -> Result<Vec<ArrayRef>>;

    fn finish(self: Box<Self>, count: usize) -> Result<ArrayRef>;

    /// In bytes, and quick to tell.
    fn size(&self) -> usize;
}

/// Whole partitions, sorted. Ranges are of rows.
pub struct Frames<'a> {
    pub partitions: &'a [Range<usize>],
    /// For each row, those that are equal to it in the window's order.
    pub peers: &'a [Range<usize>],
    /// For each row, its frame.
    pub frames: &'a [Range<usize>],
}

pub trait WindowFunction: Send + Sync {
    fn evaluate(&self, arguments: &[ArrayRef], frames: &Frames<'_>) -> Result<ArrayRef>;
}
