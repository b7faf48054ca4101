//! A streaming query as one batch, in Spark's append mode.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_spark_values::{Column, ColumnId, Expr, Type};
use penstock_sql_analysis::is_streaming;
use penstock_sql_plan::{Aggregation, JoinKind, Phase, Plan, fresh, passed_on, same};

use crate::event_time::{Mark, Timing, is_behind};
use crate::parts::{refused, union};
use crate::step::{Slot, describe, rescan};
use crate::{Growth, Step, Tally, aggregate};

const OPERATOR: &str = "stream-";
pub(crate) const USE_A_VIEW: &str = "do it in a materialized view that reads a streaming table";

/// In microseconds. There is none until rows have been seen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Watermarks {
    /// Rows that are no later than this are dropped.
    pub late: Option<i64>,
    /// What ends no later than this is given out, and leaves the state.
    pub closed: Option<i64>,
}

impl Step<'_> {
    /// The rows that the streaming query `plan` adds in this batch.
    pub fn stream(&mut self, mut plan: Plan, watermarks: Watermarks) -> Result<Plan> {
        let used = used_columns(&plan);
        let mut stream = Stream { step: self, watermarks, used, slots: 0, done: HashMap::new() };
        stream.rewrite(&mut plan)?;
        let slots = stream.slots;
        let count = |state: &BTreeMap<String, _>| {
            state.keys().filter(|name| name.starts_with(OPERATOR)).count()
        };
        match self.past.state.as_ref().map(count) {
            Some(kept) if kept != slots => Err(self.misfit(
                "STREAMING_STATEFUL_OPERATOR_NOT_MATCH_IN_STATE_METADATA",
                "an aggregate, a join of streams, DISTINCT or LIMIT was added or removed",
            )),
            _ => Ok(plan),
        }
    }
}

pub(crate) struct Stream<'a, 'b> {
    pub step: &'b mut Step<'a>,
    watermarks: Watermarks,
    /// State leaves the other columns out.
    used: BTreeSet<ColumnId>,
    slots: usize,
    /// Each shared plan is held too, so that its address is not used again.
    done: HashMap<*const Plan, (Arc<Plan>, Arc<Plan>, Timing)>,
}

impl<'a> Stream<'a, '_> {
    pub fn rewrite(&mut self, plan: &mut Plan) -> Result<Timing> {
        if !is_streaming(plan) {
            return Ok(Timing::default());
        }
        let (rewritten, timing) = self.node(plan.take())?;
        *plan = rewritten;
        Ok(timing)
    }

    fn node(&mut self, mut plan: Plan) -> Result<(Plan, Timing)> {
        let timing = match plan {
            Plan::Scan(ref scan) => {
                let rows = match self.step.growth(scan) {
                    Growth::Grew(table) => rescan(scan, table),
                    _ => Plan::empty(plan.columns()),
                };
                return Ok((rows, Timing::default()));
            }
            Plan::Filter { ref mut input, ref condition } => {
                // A range of times bounds a join's state wherever it is written.
                if let Plan::Join { left, right, kind: JoinKind::Inner, condition: on } =
                    &mut **input
                    && is_streaming(left)
                    && is_streaming(right)
                    && !condition.is_volatile()
                {
                    *on = Expr::all([on.clone(), condition.clone()]);
                    return self.node(input.take());
                }
                self.rewrite(input)?
            }
            Plan::Generate { ref mut input, .. } => self.rewrite(input)?,
            Plan::Project { ref mut input, ref columns } => {
                self.rewrite(input)?.after(columns.iter().map(|(column, expr)| (column, expr)))
            }
            Plan::Expand { ref mut input, ref columns, ref projections } => {
                let timing = self.rewrite(input)?;
                common(projections.iter().map(|exprs| timing.after(columns.iter().zip(exprs))))
            }
            Plan::Union { ref mut inputs, ref columns } => {
                if !inputs.iter().all(is_streaming) {
                    return refused("a UNION with a table that is not read as STREAM", USE_A_VIEW);
                }
                let mut timings = Vec::new();
                for input in inputs {
                    timings.push(self.rewrite(input)?.renamed(&input.columns(), columns));
                }
                common(timings)
            }
            Plan::Shared { plan: ref mut inner, ref columns } => {
                let timing = self.once(inner)?;
                timing.renamed(&inner.columns(), columns)
            }
            Plan::Watermark { input, time, delay_micros } => {
                return self.watermark(*input, &time, delay_micros);
            }
            Plan::Join { left, right, kind, condition } => {
                return self.join(*left, *right, kind, condition);
            }
            Plan::Aggregate(mut own) => {
                let timing = self.rewrite(&mut own.input)?;
                return self.aggregate(own, &timing);
            }
            Plan::Distinct { input, keys } => return self.distinct(*input, keys),
            Plan::Sessions { input, keys, time, end, session } => {
                return self.sessions(*input, keys, time, end, session);
            }
            Plan::Limit { input, offset: 0, count } => return self.limit(*input, count),
            Plan::Limit { .. } => return refused("OFFSET", USE_A_VIEW),
            Plan::Sort { .. } => return refused("ORDER BY", USE_A_VIEW),
            Plan::Window { .. } => {
                let error = Error::invalid("a function with OVER cannot run on a stream");
                return Err(error
                    .condition("NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING")
                    .hint(USE_A_VIEW));
            }
            Plan::Recursive { .. } | Plan::LastRound { .. } | Plan::Values { .. } => {
                return refused("WITH RECURSIVE", USE_A_VIEW);
            }
        };
        Ok((plan, timing))
    }

    fn once(&mut self, plan: &mut Arc<Plan>) -> Result<Timing> {
        let address = Arc::as_ptr(plan);
        if let Some((_, rewritten, timing)) = self.done.get(&address) {
            *plan = rewritten.clone();
            return Ok(timing.clone());
        }
        let mut own = Plan::clone(plan);
        let timing = self.rewrite(&mut own)?;
        let original = std::mem::replace(plan, Arc::new(own));
        self.done.insert(address, (original, plan.clone(), timing.clone()));
        Ok(timing)
    }

    pub fn slot(&mut self, signature: String) -> Result<Slot<'a>> {
        self.slots += 1;
        self.step.slot(format!("{OPERATOR}{}", self.slots), signature)
    }

    pub fn prune(&self, plan: Plan) -> Plan {
        let mut columns = plan.columns();
        columns.retain(|column| self.used.contains(&column.id));
        plan.select(&columns)
    }

    /// The watermark up to which an operator that reads such rows may let go.
    pub fn closed(&mut self, timing: &Timing) -> Option<i64> {
        self.step.follows_watermark = true;
        self.watermarks.closed.map(|micros| micros.saturating_sub(timing.lag))
    }

    pub fn drop_late(&mut self, rows: Plan, time: Expr, timing: &Timing) -> Result<Plan> {
        let Some(watermark) = self.watermarks.late else { return Ok(rows) };
        let is_late = is_behind(time, Some(watermark.saturating_sub(timing.lag)))?;
        let (rows, count) = (self.prune(rows).share(), self.step.count_where(is_late.clone())?);
        self.step.tally(rows.clone(), vec![(Tally::Late, count)]);
        Ok(rows.filter(is_late.negated()))
    }

    fn watermark(&mut self, mut input: Plan, time: &Column, delay: i64) -> Result<(Plan, Timing)> {
        let mut timing = self.rewrite(&mut input)?;
        timing.marks.insert(time.id, Mark::Time);
        let (rows, latest) = (self.prune(input).share(), self.step.measure("max", time.expr())?);
        self.step.tally(rows.clone(), vec![(Tally::EventTime { delay_micros: delay }, latest)]);
        Ok((rows, timing))
    }

    /// Its input has been rewritten.
    fn aggregate(&mut self, mut own: Aggregation, timing: &Timing) -> Result<(Plan, Timing)> {
        let mut after = timing.after(own.keys.iter().map(|(key, expr)| (key, expr)));
        if let Some(mark) = after.marks.values_mut().find(|mark| **mark == Mark::ClosedSession) {
            *mark = Mark::Window("session".into());
            return Ok((Plan::Aggregate(own), after));
        }
        let marked = own.keys.iter().find(|(key, _)| after.marks.contains_key(&key.id));
        let (key, time) = marked.cloned().ok_or_else(no_watermark)?;
        if own.measures.iter().any(|(_, measure)| measure.is_distinct) {
            return refused("an aggregate with DISTINCT", "use approx_count_distinct");
        }
        let slot = self.slot(aggregate::signature(&own, |key| match timing.mark_of(key) {
            Some(Mark::Window(label)) => Some(label),
            _ => None,
        }))?;
        *own.input = self.drop_late(own.input.take(), time, timing)?;
        let aggregate::Partial { states, results } = aggregate::merge(own, &slot);
        let is_closed = is_behind(key.expr(), self.closed(timing))?;
        self.step.replace_state(&slot, states.clone().filter(is_closed.clone().negated()));
        Ok((states.filter(is_closed).project(results), after))
    }

    fn distinct(&mut self, mut input: Plan, keys: Vec<Column>) -> Result<(Plan, Timing)> {
        let timing = self.rewrite(&mut input)?;
        let columns = input.columns();
        if columns.len() == keys.len() && keys.iter().any(|key| timing.marks.contains_key(&key.id))
        {
            // As in Spark, a row waits until the watermark has passed it.
            let (input, keys, measures) = (Box::new(input), passed_on(&columns), Vec::new());
            let (reads, gives) = (Phase::Values, Phase::Values);
            return self.aggregate(Aggregation { input, keys, measures, reads, gives }, &timing);
        }
        let slot = self.slot(format!("DISTINCT of ({})", describe(&keys)))?;
        let seen = fresh(&keys);
        let firsts = Plan::Distinct { input: Box::new(input), keys: keys.clone() };
        let new = firsts.join(slot.recall(&seen), JoinKind::Anti, same(&keys, &seen)).share();
        self.step.add_state(&slot, new.clone().select(&keys));
        Ok((new, timing))
    }

    /// An open session keeps its rows, as a later row can join it to the next.
    fn sessions(
        &mut self,
        mut input: Plan,
        keys: Vec<Expr>,
        time: Expr,
        end: Expr,
        session: Column,
    ) -> Result<(Plan, Timing)> {
        let mut timing = self.rewrite(&mut input)?;
        timing.source_of(&time).ok_or_else(no_watermark)?;
        let input = self.prune(input);
        let columns = input.columns();
        let slot = self.slot(format!("sessions of ({})", describe(&columns)))?;
        let input = union(slot.recall(&columns), self.drop_late(input, end.clone(), &timing)?);
        let is_closed = is_behind(session.expr(), self.closed(&timing))?;
        timing.marks.insert(session.id, Mark::ClosedSession);
        let rows = Plan::Sessions { input: Box::new(input), keys, time, end, session }.share();
        let open = rows.clone().filter(is_closed.clone().negated());
        self.step.replace_state(&slot, open.select(&columns));
        Ok((rows.filter(is_closed), timing))
    }

    fn limit(&mut self, mut input: Plan, count: Option<u64>) -> Result<(Plan, Timing)> {
        let timing = self.rewrite(&mut input)?;
        let slot = self.slot("LIMIT".into())?;
        let count = count.map(|count| count.saturating_sub(slot.kept.map_or(0, |kept| kept.rows)));
        let rows = Plan::Limit { input: Box::new(input), offset: 0, count }.share();
        let passed = (Column::new("passed", Type::Boolean), Expr::boolean(true));
        self.step.add_state(&slot, rows.clone().project(vec![passed]));
        Ok((rows, timing))
    }
}

fn no_watermark() -> Error {
    Error::invalid("an aggregate over a stream must group by an event time that has a watermark")
        .condition("STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION")
        .hint(format!(
            "write STREAM t WATERMARK ts DELAY OF INTERVAL 1 MINUTE and GROUP BY window(ts, ...), \
             or {USE_A_VIEW}"
        ))
}

/// What holds for each of several branches that meet.
fn common(timings: impl IntoIterator<Item = Timing>) -> Timing {
    let both = |mut all: Timing, next: Timing| {
        all.marks.retain(|id, _| next.marks.contains_key(id));
        Timing { lag: all.lag.max(next.lag), ..all }
    };
    timings.into_iter().reduce(both).unwrap_or_default()
}

fn used_columns(root: &Plan) -> BTreeSet<ColumnId> {
    let mut columns = root.columns();
    let mut used = BTreeSet::new();
    root.walk(&mut |node| {
        used.extend(node.exprs().into_iter().flat_map(Expr::columns));
        match node {
            Plan::Union { .. } | Plan::Shared { .. } | Plan::Distinct { .. } => {
                columns.extend(node.inputs().into_iter().flat_map(Plan::columns));
            }
            Plan::Watermark { time, .. } => columns.push(time.clone()),
            _ => {}
        }
    });
    used.into_iter().chain(columns.iter().map(|column| column.id)).collect()
}
