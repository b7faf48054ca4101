//! Arrays of evenly spaced integers, dates and timestamps.

use arrow::array::Int64Array;
use arrow::compute::cast;
use penstock_core::{Error, Result};
use penstock_spark_values::calendar::MICROS_PER_DAY;
use penstock_spark_values::{Arguments, Expr, Function, Type, Value, Zone, unify};

use super::lists::{Picked, check_elements};
use crate::scalar;

pub fn functions() -> Vec<Function> {
    vec![scalar(&["sequence"], bind)]
}

fn bind(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(2..=3)?;
    let mut given = arguments.exprs()?;
    let is_interval = |own: &mut Expr| own.data_type.is_interval();
    let interval = if given.len() == 3 { given.pop_if(is_interval) } else { None };
    let (mut all, element) = unify(given, "the arguments of sequence", arguments.settings)?;
    let is_time = element.is_datetime();
    if !(is_time && all.len() == 2 || element.is_integral() && interval.is_none()) {
        let message = "sequence takes integers, or else dates or timestamps and an interval";
        return Err(
            Error::invalid(message).condition("DATATYPE_MISMATCH.SEQUENCE_WRONG_INPUT_TYPES")
        );
    }
    all.extend(interval);
    let zone = if element == Type::TimestampNtz { Zone::UTC } else { arguments.settings.zone };
    Ok(Expr::rowwise("sequence", all, Type::array(element.clone()), move |rows| {
        let mut values = Vec::new();
        let picked = Picked::new(rows.len, &mut |row, picks| {
            let value = |index: usize| rows.arguments[index].value(&rows.types[index], row);
            let (Some(start), Some(stop)) = (value(0).as_integer(), value(1).as_integer()) else {
                return Ok(false);
            };
            let step = match rows.types.get(2) {
                Some(data_type) => Step::of(&value(2), data_type),
                None => Some(Step::unit(if start <= stop { 1 } else { -1 }, is_time)),
            };
            let Some(step) = step else { return Ok(false) };
            step.fill(start, stop, &element, zone, &mut values)?;
            picks.resize(values.len(), (0, 0));
            Ok(true)
        })?;
        picked.shape.arrays(cast(&Int64Array::from(values), &element.arrow())?)
    }))
}

#[derive(Clone, Copy)]
struct Step {
    months: i64,
    days: i64,
    /// Microseconds, or the step between integers.
    units: i64,
}

impl Step {
    fn unit(sign: i64, is_time: bool) -> Self {
        let (days, units) = if is_time { (sign, 0) } else { (0, sign) };
        Self { months: 0, days, units }
    }

    fn of(value: &Value, data_type: &Type) -> Option<Self> {
        let (months, days, units) = match (value, data_type) {
            (&Value::CalendarInterval { months, days, micros }, _) => {
                (months.into(), days.into(), micros)
            }
            (&Value::Integer(months), Type::YearMonth(..)) => (months, 0, 0),
            (&Value::Integer(micros), Type::DayTime(..)) => {
                (0, micros / MICROS_PER_DAY, micros % MICROS_PER_DAY)
            }
            _ => (0, 0, value.as_integer()?),
        };
        Some(Self { months, days, units })
    }

    fn fill(
        self,
        start: i64,
        stop: i64,
        element: &Type,
        zone: Zone,
        out: &mut Vec<i64>,
    ) -> Result<()> {
        let is_date = *element == Type::Date;
        match self {
            Self { months: 0, days: 0, .. } if is_date => {
                Err(Error::bad_value("a sequence of dates needs a step of at least a day"))
            }
            Self { months: 0, days: step, units: 0 } if is_date => evenly(start, stop, step, out),
            Self { months: 0, days: 0, units: step } => evenly(start, stop, step, out),
            _ if !is_date => self.by_calendar(start, stop, zone, out),
            _ => {
                let midnight = |days: i64| zone.start_of_day(days as i32).ok_or_else(overflow);
                let first = out.len();
                self.by_calendar(midnight(start)?, midnight(stop)?, zone, out)?;
                out[first..].iter_mut().for_each(|own| *own = zone.date_of(*own).into());
                Ok(())
            }
        }
    }

    /// Each is counted from the start, so that a short month does not move those after it.
    fn by_calendar(self, start: i64, stop: i64, zone: Zone, out: &mut Vec<i64>) -> Result<()> {
        let shortest = i128::from(self.months * 28 + self.days) * i128::from(MICROS_PER_DAY)
            + i128::from(self.units);
        check_elements(length(start, stop, shortest)?.saturating_add(out.len()))?;
        if shortest == 0 {
            // The ends are equal, and such a step would never lead past them.
            out.push(start);
            return Ok(());
        }
        for count in 0i64.. {
            let times = |part: i64| part.checked_mul(count);
            let moved =
                || zone.add(start, times(self.months)?, times(self.days)?, times(self.units)?);
            match moved().ok_or_else(overflow)? {
                next if next == stop || (next < stop) == (shortest > 0) => out.push(next),
                _ => break,
            }
            check_elements(out.len())?;
        }
        Ok(())
    }
}

fn overflow() -> Error {
    Error::bad_value("a sequence leaves the range of timestamps").condition("DATETIME_OVERFLOW")
}

fn length(start: i64, stop: i64, step: i128) -> Result<usize> {
    match i128::from(stop) - i128::from(start) {
        0 => Ok(1),
        span if span.signum() == step.signum() => {
            Ok((span / step + 1).try_into().unwrap_or(usize::MAX))
        }
        _ => {
            Err(Error::bad_value("the step of a sequence does not lead from its start to its stop"))
        }
    }
}

fn evenly(start: i64, stop: i64, step: i64, out: &mut Vec<i64>) -> Result<()> {
    let length = length(start, stop, step.into())?;
    check_elements(length.saturating_add(out.len()))?;
    out.extend((0..length as i64).map(|count| start.wrapping_add(step.wrapping_mul(count))));
    Ok(())
}
