//! `window`, `session_window` and `window_time`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::datatypes::TimestampMicrosecondType;
use penstock_core::{Error, Result};
use penstock_spark_values::calendar::MICROS_PER_DAY;
use penstock_spark_values::operators::{self, Binary};
use penstock_spark_values::{
    Arguments, Column, Comparison, Expr, ExprKind, Field, Type, Value, parse,
};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast;

use super::{Clause, Inside, Resolver, function_name};
use crate::context::{Context, mistake};
use crate::scope::Scope;

const WINDOW_CALL: &str = "window[";
const WINDOW_TIME_CALL: &str = "window_time";
/// Each is a projection of the plan.
const MOST_OVERLAPPING: i64 = 10_000;

pub struct TimeWindow {
    pub column: Column,
    time: Expr,
    kind: Kind,
}

#[derive(PartialEq)]
enum Kind {
    /// In microseconds.
    Fixed { length: i64, slide: i64, offset: i64 },
    /// With the time at which a row's own session would end.
    Session(Expr),
}

/// For what `window(time, ...)` became, a struct of `start` and `end`, its `time`. A tumbling
/// window is in a [`Plan::Project`], and a sliding one in each projection of a [`Plan::Expand`].
pub fn time_of_window(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Call(call) if call.name.starts_with(WINDOW_CALL) => call.arguments.first(),
        _ => None,
    }
}

/// For `window_time(window)`, its `window`. `window(window, ...)` is a window over that time.
pub fn window_of_time(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Call(call) if &*call.name == WINDOW_TIME_CALL => call.arguments.first(),
        _ => None,
    }
}

pub fn is_time_window(expr: &ast::Expr) -> bool {
    matches!(&expr.kind, ast::ExprKind::Call(call)
        if matches!(function_name(&call.name).as_str(), "window" | "session_window"))
}

impl Resolver<'_> {
    pub(super) fn time_window(&mut self, name: &str, call: &ast::Call) -> Result<Expr> {
        let arguments = self.time_arguments(name, call)?;
        arguments.expect(2..=if name == "window" { 4 } else { 2 })?;
        let time = match &arguments.get(0)?.data_type {
            Type::TimestampNtz => arguments.get(0)?.clone(),
            Type::Struct(_) => window_time(&arguments)?,
            _ => arguments.to(0, &Type::Timestamp)?,
        };
        let kind = match name {
            "window" => fixed(&arguments)?,
            _ => Kind::Session(session_end(self.cx, &time, &arguments)?),
        };
        let time = time.at(&call.name.position);
        match (&self.pending.time_window, self.clause) {
            (Some(known), _) if known.time == time && known.kind == kind => Ok(known.column.expr()),
            (None, Clause::Select | Clause::GroupBy) => {
                let column = Column::new(name, bounds_type(&time.data_type));
                if self.clause == Clause::GroupBy {
                    self.pending.window_key = Scope::new(std::slice::from_ref(&column), &[]);
                }
                Ok(self.pending.time_window.insert(TimeWindow { column, time, kind }).column.expr())
            }
            (None, _) => Err(Error::unsupported(format!("{name} in {}", self.clause.name()))),
            _ => Err(Error::invalid("a SELECT can have only one time window")
                .hint("compute the other in a subquery")),
        }
    }

    pub(super) fn window_time(&mut self, call: &ast::Call) -> Result<Expr> {
        let values = self.exprs(call.arguments.iter().map(|own| &own.value))?;
        let arguments = Arguments::new(WINDOW_TIME_CALL, values, self.cx.settings);
        arguments.expect(1..=1)?;
        window_time(&arguments)
    }

    fn time_arguments<'n>(&mut self, name: &'n str, call: &ast::Call) -> Result<Arguments<'n>>
    where
        Self: 'n,
    {
        if call.arguments.iter().any(|own| own.name.is_some()) {
            return Err(mistake(
                "NAMED_PARAMETERS_NOT_SUPPORTED",
                format!("{name} takes no names"),
            ));
        }
        let values = call.arguments.iter().map(|own| &own.value);
        let values = self.inside(Inside::TimeWindow, |own| own.exprs(values))?;
        Ok(Arguments::new(name, values, self.cx.settings))
    }
}

impl TimeWindow {
    /// What the input must give.
    pub fn reads(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Fixed { .. } => vec![&self.time],
            Kind::Session(end) => vec![&self.time, end],
        }
    }

    /// Adds the window's column to `input`. `keys` are those of the query's `GROUP BY`.
    pub fn over(self, input: Plan, keys: &[Expr]) -> Result<Plan> {
        let Self { column, time, kind } = self;
        let input = input.filter(time.clone().is_null().negated());
        let (length, slide, offset) = match kind {
            Kind::Fixed { length, slide, offset } => (length, slide, offset),
            Kind::Session(end) => {
                let input = input.filter(end.clone().compare(Comparison::Greater, time.clone()));
                if !keys.contains(&column.expr()) {
                    let bounds = vec![("start".to_owned(), time), ("end".to_owned(), end)];
                    return Ok(input.with_columns(vec![(column, operators::structure(bounds))]));
                }
                let others = keys.iter().filter(|key| !key.columns().contains(&column.id));
                let (input, keys) = (Box::new(input), others.cloned().collect());
                return Ok(Plan::Sessions { input, keys, time, end, session: column });
            }
        };
        let window = |earlier: i64| bounds(&time, length, slide, offset, earlier);
        if length == slide {
            return Ok(input.with_columns(vec![(column, window(0))]));
        }
        let passed = input.columns();
        let projection = |own| passed.iter().map(Column::expr).chain([window(own)]).collect();
        let projections = (0..=(length - 1) / slide).map(projection).collect();
        let end = operators::field_at(column.expr(), 1)?;
        let columns = passed.into_iter().chain([column]).collect();
        let plan = Plan::Expand { input: Box::new(input), columns, projections };
        Ok(if length % slide == 0 {
            plan
        } else {
            plan.filter(time.compare(Comparison::Less, end))
        })
    }
}

fn bounds_type(time: &Type) -> Type {
    Type::structure(["start", "end"].map(|name| Field::new(name, time.clone())))
}

/// The last window that holds `time`, or the one that starts so many slides `earlier`.
fn bounds(time: &Expr, length: i64, slide: i64, offset: i64, earlier: i64) -> Expr {
    let name = format!("{WINDOW_CALL}{length},{slide},{offset},{earlier}]");
    let layout = time.data_type.arrow();
    let fields = ["start", "end"].map(|name| Field::new(name, time.data_type.clone()).arrow());
    Expr::call(name, vec![time.clone()], bounds_type(&time.data_type), move |values, _| {
        let times = values[0].values().as_primitive::<TimestampMicrosecondType>();
        let starts = times.unary::<_, TimestampMicrosecondType>(|time| {
            let since_start = time.wrapping_sub(offset).rem_euclid(slide);
            time.wrapping_sub(since_start).wrapping_sub(earlier * slide)
        });
        let ends = starts.unary::<_, TimestampMicrosecondType>(|start| start.wrapping_add(length));
        let parts =
            [starts, ends].map(|own| Arc::new(own.with_data_type(layout.clone())) as ArrayRef);
        let (fields, nulls) = (fields.iter().cloned().collect(), times.nulls().cloned());
        Ok(Arc::new(StructArray::try_new(fields, parts.into(), nulls)?))
    })
}

/// The last moment of the window that is the first argument.
fn window_time(arguments: &Arguments<'_>) -> Result<Expr> {
    let window = arguments.get(0)?;
    let mut times = [Type::Timestamp, Type::TimestampNtz].into_iter();
    let time = times.find(|time| bounds_type(time) == window.data_type);
    let time = time.ok_or_else(|| arguments.mismatch(0, "a time window"))?;
    Ok(Expr::call(WINDOW_TIME_CALL, vec![window.clone()], time, |values, _| {
        let windows = values[0].values().as_struct();
        let ends = windows.column(1).as_primitive::<TimestampMicrosecondType>();
        let lasts = ends.iter().enumerate();
        let lasts = lasts.map(|(row, end)| end.filter(|_| windows.is_valid(row))?.checked_sub(1));
        let lasts = arrow::array::TimestampMicrosecondArray::from_iter(lasts);
        Ok(Arc::new(lasts.with_data_type(ends.data_type().clone())))
    }))
}

fn fixed(arguments: &Arguments<'_>) -> Result<Kind> {
    let length = duration(arguments, 1)?;
    let slide = if arguments.len() > 2 { duration(arguments, 2)? } else { length };
    let offset = if arguments.len() > 3 { duration(arguments, 3)? } else { 0 };
    if length <= 0 || slide <= 0 {
        let message = "a window's duration and slide must be positive";
        return Err(mistake("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", message));
    }
    if slide > length || offset.unsigned_abs() >= slide.unsigned_abs() {
        let message = "a window's slide must not exceed its duration, and must exceed its offset";
        return Err(mistake("DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION", message));
    }
    if length / slide > MOST_OVERLAPPING {
        return Err(Error::limit(format!("a row would be in over {MOST_OVERLAPPING} windows"))
            .hint("choose a longer slide"));
    }
    Ok(Kind::Fixed { length, slide, offset })
}

fn duration(arguments: &Arguments<'_>, index: usize) -> Result<i64> {
    let argument = arguments.get(index)?;
    let micros = match (argument.constant()?, &argument.data_type) {
        (Some(Value::Integer(micros)), Type::Int | Type::Long | Type::DayTime(..)) => Some(micros),
        (Some(Value::String(text)), _) => match parse::calendar_interval(&text)? {
            (0, days, micros) => {
                i64::from(days).checked_mul(MICROS_PER_DAY).and_then(|own| own.checked_add(micros))
            }
            _ => None,
        },
        _ => None,
    };
    micros
        .ok_or_else(|| arguments.mismatch(index, "a constant such as '10 minutes', without months"))
}

fn session_end(cx: Context<'_>, time: &Expr, arguments: &Arguments<'_>) -> Result<Expr> {
    let gap = arguments.get(1)?.clone();
    let gap = match gap.data_type {
        Type::String => cx.cast(gap, &Type::CalendarInterval)?,
        Type::CalendarInterval | Type::DayTime(..) => gap,
        _ => return Err(arguments.mismatch(1, "a gap such as '10 minutes'")),
    };
    operators::binary(Binary::Add, time.clone(), gap, cx.settings)
}
