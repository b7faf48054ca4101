//! Aggregates that keep one state for each group.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use penstock_core::Result;
use penstock_spark_values::{Accumulator, Aggregate, Type};

pub trait Fold: Send + Sync + Sized + 'static {
    type State: Clone + Default + Send;

    /// For a state that grows: the bytes that it holds beyond itself.
    const HEAP_SIZE: Option<fn(&Self::State) -> usize> = None;

    fn state_types(&self) -> Vec<Type>;

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()>;

    /// Merged into an empty state, a saved state must be exactly what it was.
    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()>;

    fn save(&self, states: Vec<Self::State>) -> Result<Vec<ArrayRef>>;

    fn finish(&self, states: Vec<Self::State>) -> Result<ArrayRef>;
}

/// Says which state each row goes into.
pub struct Targets<'a, F: Fold> {
    states: &'a mut Vec<F::State>,
    heap_size: &'a mut usize,
    route: Route<'a>,
}

enum Route<'a> {
    Groups(&'a [usize]),
    /// Each row gets a state of its own, which starts as that of the row before it.
    Running(&'a [Range<usize>]),
}

impl<F: Fold> Targets<'_, F> {
    /// Calls `step` with each row that is not null, and its state.
    #[inline]
    pub fn each(self, nulls: Option<&NullBuffer>, mut step: impl FnMut(&mut F::State, usize)) {
        let Self { states, heap_size, route } = self;
        let mut step = |state: &mut F::State, row: usize| match F::HEAP_SIZE {
            None => step(state, row),
            Some(size_of) => {
                *heap_size -= size_of(state);
                step(state, row);
                *heap_size += size_of(state);
            }
        };
        match (route, nulls.filter(|nulls| nulls.null_count() > 0)) {
            (Route::Groups(groups), None) => {
                groups.iter().enumerate().for_each(|(row, &group)| step(&mut states[group], row));
            }
            (Route::Groups(groups), Some(nulls)) => {
                nulls.valid_indices().for_each(|row| step(&mut states[groups[row]], row));
            }
            (Route::Running(partitions), nulls) => {
                for partition in partitions {
                    let mut state = F::State::default();
                    for row in partition.clone() {
                        if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
                            step(&mut state, row);
                        }
                        states.push(state.clone());
                    }
                }
            }
        }
    }

    /// As [`each`](Self::each), and stops at the first error.
    pub fn try_each(
        self,
        nulls: Option<&NullBuffer>,
        mut step: impl FnMut(&mut F::State, usize) -> Result<()>,
    ) -> Result<()> {
        let mut outcome = Ok(());
        self.each(nulls, |state, row| {
            if outcome.is_ok() {
                outcome = step(state, row);
            }
        });
        outcome
    }
}

/// Null where any of `columns` is.
pub fn nulls_of(columns: &[ArrayRef]) -> Option<NullBuffer> {
    let add = |all: Option<NullBuffer>, next: &ArrayRef| {
        NullBuffer::union(all.as_ref(), next.logical_nulls().as_ref())
    };
    columns.iter().fold(None, add)
}

pub struct Folded<F>(Arc<F>);

pub fn folded<F: Fold>(fold: F) -> Folded<F> {
    Folded(Arc::new(fold))
}

impl<F: Fold> Aggregate for Folded<F> {
    fn state_types(&self) -> Vec<Type> {
        self.0.state_types()
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(States { fold: self.0.clone(), states: Vec::new(), heap_size: 0 })
    }
}

struct States<F: Fold> {
    fold: Arc<F>,
    states: Vec<F::State>,
    heap_size: usize,
}

impl<F: Fold> States<F> {
    fn routed<'a>(&'a mut self, route: Route<'a>, count: usize) -> (&'a F, Targets<'a, F>) {
        self.states.resize_with(count, Default::default);
        (&self.fold, Targets { states: &mut self.states, heap_size: &mut self.heap_size, route })
    }
}

impl<F: Fold> Accumulator for States<F> {
    fn update(&mut self, arguments: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        let (fold, targets) = self.routed(Route::Groups(groups), count);
        fold.update(arguments, targets)
    }

    fn update_running(
        &mut self,
        arguments: &[ArrayRef],
        partitions: &[Range<usize>],
    ) -> Result<bool> {
        if F::HEAP_SIZE.is_some() {
            return Ok(false);
        }
        let (fold, targets) = self.routed(Route::Running(partitions), 0);
        fold.update(arguments, targets).map(|()| true)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        let (fold, targets) = self.routed(Route::Groups(groups), count);
        fold.merge(states, targets)
    }

    fn state(mut self: Box<Self>, count: usize) -> Result<Vec<ArrayRef>> {
        self.states.resize_with(count, Default::default);
        self.fold.save(self.states)
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<ArrayRef> {
        self.states.resize_with(count, Default::default);
        self.fold.finish(self.states)
    }

    fn size(&self) -> usize {
        self.states.capacity() * size_of::<F::State>() + self.heap_size
    }
}
