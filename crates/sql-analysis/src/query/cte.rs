//! `WITH`

use std::cell::RefCell;
use std::collections::HashMap;

use penstock_core::{Error, Result};
use penstock_spark_values::{Column, ColumnId, common_type};
use penstock_sql_plan::{JoinKind, Plan, fresh};
use penstock_sql_syntax::ast::{self, Body, SetOperator};

use super::set_operation::{self, check_width, retyped};
use super::sharing::for_readers;
use crate::context::{Chain, Context, links, mistake};
use crate::copy::renewed;
use crate::reads::{reads, reads_of_body, reads_with_ctes};
use crate::relations::renamed;
use crate::scope::is_same_name;

const MOST_CTES: usize = 1000;
const DEFAULT_ROUNDS: u32 = 100;
/// Spark stops at a million, which large hierarchies pass.
const DEFAULT_ROWS: u64 = 100_000_000;

/// By the name in lower case.
#[derive(Default)]
pub struct Ctes(HashMap<String, Cte>);

struct Cte {
    plan: RefCell<Option<Plan>>,
    /// Its only read takes the plan, and others copy it.
    is_read_once: bool,
}

impl Ctes {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    fn define(&mut self, name: &str, plan: Plan, is_read_once: bool) {
        self.0.insert(name.to_lowercase(), Cte { plan: RefCell::new(Some(plan)), is_read_once });
    }

    fn around<T>(&self, cx: Context<'_>, work: impl FnOnce(Context<'_>) -> T) -> T {
        work(Context { ctes: Some(&Chain { innermost: self, rest: cx.ctes }), ..cx })
    }
}

/// The plan of the CTE called `name`, with columns of its own.
pub fn read_cte(cx: Context<'_>, name: &str) -> Result<Option<Plan>> {
    let key = name.to_lowercase();
    let Some(cte) = links(cx.ctes).find_map(|ctes| ctes.0.get(&key)) else { return Ok(None) };
    let plan = match cte.is_read_once {
        true => cte.plan.take(),
        false => cte.plan.borrow().as_ref().map(|plan| renewed(cx, plan)).transpose()?,
    };
    plan.map(Some).ok_or_else(|| Error::internal(format!("the CTE {name} is read again")))
}

/// Does `work` where the CTEs of `query` are known.
pub fn with_ctes(
    cx: Context<'_>,
    query: &ast::Query,
    work: &dyn Fn(Context<'_>) -> Result<Plan>,
) -> Result<Plan> {
    if query.ctes.is_empty() {
        return work(cx);
    }
    if query.ctes.len() > MOST_CTES {
        return Err(Error::limit(format!("a WITH may have at most {MOST_CTES} CTEs")));
    }
    let mut counts: HashMap<String, usize> = HashMap::new();
    for read in reads_with_ctes(query) {
        *counts.entry(read.last().to_lowercase()).or_default() += 1;
    }
    let mut ctes = Ctes::default();
    for cte in &query.ctes {
        let (name, key) = (cte.name.last(), cte.name.last().to_lowercase());
        let own_reads = reads(&cte.query).into_iter().filter(|own| is_read_of(own, name));
        let own_reads = if query.is_recursive { own_reads.count() } else { 0 };
        let plan = ctes.around(cx, |cx| match own_reads {
            _ if ctes.0.contains_key(&key) => {
                Err(mistake("DUPLICATED_CTE_NAMES", format!("two CTEs are called {name}")))
            }
            0 => renamed(super::resolve(cx, &cte.query)?, &cte.columns),
            _ => with_ctes(cx, &cte.query, &|cx| recursive(cx, cte)),
        });
        let plan = plan.map_err(|error| error.at(cte.name.position.clone()))?;
        let is_read_once = counts.get(&key).is_none_or(|count| *count <= own_reads + 1);
        ctes.define(name, if is_read_once { plan } else { for_readers(plan) }, is_read_once);
    }
    ctes.around(cx, work)
}

fn recursive(cx: Context<'_>, cte: &ast::Cte) -> Result<Plan> {
    let (name, query) = (cte.name.last(), &cte.query);
    let (anchors, step) = anchors_and_step(name, &query.body)?;
    if anchors.iter().flat_map(reads_of_body).any(|own| is_read_of(own, name)) {
        return Err(without_start(name));
    }
    let anchors = anchors.iter().map(|anchor| super::body(cx, anchor, &[]));
    let anchor = match <[Plan; 1]>::try_from(anchors.collect::<Result<Vec<_>>>()?) {
        Ok([only]) => only,
        Err(several) => set_operation::resolve(cx, SetOperator::Union, true, several)?,
    };
    let anchor = renamed(anchor, &cte.columns)?;
    let columns = fresh(&anchor.columns());
    let of = columns.first().ok_or_else(|| Error::invalid("a recursive CTE needs a column"))?.id;
    let mut itself = Ctes::default();
    let last_round = Plan::LastRound { of, columns: fresh(&columns) };
    itself.define(name, last_round, false);
    let step = itself.around(cx, |cx| super::body(cx, step, &[]))?;
    check_place(&step, of)?;
    let step = fitted(cx, step, &columns)?;
    // A negative setting lifts its limit.
    let setting = |name: &str| cx.settings.get(name).and_then(|own| own.parse::<i64>().ok());
    let most_rows = setting("spark.sql.cteRecursionRowLimit")
        .map_or(DEFAULT_ROWS, |own| u64::try_from(own).unwrap_or(u64::MAX));
    let limit = setting("spark.sql.cteRecursionLevelLimit")
        .map(|own| u32::try_from(own).unwrap_or(u32::MAX));
    let most_rounds = cte.most_rounds.or(limit).unwrap_or(DEFAULT_ROUNDS);
    let plan = Plan::Recursive {
        anchor: Box::new(anchor),
        step: Box::new(step),
        columns,
        most_rounds,
        most_rows,
    };
    let plan = super::select::sorted(cx, plan, &query.body, &query.order_by)?;
    super::limited(cx, plan, query.limit.as_ref(), query.offset.as_ref())
}

fn anchors_and_step<'b>(name: &str, body: &'b Body) -> Result<(&'b [Body], &'b Body)> {
    match body {
        Body::Query(query) if super::is_bare(query) => anchors_and_step(name, &query.body),
        Body::SetOperation { operator: SetOperator::Union, is_all: false, .. } => Err(mistake(
            "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE",
            format!("the recursive CTE {name} needs UNION ALL, not UNION"),
        )),
        Body::SetOperation { operator: SetOperator::Union, inputs, .. }
            if let [anchors @ .., step] = &inputs[..] =>
        {
            Ok((anchors, step))
        }
        _ => Err(without_start(name)),
    }
}

fn without_start(name: &str) -> Error {
    mistake("INVALID_RECURSIVE_CTE", format!("{name} reads itself without a start"))
        .hint("write it as: first rows UNION ALL next rows")
}

fn is_read_of(read: &ast::Name, cte: &str) -> bool {
    matches!(&read.parts[..], [only] if is_same_name(only, cte))
}

/// Casts the columns of `step` to the types of the anchor, which must be at least as wide.
fn fitted(cx: Context<'_>, step: Plan, columns: &[Column]) -> Result<Plan> {
    let own = step.columns();
    check_width(columns.len(), own.len())?;
    let mut casts = Vec::new();
    for (own, Column { name, data_type, .. }) in own.into_iter().zip(columns) {
        if common_type(data_type, &own.data_type, cx.settings).as_ref() != Some(data_type) {
            let message = format!("{name} starts as {data_type}, but goes on as {}", own.data_type);
            return Err(mistake("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", message)
                .hint("cast both sides of UNION ALL to one type"));
        }
        let cast = cx.cast(own.expr(), data_type)?;
        casts.push((own, cast));
    }
    Ok(retyped(step, casts))
}

/// A round sees only the rows of the one before, so nothing may depend on having seen all.
fn check_place(step: &Plan, recursion: ColumnId) -> Result<()> {
    let recurs = |plan: &Plan| {
        plan.contains(|own| matches!(own, Plan::LastRound { of, .. } if *of == recursion))
    };
    let is_misplaced = |node: &Plan| match node {
        Plan::Aggregate(own) => recurs(&own.input),
        Plan::Join { right, kind: JoinKind::Left | JoinKind::Semi | JoinKind::Anti, .. } => {
            recurs(right)
        }
        Plan::Join { left, kind: JoinKind::Right, .. } => recurs(left),
        Plan::Join { kind: JoinKind::Full, .. } => recurs(node),
        _ => false,
    };
    match step.contains(is_misplaced) {
        true => Err(mistake(
            "INVALID_RECURSIVE_REFERENCE.PLACE",
            "a CTE cannot read itself in an aggregate, or on the optional side of a join",
        )),
        false => Ok(()),
    }
}
