//! Aggregates that give one of their rows: min, max, first, last, min_by and max_by.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, PrimitiveArray, new_null_array};
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float64Type, Int32Type, Int64Type,
    TimestampMicrosecondType,
};
use arrow::row::{RowConverter, Rows, SortField};
use penstock_core::Result;
use penstock_spark_values::{
    Accumulator, Aggregate, AggregateCall, Arguments, Expr, Function, Type, comparable,
};

use crate::binding::{aggregate, call, constant_flag, orderable};
use crate::collect::best_rows;
use crate::fold::{Fold, Targets, folded};

pub fn functions() -> Vec<Function> {
    vec![
        aggregate(&["min"], |arguments| extreme(&arguments, Ordering::Less)),
        aggregate(&["max"], |arguments| extreme(&arguments, Ordering::Greater)),
        aggregate(&["min_by"], |arguments| extreme_by(&arguments, Ordering::Less)),
        aggregate(&["max_by"], |arguments| extreme_by(&arguments, Ordering::Greater)),
        aggregate(&["first", "first_value", "any_value"], |all| by_place(&all, Rule::First)),
        aggregate(&["last", "last_value"], |arguments| by_place(&arguments, Rule::Last)),
    ]
}

fn extreme(arguments: &Arguments<'_>, wanted: Ordering) -> Result<AggregateCall> {
    fn typed<T: ArrowPrimitiveType>(
        name: &str,
        value: Expr,
        wanted: Ordering,
    ) -> Result<AggregateCall> {
        let data_type = value.data_type.clone();
        let fold = Extreme::<T> { wanted, data_type: data_type.clone(), layout: PhantomData };
        call(name, vec![value], data_type, folded(fold))
    }
    arguments.expect(1..=1)?;
    let (name, value) = (arguments.name, orderable(arguments, arguments.get(0)?)?);
    match value.data_type {
        Type::Int => typed::<Int32Type>(name, value, wanted),
        Type::Long => typed::<Int64Type>(name, value, wanted),
        Type::Double => typed::<Float64Type>(name, value, wanted),
        Type::Decimal(..) => typed::<Decimal128Type>(name, value, wanted),
        Type::Date => typed::<Date32Type>(name, value, wanted),
        Type::Timestamp | Type::TimestampNtz => {
            typed::<TimestampMicrosecondType>(name, value, wanted)
        }
        _ => pick(name, vec![value], Rule::Beyond(wanted)),
    }
}

fn extreme_by(arguments: &Arguments<'_>, wanted: Ordering) -> Result<AggregateCall> {
    arguments.expect(2..=3)?;
    let pair = vec![arguments.get(0)?.clone(), orderable(arguments, arguments.get(1)?)?];
    match arguments.len() {
        2 => pick(arguments.name, pair, Rule::AtOrBeyond(wanted)),
        _ => best_rows(arguments, pair, wanted.is_gt()),
    }
}

fn by_place(arguments: &Arguments<'_>, rule: Rule) -> Result<AggregateCall> {
    arguments.expect(1..=2)?;
    let ignores_nulls = match arguments.len() {
        2 => constant_flag(arguments, 1)? || arguments.ignore_nulls == Some(true),
        _ => arguments.ignore_nulls.unwrap_or(false),
    };
    let always = (!ignores_nulls).then(|| Expr::boolean(true));
    let columns = [arguments.get(0)?.clone()].into_iter().chain(always).collect();
    pick(if matches!(rule, Rule::First) { "first" } else { "last" }, columns, rule)
}

struct Extreme<T> {
    wanted: Ordering,
    data_type: Type,
    layout: PhantomData<fn() -> T>,
}

/// A NaN is equal to itself, and greater than all else.
#[inline]
pub fn compare<N: PartialOrd>(left: &N, right: &N) -> Ordering {
    let is_nan = |value: &N| value.partial_cmp(value).is_none();
    left.partial_cmp(right).unwrap_or_else(|| is_nan(left).cmp(&is_nan(right)))
}

impl<T: ArrowPrimitiveType> Fold for Extreme<T> {
    type State = Option<T::Native>;

    fn state_types(&self) -> Vec<Type> {
        vec![self.data_type.clone()]
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let values: &[T::Native] = arguments[0].as_primitive::<T>().values();
        targets.each(arguments[0].nulls(), |best, row| {
            if best.is_none_or(|best| compare(&values[row], &best) == self.wanted) {
                *best = Some(values[row]);
            }
        });
        Ok(())
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        self.update(states, targets)
    }

    fn save(&self, states: Vec<Self::State>) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.finish(states)?])
    }

    fn finish(&self, states: Vec<Self::State>) -> Result<ArrayRef> {
        Ok(Arc::new(PrimitiveArray::<T>::from_iter(states).with_data_type(self.data_type.arrow())))
    }
}

/// When a row replaces the one that its group has.
#[derive(Clone, Copy)]
enum Rule {
    First,
    Last,
    Beyond(Ordering),
    AtOrBeyond(Ordering),
}

/// Keeps a row of any types. The first column is the result. The last is what rows are compared
/// by, and a row in which it is null is skipped. The state is that row.
#[derive(Clone)]
struct Pick {
    rule: Rule,
    types: Vec<Type>,
    converter: Arc<RowConverter>,
    /// Absent if rows are not compared, or compare as they are.
    key_converter: Option<Arc<RowConverter>>,
}

fn pick(name: &str, columns: Vec<Expr>, rule: Rule) -> Result<AggregateCall> {
    let types = Vec::from_iter(columns.iter().map(|own| own.data_type.clone()));
    let converter = |types: &[Type]| {
        let fields = types.iter().map(|own| SortField::new(own.arrow()));
        RowConverter::new(fields.collect()).map(Arc::new)
    };
    let needs_keys = match rule {
        Rule::First | Rule::Last => false,
        _ => types.len() > 1 || types[0].contains(&Type::is_floating),
    };
    let key_converter = needs_keys.then(|| converter(&types[types.len() - 1..])).transpose()?;
    let result = types[0].clone();
    call(name, columns, result, Pick { rule, converter: converter(&types)?, key_converter, types })
}

impl Aggregate for Pick {
    fn state_types(&self) -> Vec<Type> {
        self.types.clone()
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(Picked {
            pick: self.clone(),
            rows: self.converter.empty_rows(0, 0),
            keys: self.key_converter.as_ref().map(|converter| converter.empty_rows(0, 0)),
            chosen: Vec::new(),
        })
    }
}

struct Picked {
    pick: Pick,
    /// The rows that groups have chosen, and those that have arrived since the last sweep.
    rows: Rows,
    keys: Option<Rows>,
    /// For each group, an index into `rows`.
    chosen: Vec<Option<usize>>,
}

impl Picked {
    /// Adds the rows, and yields for each its index, unless it is to be skipped.
    fn append(&mut self, columns: &[ArrayRef]) -> Result<impl Fn(usize) -> Option<usize> + use<>> {
        let (first, gate) = (self.rows.num_rows(), &columns[columns.len() - 1]);
        self.pick.converter.append(&mut self.rows, columns)?;
        if let (Some(converter), Some(keys)) = (&self.pick.key_converter, &mut self.keys) {
            converter.append(keys, &[comparable(gate)?])?;
        }
        let nulls = gate.logical_nulls();
        Ok(move |row| nulls.as_ref().is_none_or(|own| own.is_valid(row)).then_some(first + row))
    }

    fn better(&self, held: Option<usize>, offered: Option<usize>) -> Option<usize> {
        let (Some(old), Some(new)) = (held, offered) else { return held.or(offered) };
        let keys = self.keys.as_ref().unwrap_or(&self.rows);
        let replaces = match self.pick.rule {
            Rule::First => false,
            Rule::Last => true,
            Rule::Beyond(wanted) => keys.row(new).cmp(&keys.row(old)) == wanted,
            Rule::AtOrBeyond(wanted) => keys.row(old).cmp(&keys.row(new)) != wanted,
        };
        if replaces { offered } else { held }
    }

    fn sweep(&mut self) {
        let live = |converter: &RowConverter, all: &Rows| {
            let mut kept = converter.empty_rows(self.chosen.len(), 0);
            self.chosen.iter().flatten().for_each(|&index| kept.push(all.row(index)));
            kept
        };
        let keys = self.pick.key_converter.as_deref().zip(self.keys.as_ref());
        self.keys = keys.map(|(converter, keys)| live(converter, keys));
        self.rows = live(&self.pick.converter, &self.rows);
        self.chosen.iter_mut().flatten().enumerate().for_each(|(index, own)| *own = index);
    }
}

impl Accumulator for Picked {
    fn update(&mut self, arguments: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        const SPARE_ROWS: usize = 256;
        if self.rows.num_rows() > 2 * count + SPARE_ROWS {
            self.sweep();
        }
        self.chosen.resize(count, None);
        let offered = self.append(arguments)?;
        for (row, &group) in groups.iter().enumerate() {
            self.chosen[group] = self.better(self.chosen[group], offered(row));
        }
        Ok(())
    }

    fn update_running(
        &mut self,
        arguments: &[ArrayRef],
        partitions: &[Range<usize>],
    ) -> Result<bool> {
        let offered = self.append(arguments)?;
        for partition in partitions {
            let mut best = None;
            for row in partition.clone() {
                best = self.better(best, offered(row));
                self.chosen.push(best);
            }
        }
        Ok(true)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.update(states, groups, count)
    }

    fn state(mut self: Box<Self>, count: usize) -> Result<Vec<ArrayRef>> {
        let nulls =
            Vec::from_iter(self.pick.types.iter().map(|own| new_null_array(&own.arrow(), 1)));
        let null_row = self.rows.num_rows();
        self.pick.converter.append(&mut self.rows, &nulls)?;
        self.chosen.resize(count, None);
        let rows = self.chosen.iter().map(|index| self.rows.row(index.unwrap_or(null_row)));
        Ok(self.pick.converter.convert_rows(rows)?)
    }

    fn finish(self: Box<Self>, count: usize) -> Result<ArrayRef> {
        Ok(self.state(count)?.swap_remove(0))
    }

    fn size(&self) -> usize {
        self.rows.size() + self.keys.as_ref().map_or(0, Rows::size) + size_of_val(&self.chosen[..])
    }
}
