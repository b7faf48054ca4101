//! The kinds of work that a node can do. Take the first that fits: they get less parallel.
//!
//! | Kind | Use it for |
//! |---|---|
//! | [`Kernel`] | A batch in, rows out. Fuses with its neighbours and runs on all cores |
//! | [`Lookup`] | A kernel that first needs the whole of its side inputs |
//! | [`Stateful`] | A kernel that carries state from row to row, and so sees batches in order |
//! | [`Source`] | Rows from outside, in splits that are read in parallel |
//! | [`Operator`] | Whatever blocks, or walks several inputs |

use std::sync::Arc;

use arrow::compute::SortColumn;

use crate::{Batch, Emitter, NodeContext, Ordered, Output, Result, Shard, ShardSize};

/// An input's batches in row order. None of them is empty.
pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

/// A piece of work that yields rows, and that may run beside the pieces before and after it.
pub type Split = Box<dyn FnOnce(&mut Output<'_>) -> Result<()> + Send>;

/// Splits in row order. How the input is split must not depend on the number of threads.
pub type Splits = Box<dyn Iterator<Item = Result<Split>> + Send>;

/// Which rows a node must see together, and so where a runner may place it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spread {
    /// Any batch can be handled anywhere.
    Any,
    /// For an operator: rows that are equal in these columns must meet, in order. What it gives
    /// may then come in any order, so a later node has to restore one.
    Keyed(Vec<usize>),
    /// For a kernel: it treats each run of neighbours that are equal in these columns by itself.
    Runs(Vec<usize>),
    /// One instance sees all rows, in order.
    Single,
}

pub trait Kernel: Send + Sync {
    /// Handles a batch, which is never empty. Many calls run at once; a kernel that is not
    /// [`Spread::Any`] can do part of its work in row order, under [`Output::turn`].
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()>;

    /// Called once after the last batch, also when there was none, unless the run failed.
    fn finish(&self, _out: &mut Output<'_>) -> Result<()> {
        Ok(())
    }

    fn spread(&self) -> Spread {
        Spread::Any
    }

    /// Whether it may give what stems from one batch along with a later one. Its rows then cannot
    /// rejoin those of another branch, or their order would depend on where batches end.
    fn lags(&self) -> bool {
        false
    }
}

pub trait Stateful: Send {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()>;

    /// Called once after the last batch, also when there was none, unless the run failed.
    fn finish(&mut self, _out: &mut Output<'_>) -> Result<()> {
        Ok(())
    }

    /// As [`Kernel::lags`].
    const LAGS: bool = false;
}

pub trait Lookup: Send {
    /// Reads the side inputs, and returns the kernel for the main one.
    fn build(self: Box<Self>, sides: Vec<Batches>, cx: &NodeContext) -> Result<Box<dyn Kernel>>;
}

pub trait Source: Send {
    /// `inputs` holds the main input, which may name what to read, and then the side inputs.
    /// The iterator is advanced by one thread at a time, so leave the work to its splits.
    fn splits(self: Box<Self>, inputs: Vec<Batches>, cx: &NodeContext) -> Result<Splits>;

    /// Cuts what it reads into shards for a cluster's workers. With fewer than two, one worker
    /// reads all. Only a source that no hop feeds is asked, and on the submitting machine.
    fn shards(&self, _size: ShardSize) -> Result<Vec<Shard>> {
        Ok(Vec::new())
    }

    /// Makes it read only one of its [`shards`](Self::shards).
    fn narrow(&mut self, _shard: Shard) {}
}

pub trait Operator: Send {
    /// Runs on a thread of its own. `inputs` holds the main input, which is empty if nothing feeds
    /// it, and then the side inputs. They can be read in any order, and need not be read to the end.
    fn run(self: Box<Self>, inputs: Vec<Batches>, out: &mut Emitter) -> Result<()>;

    fn spread(&self) -> Spread {
        Spread::Single
    }

    /// If it is a stable sort, by what. Each range of keys can then be sorted elsewhere.
    fn order(&self) -> Option<Arc<dyn RowOrder>> {
        None
    }
}

pub trait RowOrder: Send + Sync {
    /// The columns that are sorted by, the most significant first. There is at least one.
    fn columns(&self) -> Vec<usize>;

    /// For each of the columns, values that Arrow orders as the sort does.
    fn keys(&self, batch: &Batch) -> Result<Vec<SortColumn>>;
}

pub enum Task {
    Kernel(Box<dyn Kernel>),
    Lookup(Box<dyn Lookup>),
    Source(Box<dyn Source>),
    Operator(Box<dyn Operator>),
}

impl Task {
    pub fn kernel(kernel: impl Kernel + 'static) -> Self {
        Self::Kernel(Box::new(kernel))
    }

    /// A [`Spread::Any`] kernel from a function.
    pub fn map(
        apply: impl Fn(Batch, &mut Output<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::kernel(FunctionKernel(apply))
    }

    /// Passes every row on.
    pub fn identity() -> Self {
        Self::map(|batch, out| out.emit(batch))
    }

    pub fn stateful(state: impl Stateful + 'static) -> Self {
        Self::kernel(Ordered::new(state))
    }

    pub fn lookup(lookup: impl Lookup + 'static) -> Self {
        Self::Lookup(Box::new(lookup))
    }

    pub fn source(source: impl Source + 'static) -> Self {
        Self::Source(Box::new(source))
    }

    /// A source of rows that are already in memory. It ignores any input.
    pub fn rows(batches: Vec<Batch>) -> Self {
        Self::source(FixedRows(batches))
    }

    pub fn operator(operator: impl Operator + 'static) -> Self {
        Self::Operator(Box::new(operator))
    }

    pub fn spread(&self) -> Spread {
        match self {
            Self::Kernel(kernel) => kernel.spread(),
            Self::Operator(operator) => operator.spread(),
            Self::Lookup(_) | Self::Source(_) => Spread::Any,
        }
    }
}

/// Splits that each pass on one of `batches`.
pub fn splits_of(batches: impl Iterator<Item = Result<Batch>> + Send + 'static) -> Splits {
    Box::new(batches.map(|batch| {
        batch.map(|batch| Box::new(move |out: &mut Output<'_>| out.emit(batch)) as Split)
    }))
}

/// Takes a node's inputs apart, as in `let [_main, left, right] = inputs(all)?`.
pub fn inputs<const N: usize>(all: Vec<Batches>) -> Result<[Batches; N]> {
    let count = all.len();
    all.try_into().map_err(|_| crate::Error::internal(format!("{count} inputs in place of {N}")))
}

struct FunctionKernel<F>(F);

impl<F: Fn(Batch, &mut Output<'_>) -> Result<()> + Send + Sync> Kernel for FunctionKernel<F> {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        (self.0)(batch, out)
    }
}

impl<S: Stateful> Kernel for Ordered<S> {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        out.turn(self)?.push(batch, out)
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        out.turn(self)?.finish(out)
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }

    fn lags(&self) -> bool {
        S::LAGS
    }
}

struct FixedRows(Vec<Batch>);

impl Source for FixedRows {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        Ok(splits_of(self.0.into_iter().map(Ok)))
    }
}
