//! Aggregates that keep their rows: collect_list, listagg, and min_by and max_by with a count.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryViewArray, UInt32Array, new_empty_array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{self, LexicographicalComparator, SortColumn, SortOptions};
use arrow::datatypes::DataType;
use penstock_core::{BATCH_ROWS, Batch, Result};
use penstock_spark_values::{
    Accumulator, Aggregate, AggregateCall, Arguments, Expr, Function, Type, Value, comparable,
};

use crate::binding::{aggregate, call, integer_within, orderable};
use crate::lists::{flatten, list, list_or_null, offsets_of, order_by_group, ranges, without};

pub fn functions() -> Vec<Function> {
    vec![
        aggregate(&["collect_list", "array_agg"], collect_list),
        aggregate(&["listagg", "string_agg"], listagg),
    ]
}

fn collect_list(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(1..=1)?;
    let columns = arguments.exprs()?;
    let gate = arguments.ignore_nulls.unwrap_or(true).then_some(0);
    let name = if gate.is_some() { "collect_list" } else { "collect_list[nulls]" };
    let result = Type::array(columns[0].data_type.clone());
    let collect = Collect::new(&columns, gate, |offsets, values| list(offsets, values, None));
    call(name, columns, result, collect)
}

fn listagg(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(1..=2)?;
    let result = match arguments.get(0)?.data_type {
        Type::Binary => Type::Binary,
        _ => Type::String,
    };
    let separator = match arguments.len() {
        1 => Vec::new(),
        _ => match arguments.constant(1, &result)? {
            Value::String(text) => text.into_bytes(),
            Value::Binary(bytes) => bytes,
            _ => Vec::new(),
        },
    };
    let (mut columns, mut order) = (vec![arguments.to(0, &result)?], Vec::new());
    for &(ref key, descending, nulls_first) in &arguments.within_group {
        columns.push(orderable(&arguments, key)?);
        order.push(SortOptions { descending, nulls_first });
    }
    let name = format!("listagg[{separator:?}, {order:?}]");
    let join = move |offsets: OffsetBuffer<i32>, values: ArrayRef| {
        let parts = compute::cast(&values, &DataType::BinaryView)?;
        let parts = Vec::from_iter(parts.as_binary_view().iter().flatten());
        let joined =
            ranges(&offsets).map(|own| (!own.is_empty()).then(|| parts[own].join(&*separator)));
        Ok(compute::cast(&BinaryViewArray::from_iter(joined), values.data_type())?)
    };
    let collect = Collect { order, ..Collect::new(&columns, Some(0), join) };
    call(name, columns, result, collect)
}

/// The values with the least or greatest keys. `pair` is the value and the key.
pub fn best_rows(
    arguments: &Arguments<'_>,
    pair: Vec<Expr>,
    descending: bool,
) -> Result<AggregateCall> {
    let limit = integer_within(arguments, 2, 1..=100_000)? as usize;
    let order = vec![SortOptions { descending, nulls_first: true }];
    let collect = Collect { order, limit, ..Collect::new(&pair, Some(1), list_or_null) };
    let result = Type::array(pair[0].data_type.clone());
    call(format!("{}[{limit}]", arguments.name), pair, result, collect)
}

type Finish = dyn Fn(OffsetBuffer<i32>, ArrayRef) -> Result<ArrayRef> + Send + Sync;

/// Its state is a list for each column.
#[derive(Clone)]
struct Collect {
    types: Vec<Type>,
    /// Rows are skipped in which this column is null.
    gate: Option<usize>,
    /// How the columns after the first order a group's rows.
    order: Vec<SortOptions>,
    /// How many rows a group keeps.
    limit: usize,
    /// Gets the first column.
    finish: Arc<Finish>,
}

impl Collect {
    fn new(
        columns: &[Expr],
        gate: Option<usize>,
        finish: impl Fn(OffsetBuffer<i32>, ArrayRef) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        let types = columns.iter().map(|own| own.data_type.clone()).collect();
        Self { types, gate, order: Vec::new(), limit: usize::MAX, finish: Arc::new(finish) }
    }
}

impl Aggregate for Collect {
    fn state_types(&self) -> Vec<Type> {
        self.types.iter().cloned().map(Type::array).collect()
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        let none = self.types.iter().map(|own| new_empty_array(&own.arrow())).collect();
        let chunks = vec![Batch::new(none, 0)];
        Box::new(Collected { collect: self.clone(), chunks, groups: Vec::new(), chunks_size: 0 })
    }
}

struct Collected {
    collect: Collect,
    chunks: Vec<Batch>,
    groups: Vec<usize>,
    chunks_size: usize,
}

impl Collected {
    fn keep(&mut self, rows: &Batch, groups: &[usize]) -> Result<()> {
        // A copy, as a slice would pin the whole.
        let rows = rows.take(&UInt32Array::from_iter_values(0..rows.len() as u32))?.compact();
        self.chunks_size += rows.memory_size();
        self.chunks.push(rows);
        self.groups.extend(groups);
        Ok(())
    }

    fn add(&mut self, rows: &Batch, groups: &[usize], count: usize) -> Result<()> {
        self.keep(rows, groups)?;
        if self.groups.len().saturating_sub(BATCH_ROWS) / 2
            > self.collect.limit.saturating_mul(count)
        {
            let (offsets, rows) = self.drain(count)?;
            let lengths = ranges(&offsets).map(|own| own.len()).enumerate();
            let groups = lengths.flat_map(|(group, length)| std::iter::repeat_n(group, length));
            self.keep(&rows, &Vec::from_iter(groups))?;
        }
        Ok(())
    }

    /// Takes out the rows that count, group by group and in their order.
    fn drain(&mut self, count: usize) -> Result<(OffsetBuffer<i32>, Batch)> {
        let (order, offsets) = order_by_group(&std::mem::take(&mut self.groups), count)?;
        let rows = Batch::concat(&std::mem::take(&mut self.chunks))?;
        self.chunks_size = 0;
        if self.collect.order.is_empty() {
            return Ok((offsets, rows.take(&order)?));
        }
        let key = |(column, &options): (&ArrayRef, &SortOptions)| {
            Ok(SortColumn { values: comparable(column)?, options: Some(options) })
        };
        let keys = rows.columns()[1..].iter().zip(&self.collect.order).map(key);
        let comparator = LexicographicalComparator::try_new(&keys.collect::<Result<Vec<_>>>()?)?;
        let (mut kept, mut lengths) = (Vec::new(), Vec::new());
        for range in ranges(&offsets) {
            let mut own = order.values()[range].to_vec();
            own.sort_by(|&left, &right| comparator.compare(left as usize, right as usize));
            own.truncate(self.collect.limit);
            lengths.push(own.len());
            kept.extend(own);
        }
        Ok((offsets_of(lengths)?, rows.take(&kept.into())?))
    }
}

impl Accumulator for Collected {
    fn update(&mut self, arguments: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        let nulls = self.collect.gate.and_then(|gate| arguments[gate].logical_nulls());
        let (rows, groups) = without(Batch::new(arguments.to_vec(), groups.len()), groups, nulls)?;
        self.add(&rows, &groups, count)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        let (rows, groups) = flatten(states, groups);
        self.add(&rows, &groups, count)
    }

    fn state(mut self: Box<Self>, count: usize) -> Result<Vec<ArrayRef>> {
        let (offsets, rows) = self.drain(count)?;
        rows.columns().iter().map(|column| list(offsets.clone(), column.clone(), None)).collect()
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<ArrayRef> {
        let (offsets, rows) = self.drain(count)?;
        (self.collect.finish)(offsets, rows.column(0).clone())
    }

    fn size(&self) -> usize {
        self.chunks_size + size_of_val(&self.groups[..])
    }
}
