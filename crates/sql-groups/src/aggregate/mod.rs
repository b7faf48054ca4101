//! GROUP BY and DISTINCT.
//!
//! A kernel reduces each batch to partial results, an operator merges those in row order, and
//! another puts the groups in the order of their first rows. What a batch is reduced to depends on
//! that batch alone, so no result depends on the threads, the memory or the runner.

mod merge;
mod partial;
mod reorder;
mod table;

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::ArrayRef;
use penstock_core::{Batch, Error, Result, Task};
use penstock_sorting::SortKeys;
use penstock_spark_aggregates::Interner;
use penstock_spark_values::{Aggregate, Column, Expr, Type};
use penstock_sql_plan::{Aggregation, Measure, Phase, Plan};

use crate::batches::Layout;
use crate::measure::{function_of_states, function_of_values};

/// Groups come in the order of their first rows.
pub fn aggregate(aggregation: &Aggregation, input: &[Column]) -> Result<Vec<Task>> {
    let keys = Vec::from_iter(aggregation.keys.iter().map(|(_, key)| key.clone()));
    let measures = Vec::from_iter(aggregation.measures.iter().map(|(_, own)| own.clone()));
    let (reads, gives) = (aggregation.reads, aggregation.gives);
    match shared_distinct_arguments(&measures) {
        Some(arguments) if (reads, gives) == (Phase::Values, Phase::Values) => {
            after_distinct(&keys, arguments, &measures, input)
        }
        _ if is_sorted_on_the_way(&aggregation.input) => {
            Grouping::new(input, keys, measures, reads, gives).regardless_of_batches().tasks(None)
        }
        _ => Grouping::new(input, keys, measures, reads, gives).tasks(None),
    }
}

pub fn distinct(keys: &[Column], input: &[Column]) -> Result<Vec<Task>> {
    let is_key = |column: &Column| keys.iter().any(|key| key.id == column.id);
    let others = Vec::from_iter((0..input.len()).filter(|&index| !is_key(&input[index])));
    let grouped = Vec::from_iter(keys.iter().chain(others.iter().map(|&index| &input[index])));
    let place = |column: &Column| grouped.iter().position(|own| own.id == column.id);
    let output = input.iter().map(place).collect::<Option<_>>();
    let output = output.ok_or_else(|| Error::internal("DISTINCT lost a column"))?;
    let grouping = Grouping::of_keys(input, keys.iter().map(Column::expr).collect());
    Grouping { carried: others, is_total: false, ..grouping }.tasks(Some(output))
}

/// Where a sort cuts its batches depends on the memory and the runner.
fn is_sorted_on_the_way(plan: &Plan) -> bool {
    let (mut open, mut seen) = (vec![plan], HashSet::new());
    while let Some(plan) = open.pop() {
        match plan {
            Plan::Aggregate(_)
            | Plan::Distinct { .. }
            | Plan::Sort { .. }
            | Plan::Window { .. }
            | Plan::Sessions { .. } => return true,
            _ if seen.insert(std::ptr::from_ref(plan)) => open.extend(plan.inputs()),
            _ => {}
        }
    }
    false
}

fn shared_distinct_arguments(measures: &[Measure]) -> Option<&[Expr]> {
    let arguments = &measures.first()?.call.arguments;
    let shares =
        |own: &Measure| own.is_distinct && own.filter.is_none() && own.call.arguments == *arguments;
    (!arguments.is_empty() && measures.iter().all(shares)).then_some(arguments)
}

/// Removes duplicates first. Unlike a set for each group, that can spill and use all cores even if
/// there is only one group.
fn after_distinct(
    keys: &[Expr],
    arguments: &[Expr],
    measures: &[Measure],
    input: &[Column],
) -> Result<Vec<Task>> {
    let all = [keys, arguments].concat();
    let columns = Vec::from_iter(all.iter().map(|own| Column::new("", own.data_type.clone())));
    let mut keys = Vec::from_iter(columns.iter().map(Column::expr));
    let arguments = keys.split_off(all.len() - arguments.len());
    let plain = |measure: &Measure| {
        let mut measure = Measure { is_distinct: false, ..measure.clone() };
        measure.call.arguments = arguments.clone();
        measure
    };
    let measures = measures.iter().map(plain).collect();
    let mut tasks = Grouping::of_keys(input, all).tasks(None)?;
    let grouping = Grouping::new(&columns, keys, measures, Phase::Values, Phase::Values);
    tasks.extend(grouping.regardless_of_batches().tasks(None)?);
    Ok(tasks)
}

/// A batch of partial results holds the keys, each measure's state columns, and then what a group
/// keeps of its first row: the carried columns, the row's number, and the hash of the keys.
/// A batch of groups holds the keys, the measures, the carried columns and the row's number.
struct Grouping {
    input: Layout,
    keys: Vec<Expr>,
    measures: Vec<Measure>,
    functions: Vec<Arc<dyn Aggregate>>,
    /// How many state columns each function has.
    widths: Vec<usize>,
    /// Columns of the input.
    carried: Vec<usize>,
    /// It has no keys, and gives a row even for no input.
    is_total: bool,
    /// Whether rows of one batch may be combined before they are merged with the others.
    may_reduce: bool,
    reads: Phase,
    gives: Phase,
}

impl Grouping {
    fn new(
        input: &[Column],
        keys: Vec<Expr>,
        measures: Vec<Measure>,
        reads: Phase,
        gives: Phase,
    ) -> Self {
        let function = if reads == Phase::States { function_of_states } else { function_of_values };
        let functions = Vec::from_iter(measures.iter().map(function));
        let widths = functions.iter().map(|own| own.state_types().len()).collect();
        let (input, carried, is_total) = (Layout::of(input), Vec::new(), keys.is_empty());
        Self {
            input,
            keys,
            measures,
            functions,
            widths,
            carried,
            is_total,
            may_reduce: true,
            reads,
            gives,
        }
    }

    fn of_keys(input: &[Column], keys: Vec<Expr>) -> Self {
        Self::new(input, keys, Vec::new(), Phase::Values, Phase::Values)
    }

    /// `output` picks among the keys, measures and carried columns.
    fn tasks(self, output: Option<Vec<usize>>) -> Result<Vec<Task>> {
        let width = self.keys.len() + self.measures.len() + self.carried.len();
        let output = output.unwrap_or_else(|| (0..width).collect());
        let last = match self.keys.is_empty() {
            true => Task::map(move |batch, out| out.emit(batch.project(&output))),
            false => Task::operator(reorder::Reorder { by: SortKeys::integers([width])?, output }),
        };
        let grouping = Arc::new(self);
        let merge = Task::operator(merge::Merge(grouping.clone()));
        let reduce = Task::map(move |batch, out| {
            let numbers = out.ordinals(batch.len())?;
            out.emit(partial::reduce(&grouping, &batch, numbers)?)
        });
        Ok(vec![reduce, merge, last])
    }

    fn interner(&self) -> Interner {
        Interner::new(self.keys.iter().map(|key| key.data_type.clone()).collect())
    }

    /// For an input whose batches may be cut anywhere. Floats are then merged row by row, so that
    /// their rounding does not show where.
    fn regardless_of_batches(self) -> Self {
        let mut states = self.functions.iter().flat_map(|own| own.state_types());
        let may_reduce = !states.any(|own| own.contains(&Type::is_floating));
        Self { may_reduce, ..self }
    }

    /// The keys, the states, and what is kept of the first row.
    fn split<'a>(&self, partials: &'a Batch) -> [&'a [ArrayRef]; 3] {
        let (keys, rest) = partials.columns().split_at(self.keys.len());
        let (states, kept) = rest.split_at(self.widths.iter().sum());
        [keys, states, kept]
    }
}

/// For each group from `known` on, its first row.
fn first_rows(groups: &[usize], known: usize, count: usize) -> Vec<u32> {
    let mut firsts = vec![0; count - known];
    if !firsts.is_empty() {
        let new = groups.iter().enumerate().rev().filter(|(_, group)| **group >= known);
        new.for_each(|(row, group)| firsts[group - known] = row as u32);
    }
    firsts
}

const PARTITION_BITS: u32 = 4;
const PARTITIONS: usize = 1 << PARTITION_BITS;

/// Each depth looks at other bits, so that the keys of one partition spread out again.
fn partition_of(hash: u64, depth: u32) -> usize {
    hash.rotate_left(PARTITION_BITS * (depth + 1)) as usize % PARTITIONS
}
