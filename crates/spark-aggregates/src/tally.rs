//! Aggregates over each group's distinct rows: DISTINCT, sets and the schema of variants.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, StringViewArray, UInt32Array};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::Int64Type;
use penstock_core::{Batch, Error, Result};
use penstock_spark_values::{
    Accumulator, Aggregate, AggregateCall, Arguments, Function, Type, comparable, variant,
};

use crate::Interner;
use crate::binding::{aggregate, call};
use crate::fold::nulls_of;
use crate::lists::{flatten, list, order_by_group, ranges, without};

pub fn functions() -> Vec<Function> {
    vec![
        aggregate(&["collect_set", "collect_union"], collect_set),
        aggregate(&["schema_of_variant_agg"], schema_of_variants),
    ]
}

fn schema_of_variants(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(1..=1)?;
    if arguments.get(0)?.data_type != Type::Variant {
        return Err(arguments.mismatch(0, "a variant"));
    }
    let tally = Tally::new(vec![Type::Variant], |all| {
        let values = all.rows.column(0).as_binary_view();
        let types =
            all.groups().map(|rows| variant::merged_type(rows.map(|row| values.value(row))));
        Ok(Arc::new(StringViewArray::from_iter_values(types.map(|own| variant::describe(&own)))))
    });
    call(arguments.name, arguments.exprs()?, Type::String, tally)
}

fn collect_set(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(1..=1)?;
    let (input, element) = match (arguments.name, &arguments.get(0)?.data_type) {
        ("collect_set", own) => (Input::Rows, own.clone()),
        (_, Type::Array(element)) => (Input::Elements, (**element).clone()),
        _ => return Err(arguments.mismatch(0, "an array")),
    };
    if element.contains(&|own| matches!(own, Type::Map(..))) {
        return Err(Error::invalid(format!("{} cannot collect maps", arguments.name))
            .condition("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE"));
    }
    let keeps_nulls = arguments.ignore_nulls == Some(false);
    let finish = |all: Tallies| list(all.offsets, all.rows.column(0).clone(), None);
    let tally = Tally { input, keeps_nulls, ..Tally::new(vec![element.clone()], finish) };
    let name = format!("{}{}", arguments.name, if keeps_nulls { "[nulls]" } else { "" });
    call(name, arguments.exprs()?, Type::array(element), tally)
}

/// `function` of the distinct values of arguments of these types.
pub fn over_distinct(function: Arc<dyn Aggregate>, types: Vec<Type>) -> Arc<dyn Aggregate> {
    let finish = move |all: Tallies| {
        let repeat = |(group, rows): (usize, Range<usize>)| rows.map(move |_| group);
        let groups = Vec::from_iter(all.groups().enumerate().flat_map(repeat));
        let (mut accumulator, count) = (function.accumulator(), all.offsets.len() - 1);
        accumulator.update(all.rows.columns(), &groups, count)?;
        accumulator.finish(count)
    };
    Arc::new(Tally { keeps_nulls: true, ..Tally::new(types, finish) })
}

/// The distinct rows, group by group and in the order in which they first came.
pub struct Tallies {
    pub offsets: OffsetBuffer<i32>,
    pub rows: Batch,
    pub counts: Vec<i64>,
}

impl Tallies {
    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        ranges(&self.offsets)
    }
}

#[derive(Clone, Copy)]
pub enum Input {
    /// An argument after those that are tallied says how many times its row counts.
    Rows,
    /// The elements of the only argument.
    Elements,
}

/// Its state is a list for each column, and one of the counts.
#[derive(Clone)]
pub struct Tally {
    pub types: Vec<Type>,
    pub input: Input,
    pub keeps_nulls: bool,
    pub finish: Arc<dyn Fn(Tallies) -> Result<ArrayRef> + Send + Sync>,
}

impl Tally {
    pub fn new(
        types: Vec<Type>,
        finish: impl Fn(Tallies) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Self { types, input: Input::Rows, keeps_nulls: false, finish: Arc::new(finish) }
    }
}

impl Aggregate for Tally {
    fn state_types(&self) -> Vec<Type> {
        self.types.iter().cloned().chain([Type::Long]).map(Type::array).collect()
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        let types = self.types.iter().cloned().chain([Type::Long]).collect();
        Box::new(Tallied { tally: self.clone(), seen: Interner::new(types), counts: Vec::new() })
    }
}

struct Tallied {
    tally: Tally,
    /// Each key is a row, followed by its group.
    seen: Interner,
    counts: Vec<i64>,
}

impl Tallied {
    /// A column after those that are tallied holds the weights.
    fn add(&mut self, rows: &Batch, groups: &[usize]) -> Result<()> {
        let (values, weights) = rows.columns().split_at(self.tally.types.len());
        let weights = weights.first().map(|own| own.as_primitive::<Int64Type>().values());
        if let Some(negative) = weights.into_iter().flatten().find(|&&weight| weight < 0) {
            return Err(Error::bad_value(format!("the frequency {negative} is negative"))
                .condition("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION"));
        }
        let mut keys = values.iter().map(comparable).collect::<Result<Vec<_>>>()?;
        keys.push(Arc::new(Int64Array::from_iter_values(groups.iter().map(|&own| own as i64))));
        let numbers = self.seen.intern(&keys, groups.len())?;
        self.counts.resize(self.seen.count(), 0);
        for (row, number) in numbers.into_iter().enumerate() {
            let weight = weights.map_or(1, |weights| weights[row]);
            self.counts[number] = self.counts[number].saturating_add(weight);
        }
        Ok(())
    }

    fn into_tallies(self, count: usize) -> Result<Tallies> {
        let keys = self.seen.into_keys()?;
        let (values, groups) = keys.split_at(self.tally.types.len());
        let groups = groups[0].as_primitive::<Int64Type>().values();
        let groups = Vec::from_iter(groups.iter().map(|&group| group as usize));
        let (order, offsets) = order_by_group(&groups, count)?;
        let counts = order.values().iter().map(|&row| self.counts[row as usize]).collect();
        Ok(Tallies {
            offsets,
            rows: Batch::new(values.to_vec(), groups.len()).take(&order)?,
            counts,
        })
    }
}

impl Accumulator for Tallied {
    fn update(&mut self, arguments: &[ArrayRef], groups: &[usize], _count: usize) -> Result<()> {
        let rows = Batch::new(arguments.to_vec(), groups.len());
        let (rows, groups) = match self.tally.input {
            Input::Rows => (rows, groups.to_vec()),
            Input::Elements => {
                // Taking them drops whatever elements lie under a null.
                let all = UInt32Array::from_iter_values(0..rows.len() as u32);
                flatten(rows.take(&all)?.columns(), groups)
            }
        };
        let nulls = nulls_of(rows.columns()).filter(|_| !self.tally.keeps_nulls);
        let (rows, groups) = without(rows, &groups, nulls)?;
        self.add(&rows, &groups)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: &[usize], _count: usize) -> Result<()> {
        let (rows, groups) = flatten(states, groups);
        self.add(&rows, &groups)
    }

    fn state(self: Box<Self>, count: usize) -> Result<Vec<ArrayRef>> {
        let Tallies { offsets, rows, counts } = self.into_tallies(count)?;
        let rows = rows.append([Arc::new(Int64Array::from(counts)) as ArrayRef]);
        rows.columns().iter().map(|column| list(offsets.clone(), column.clone(), None)).collect()
    }

    fn finish(self: Box<Self>, count: usize) -> Result<ArrayRef> {
        let finish = self.tally.finish.clone();
        finish(self.into_tallies(count)?)
    }

    fn size(&self) -> usize {
        self.seen.size() + size_of_val(&self.counts[..])
    }
}
