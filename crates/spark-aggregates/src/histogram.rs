//! histogram_numeric: Ben-Haim and Tom-Tov's streaming histogram.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, StructArray};
use arrow::datatypes::Float64Type;
use penstock_core::Result;
use penstock_masks::JavaRandom;
use penstock_spark_values::{AggregateCall, Arguments, Field, Function, Settings, Type};

use crate::binding::{aggregate, call, integer_within, is_time_or_interval, number_or};
use crate::fold::{Fold, Targets, folded};
use crate::lists::{items, list_or_null, offsets_of, primitive_lists};
use crate::percentile::{from_doubles, to_doubles};

/// What Spark seeds the choice among equally close bins with.
const SEED: i64 = 31183;

pub fn functions() -> Vec<Function> {
    vec![aggregate(&["histogram_numeric"], bind)]
}

fn bind(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(2..=2)?;
    let value = number_or(&arguments, 0, is_time_or_interval)?;
    let most_bins = integer_within(&arguments, 1, 2..=i32::MAX.into())? as usize;
    let fields = [Field::new("x", value.data_type.clone()), Field::new("y", Type::Double)];
    let result = Type::array(Type::structure(fields.clone()));
    let values = vec![to_doubles(value, arguments.settings)?];
    let fold = Histogram { most_bins, fields, settings: arguments.settings.clone() };
    call(format!("histogram_numeric[{most_bins}]"), values, result, folded(fold))
}

struct Histogram {
    most_bins: usize,
    fields: [Field; 2],
    settings: Settings,
}

#[derive(Clone, Copy)]
struct Bin {
    center: f64,
    height: f64,
}

#[derive(Clone, Default)]
struct Bins {
    sorted: Vec<Bin>,
    random: Option<JavaRandom>,
}

impl Bins {
    /// Joins the closest neighbours until no more than `most` are left.
    fn trim(&mut self, most: usize) {
        let (bins, random) = (&mut self.sorted, self.random.get_or_insert(JavaRandom::new(SEED)));
        while bins.len() > most {
            let (mut closest, mut least, mut ties) = (0, bins[1].center - bins[0].center, 1.0);
            for (index, pair) in bins.windows(2).enumerate().skip(1) {
                let gap = pair[1].center - pair[0].center;
                if gap < least {
                    (closest, least, ties) = (index, gap, 1.0);
                } else if gap == least {
                    ties += 1.0;
                    if random.next_double() <= 1.0 / ties {
                        closest = index;
                    }
                }
            }
            let (left, right) = (bins[closest], bins.remove(closest + 1));
            let height = left.height + right.height;
            let center =
                left.center * (left.height / height) + right.center / height * right.height;
            bins[closest] = Bin { center, height };
        }
    }
}

impl Fold for Histogram {
    type State = Bins;

    const HEAP_SIZE: Option<fn(&Bins) -> usize> = Some(|bins| size_of_val(&bins.sorted[..]));

    fn state_types(&self) -> Vec<Type> {
        vec![Type::array(Type::Double); 2]
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let values = arguments[0].as_primitive::<Float64Type>();
        targets.each(values.nulls(), |bins, row| {
            let center = values.value(row);
            let index = bins.sorted.partition_point(|bin| bin.center < center);
            match bins.sorted.get_mut(index) {
                Some(bin) if bin.center == center => bin.height += 1.0,
                _ => bins.sorted.insert(index, Bin { center, height: 1.0 }),
            }
            bins.trim(self.most_bins);
        });
        Ok(())
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        targets.each(None, |bins, row| {
            let [centers, heights] = [0, 1].map(|index| items::<Float64Type>(&states[index], row));
            let others =
                centers.iter().zip(heights).map(|(&center, &height)| Bin { center, height });
            bins.sorted.extend(others);
            bins.sorted.sort_by(|left, right| left.center.total_cmp(&right.center));
            // How the rows fell into batches must not show as bins with the same center.
            bins.sorted.dedup_by(|later, earlier| {
                let is_same = later.center == earlier.center;
                earlier.height += if is_same { later.height } else { 0.0 };
                is_same
            });
            // A saved state has no generator, and the result must not depend on whether it spilled.
            bins.random = None;
            bins.trim(self.most_bins);
        });
        Ok(())
    }

    fn save(&self, states: Vec<Bins>) -> Result<Vec<ArrayRef>> {
        let column = |part: fn(&Bin) -> f64| {
            primitive_lists::<Float64Type>(states.iter().map(|bins| bins.sorted.iter().map(part)))
        };
        Ok(vec![column(|bin| bin.center)?, column(|bin| bin.height)?])
    }

    fn finish(&self, states: Vec<Bins>) -> Result<ArrayRef> {
        let column = |part: fn(&Bin) -> f64| {
            Float64Array::from_iter_values(states.iter().flat_map(|bins| &bins.sorted).map(part))
        };
        let centers =
            from_doubles(column(|bin| bin.center), &self.fields[0].data_type, &self.settings)?;
        let columns = vec![centers, Arc::new(column(|bin| bin.height))];
        let bins =
            StructArray::try_new(self.fields.iter().map(Field::arrow).collect(), columns, None)?;
        list_or_null(
            offsets_of(states.iter().map(|own| own.sorted.len()).collect())?,
            Arc::new(bins),
        )
    }
}
