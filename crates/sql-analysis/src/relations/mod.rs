//! Resolves what stands in `FROM`.

mod function;
mod join;
mod pivot;
mod range;
mod table;
mod values;

use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_spark_values::calendar::MICROS_PER_DAY;
use penstock_spark_values::{Column, Comparison, Expr, Type, Value};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast::{self, RelationKind as Kind, SampleSize};

use crate::context::{Context, mistake};
use crate::expressions::{Clause, Resolver};
use crate::query;
use crate::scope::{Attribute, Scope, Visibility};

const ARITY_MISMATCH: &str = "ASSIGNMENT_ARITY_MISMATCH";
/// As a watermark counts it.
const MICROS_PER_MONTH: i64 = 31 * MICROS_PER_DAY;

/// The plan may give more columns than the scope has.
pub struct Relation {
    pub plan: Plan,
    pub scope: Scope,
}

impl Relation {
    /// All columns of `plan`.
    pub fn new(plan: Plan, qualifier: &[String]) -> Self {
        Self { scope: Scope::of(&plan, qualifier), plan }
    }

    /// What a `SELECT` without `FROM` reads.
    pub fn single_row() -> Self {
        Self::new(Plan::single_row(), &[])
    }

    /// `SELECT *`
    pub fn into_visible(self) -> Plan {
        let column = |own: &Attribute| Column::new(own.name.clone(), own.column.data_type.clone());
        self.plan
            .project(self.scope.visible().map(|own| (column(own), own.column.expr())).collect())
    }

    pub fn filtered(self, cx: Context<'_>, condition: &ast::Expr, clause: Clause) -> Result<Self> {
        let mut resolver = Resolver::new(cx, &self.scope, clause);
        let condition = resolver.condition(condition)?;
        let plan = resolver.pending.supply(self.plan, [&condition]).filter(condition);
        Ok(Self { plan, scope: self.scope })
    }

    fn aliased(self, name: &str, columns: &[String]) -> Self {
        let qualifier = Arc::from([name.to_owned()]);
        let mut names = columns.iter();
        let kept =
            self.scope.attributes().iter().filter(|own| own.visibility != Visibility::Qualified);
        let scope = kept.map(|own| {
            let name = own.is_visible().then(|| names.next()).flatten();
            let name = name.map_or_else(|| own.name.clone(), |name| name.as_str().into());
            Attribute { name, qualifier: Arc::clone(&qualifier), ..own.clone() }
        });
        Self { scope: scope.collect(), plan: self.plan }
    }
}

pub fn resolve(cx: Context<'_>, relation: &ast::Relation) -> Result<Relation> {
    let position = &relation.position;
    let resolved = cx.spend(1).and_then(|()| match &relation.kind {
        Kind::Table { name, is_streaming, options, as_of } => {
            table::resolve(cx, name, *is_streaming, options, as_of.as_deref())
        }
        Kind::Function { name, arguments, is_streaming } => {
            function::resolve(cx, name, arguments, *is_streaming)
        }
        Kind::Query(query) => query::resolve(cx, query).map(|plan| Relation::new(plan, &[])),
        Kind::Values(rows) => values::resolve(cx, rows).map(|plan| Relation::new(plan, &[])),
        Kind::Alias { input, name, columns } => {
            let condition = match input.kind {
                Kind::Function { .. } => "NUM_TABLE_VALUE_ALIASES_MISMATCH",
                _ => ARITY_MISMATCH,
            };
            let input = resolve(cx, input)?;
            check_alias_count(input.scope.visible().count(), columns, condition)?;
            Ok(input.aliased(name, columns))
        }
        Kind::Join(join) => join::resolve(cx, join),
        Kind::LateralView(view) => function::lateral_view(cx, resolve(cx, &view.input)?, view),
        Kind::Pivot(pivot) => pivot::pivot(cx, resolve(cx, &pivot.input)?, pivot),
        Kind::Unpivot(unpivot) => pivot::unpivot(cx, resolve(cx, &unpivot.input)?, unpivot),
        Kind::Piped { input, step } => query::pipe_step(cx, resolve(cx, input)?, step),
        Kind::Sample { input, size, seed } => sample(cx, resolve(cx, input)?, size, seed.is_some()),
        Kind::Watermark { input, time, delay } => watermark(cx, resolve(cx, input)?, time, delay),
    });
    resolved.map_err(|error| error.at(position.clone()))
}

/// The columns of `plan` under `names`, if there are any.
pub fn renamed(plan: Plan, names: &[String]) -> Result<Plan> {
    if names.is_empty() {
        return Ok(plan);
    }
    let columns = plan.columns();
    check_alias_count(columns.len(), names, ARITY_MISMATCH)?;
    let pairs = columns.iter().zip(names);
    Ok(plan.project(
        pairs
            .map(|(own, name)| (Column::new(&**name, own.data_type.clone()), own.expr()))
            .collect(),
    ))
}

fn check_alias_count(columns: usize, names: &[String], condition: &str) -> Result<()> {
    if names.is_empty() || names.len() == columns {
        return Ok(());
    }
    let message = format!("there are {columns} columns, but {} names for them", names.len());
    Err(mistake(condition, message))
}

fn sample(
    cx: Context<'_>,
    input: Relation,
    size: &SampleSize,
    is_seeded: bool,
) -> Result<Relation> {
    let Relation { plan, scope } = input;
    let plan = match *size {
        SampleSize::Rows(ref count) => query::limited(cx, plan, Some(count), None)?,
        SampleSize::Fraction(fraction) if fraction >= 1.0 => plan,
        SampleSize::Fraction(fraction) if is_seeded && fraction > 0.0 => {
            return Err(Error::unsupported("TABLESAMPLE with REPEATABLE")
                .hint("for a repeatable sample, filter by a hash: pmod(hash(id), 100) < 10"));
        }
        SampleSize::Fraction(fraction) => {
            let fraction = Expr::literal(Value::Double(fraction), Type::Double);
            plan.filter(cx.call("rand", Vec::new())?.compare(Comparison::Less, fraction))
        }
    };
    Ok(Relation { plan, scope })
}

fn watermark(
    cx: Context<'_>,
    Relation { mut plan, mut scope }: Relation,
    time: &ast::SelectItem,
    delay: &ast::Expr,
) -> Result<Relation> {
    let at_time = |error: Error| error.at(time.expr.position.clone());
    let expr = Resolver::new(cx, &scope, Clause::Plain).expr(&time.expr)?;
    let is_time = |own: &Type| matches!(own, Type::Timestamp | Type::TimestampNtz);
    let is_window = matches!(&expr.data_type, Type::Struct(fields)
        if fields.iter().any(|own| own.name == "end" && is_time(&own.data_type)));
    if expr.data_type != Type::Timestamp && !is_window {
        let message = format!("the event time must be a timestamp, not {}", expr.data_type);
        return Err(at_time(
            mistake("EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE", message)
                .hint("write WATERMARK CAST(... AS TIMESTAMP) AS name"),
        ));
    }
    let known = scope.attributes().iter().find(|own| Some(own.column.id) == expr.as_column());
    let name = match (&time.aliases[..], &time.expr.kind) {
        ([alias], _) => alias,
        ([], ast::ExprKind::Column(parts)) if let Some(last) = parts.last() => last,
        _ => {
            let message = "an event time that is computed needs one name";
            return Err(at_time(
                mistake("REQUIRES_EXPLICIT_NAME_IN_WATERMARK_CLAUSE", message)
                    .hint("write WATERMARK expression AS name"),
            ));
        }
    };
    let time = match known.filter(|_| time.aliases.is_empty()) {
        Some(known) => known.column.clone(),
        None => {
            let column = Column::new(&**name, expr.data_type.clone());
            plan = plan.with_columns(vec![(column.clone(), expr)]);
            let first = Attribute::new(&column, &Arc::default());
            scope = [first].into_iter().chain(scope.attributes().iter().cloned()).collect();
            column
        }
    };
    let plan =
        Plan::Watermark { input: Box::new(plan), time, delay_micros: delay_micros(cx, delay)? };
    Ok(Relation { plan, scope })
}

fn delay_micros(cx: Context<'_>, delay: &ast::Expr) -> Result<i64> {
    let resolved = cx.standalone(delay)?;
    let micros = match (resolved.constant()?, &resolved.data_type) {
        (Some(Value::Integer(micros)), Type::DayTime(..)) => Some(micros.into()),
        (Some(Value::Integer(months)), Type::YearMonth(..)) => {
            Some(i128::from(months) * i128::from(MICROS_PER_MONTH))
        }
        (Some(Value::CalendarInterval { months, days, micros }), _) => Some(
            i128::from(months) * i128::from(MICROS_PER_MONTH)
                + i128::from(days) * i128::from(MICROS_PER_DAY)
                + i128::from(micros),
        ),
        _ => None,
    };
    micros.and_then(|own| i64::try_from(own).ok()).filter(|own| *own >= 0).ok_or_else(|| {
        Error::invalid("a watermark's delay must be an interval that is not negative")
            .at(delay.position.clone())
    })
}
