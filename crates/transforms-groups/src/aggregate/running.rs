//! Aggregates that give each row the result of its group so far.

use std::collections::VecDeque;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::nullif;
use penstock_core::{Batch, Error, Result};
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::{Decimal, ValueType, numbers};

use super::sum::{Addend, Digits, Total};
use super::{Function, Request};

/// Takes values, and which of them begin a group.
type Advance = Box<dyn FnMut(&ArrayRef, &BooleanBuffer) -> Result<ArrayRef> + Send>;

pub struct Running {
    subject: Column,
    advance: Advance,
}

impl Running {
    /// Gives none for a function that has one result for its whole group.
    pub fn compile(cx: &PlanContext, request: &Request) -> Result<Option<Self>> {
        if !matches!(request.function, Function::CumSum | Function::CumAvg | Function::MovingAvg) {
            return Ok(None);
        }
        let subject = cx.main().column(request.subject)?;
        let kind = match subject.field().kind {
            kind if kind.is_numeric() && request.function != Function::MovingAvg => kind,
            _ => ValueType::Number,
        };
        let advance = match (request.function, kind) {
            (Function::CumSum, ValueType::Integer) => cumulative(|of: &Total<i64>| Ok(of.sum())),
            (Function::CumSum, ValueType::Number) => cumulative(|of: &Total<f64>| Ok(of.sum())),
            (Function::CumSum, _) => cumulative(|of: &Total<Decimal>| Ok(of.sum())),
            (Function::CumAvg, ValueType::Integer) => {
                cumulative(|of: &Total<i64>| Ok(of.sum().map(|sum| sum as f64 / of.count() as f64)))
            }
            (Function::CumAvg, ValueType::Number) => cumulative(average::<f64>),
            (Function::CumAvg, _) => cumulative(average::<Decimal>),
            _ => moving_average(window_width(cx, request)?),
        };
        Ok(Some(Self { subject: subject.as_type(cx.rules(), kind)?, advance }))
    }

    /// A row that is `ignored`, or whose value is null, repeats the result before it.
    pub fn advance(
        &mut self,
        batch: &Batch,
        starts: &BooleanBuffer,
        ignored: Option<&BooleanArray>,
    ) -> Result<ArrayRef> {
        let mut batch = batch.clone();
        if let Some(ignored) = ignored {
            batch.replace(self.subject.index(), nullif(self.subject.stored(&batch), ignored)?);
        }
        (self.advance)(&self.subject.values(&batch)?, starts)
    }
}

fn average<T: Addend>(total: &Total<T>) -> Result<Option<T>> {
    total.average(Digits::OfOperands)
}

fn cumulative<T: Addend, R: Addend>(result: fn(&Total<T>) -> Result<Option<R>>) -> Advance {
    let mut total = Total::default();
    Box::new(move |values, starts| {
        let results = T::read(values)?.zip(starts).map(|(value, starts_group)| {
            if starts_group {
                total = Total::default();
            }
            value.map_or(Ok(()), |value| total.add(value))?;
            result(&total)
        });
        Ok(R::array(results.collect::<Result<_>>()?))
    })
}

/// Null until the group has had `width` values.
fn moving_average(width: usize) -> Advance {
    let mut window = VecDeque::new();
    Box::new(move |values, starts| {
        let results = numbers(values)?.iter().zip(starts).map(|(value, starts_group)| {
            if starts_group {
                window.clear();
            }
            window.extend(value);
            if window.len() > width {
                window.pop_front();
            }
            (window.len() == width).then(|| window.iter().sum::<f64>() / width as f64)
        });
        Ok(f64::array(results.collect()))
    })
}

fn window_width(cx: &PlanContext, request: &Request) -> Result<usize> {
    let text = cx.resolve(request.argument);
    text.trim().parse().ok().filter(|&width| width > 0).ok_or_else(|| {
        Error::on_first_row(format!("the window of {:?} is {text:?}", request.name))
            .hint("give the number of values to average, 1 or more")
    })
}
