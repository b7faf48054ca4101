//! Joins of a stream with a table, or with another stream.

use std::collections::BTreeSet;

use penstock_core::Result;
use penstock_spark_values::{Column, ColumnId, Comparison, Expr, ExprKind, Type};
use penstock_sql_analysis::is_streaming;
use penstock_sql_plan::{JoinKind, Plan, passed_on};

use crate::event_time::{Mark, Timing, at_time, is_behind, only_time, shift};
use crate::parts::{holds, refused, union};
use crate::step::{Slot, describe};
use crate::stream::{Stream, USE_A_VIEW};
use crate::view::reads_outer_columns;

/// One input of a join of streams.
struct Side<'a> {
    columns: Vec<Column>,
    new: Plan,
    slot: Slot<'a>,
    /// Whether no row of a later batch can match a row, as the watermark has passed.
    has_expired: Option<Expr>,
    /// Whether a row passes the conditions that read this side alone.
    can_match: Expr,
}

impl Side<'_> {
    fn old(&self) -> Plan {
        self.slot.recall(&self.columns)
    }

    fn all(&self) -> Plan {
        union(self.old(), self.new.clone())
    }

    fn is_done(&self) -> Expr {
        Expr::any(self.has_expired.iter().cloned().chain([self.can_match.clone().negated()]))
    }
}

/// Whether rows that the left side, or else the right one, gains only add rows to the join.
pub(crate) fn grows_with(kind: &JoinKind, is_left: bool) -> bool {
    match kind {
        JoinKind::Inner => true,
        JoinKind::Full => false,
        JoinKind::Right => !is_left,
        _ => is_left,
    }
}

impl<'a> Stream<'a, '_> {
    pub(crate) fn join(
        &mut self,
        mut left: Plan,
        mut right: Plan,
        kind: JoinKind,
        condition: Expr,
    ) -> Result<(Plan, Timing)> {
        let (left_streams, right_streams) = (is_streaming(&left), is_streaming(&right));
        let is_subquery = matches!(kind, JoinKind::Single | JoinKind::Exists(_) | JoinKind::In(..));
        if right_streams && (is_subquery || reads_outer_columns(&right)) {
            return refused("a subquery that reads a stream", "write it as a join");
        }
        let (mut timing, of_right) = (self.rewrite(&mut left)?, self.rewrite(&mut right)?);
        timing.marks.extend(of_right.marks);
        timing.lag = timing.lag.max(of_right.lag);
        match (left_streams && right_streams, &kind) {
            (true, JoinKind::Anti) => refused("an anti join of two streams", USE_A_VIEW),
            (true, _) => self.join_streams(left, right, &kind, &condition, timing),
            _ if grows_with(&kind, left_streams) => Ok((left.join(right, kind, condition), timing)),
            _ => refused(
                "a join that keeps or drops a table's rows by whether a stream matches them",
                "make the stream the side whose rows the join keeps",
            ),
        }
    }

    fn join_streams(
        &mut self,
        left: Plan,
        right: Plan,
        kind: &JoinKind,
        condition: &Expr,
        mut timing: Timing,
    ) -> Result<(Plan, Timing)> {
        let (left, left_lag) = self.side(left, kind, condition, &timing)?;
        let (right, right_lag) = self.side(right, kind, condition, &timing)?;
        timing.lag = timing.lag.saturating_add(left_lag.max(right_lag));
        let is_bounded = match kind {
            JoinKind::Inner => true,
            JoinKind::Right => right.has_expired.is_some(),
            JoinKind::Full => left.has_expired.is_some() || right.has_expired.is_some(),
            _ => left.has_expired.is_some(),
        };
        if !is_bounded {
            return refused(
                "an outer or semi join that is not bounded in time",
                "give both streams a WATERMARK, \
                 and join them on a window or a range of those times",
            );
        }
        if *kind == JoinKind::Semi {
            let (rows, has_match) = matched(left.all(), &right, condition);
            let waits = Expr::any([has_match.clone(), left.is_done()]).negated();
            self.step.replace_state(&left.slot, rows.clone().filter(waits).select(&left.columns));
            self.keep_all(&right);
            return Ok((rows.filter(has_match).select(&left.columns), timing));
        }
        let join = |left: Plan, right| left.join(right, JoinKind::Inner, condition.clone());
        let mut rows =
            union(join(left.new.clone(), right.all()), join(left.old(), right.new.clone()));
        let columns = rows.columns();
        for (side, other, outer) in
            [(&left, &right, JoinKind::Left), (&right, &left, JoinKind::Right)]
        {
            if *kind != outer && *kind != JoinKind::Full {
                self.keep_all(side);
                continue;
            }
            let value = |column: &Column| match side.columns.contains(column) {
                true => (column.clone(), column.expr()),
                false => (column.fresh(), Expr::null(column.data_type.clone())),
            };
            let unmatched = self.keep_outer(side, other, condition);
            rows = union(rows, unmatched.project(columns.iter().map(value).collect()));
        }
        Ok((rows, timing))
    }

    /// Also gives by how much its rows can be held back behind the watermark.
    fn side(
        &mut self,
        rows: Plan,
        kind: &JoinKind,
        condition: &Expr,
        timing: &Timing,
    ) -> Result<(Side<'a>, i64)> {
        let mut rows = self.prune(rows);
        let columns = rows.columns();
        let own = BTreeSet::from_iter(columns.iter().map(|column| column.id));
        let kind = format!("{kind:?}").to_lowercase();
        let slot = self.slot(format!("({}) in a join of the kind {kind}", describe(&columns)))?;
        if let Some(time) = columns.iter().find(|column| timing.marks.contains_key(&column.id)) {
            rows = self.drop_late(rows, time.expr(), timing)?;
        }
        let conjuncts = condition.clone().conjuncts();
        let (mut expiries, mut lag) = (Vec::new(), 0);
        for conjunct in &conjuncts {
            if let Some(key) = timed_key(conjunct, &own, timing) {
                expiries.push(is_behind(key.clone(), self.closed(timing))?);
            } else if let Some((other_time, held)) = lower_bound(conjunct, &own, timing) {
                let fails = |micros| holds(at_time(conjunct, other_time, micros).negated());
                expiries.push(self.closed(timing).map_or(Expr::boolean(false), fails));
                lag = lag.max(held.saturating_add(1));
            }
        }
        let is_own =
            |conjunct: &Expr| conjunct.columns().is_subset(&own) && !conjunct.is_volatile();
        let side = Side {
            new: rows.share(),
            slot,
            has_expired: (!expiries.is_empty()).then(|| Expr::any(expiries)),
            can_match: holds(Expr::all(conjuncts.into_iter().filter(is_own))),
            columns,
        };
        Ok((side, lag))
    }

    fn keep_all(&mut self, side: &Side<'_>) {
        let waits = side.is_done().negated();
        match side.has_expired {
            Some(_) => self.step.replace_state(&side.slot, side.all().filter(waits)),
            None => self.step.add_state(&side.slot, side.new.clone().filter(waits)),
        }
    }

    /// Keeps each row with whether it has had a match. Returns those that will never have one.
    fn keep_outer(&mut self, side: &Side<'_>, other: &Side<'_>, condition: &Expr) -> Plan {
        let had_match = Column::new("matched", Type::Boolean);
        let new = side.new.clone().with_columns(vec![(had_match.clone(), Expr::boolean(false))]);
        let (rows, has_match) =
            matched(union(side.slot.recall(&new.columns()), new), other, condition);
        let has_match = Expr::any([had_match.expr(), has_match]);
        let mut kept = passed_on(&side.columns);
        kept.push((had_match.fresh(), has_match.clone()));
        let waiting = rows.clone().filter(side.is_done().negated());
        self.step.replace_state(&side.slot, waiting.project(kept));
        rows.filter(Expr::all([side.is_done(), has_match.negated()]))
    }
}

/// `rows`, and whether each has a match in `other`.
fn matched(rows: Plan, other: &Side<'_>, condition: &Expr) -> (Plan, Expr) {
    let mark = Column::new("matches", Type::Boolean);
    (rows.join(other.all(), JoinKind::Exists(mark.clone()), condition.clone()).share(), mark.expr())
}

/// The column of this side, if `conjunct` equates it with one of the other, and either is an
/// event time.
fn timed_key<'e>(
    conjunct: &'e Expr,
    own: &BTreeSet<ColumnId>,
    timing: &Timing,
) -> Option<&'e Expr> {
    let ExprKind::Compare(Comparison::Equal, sides) = &conjunct.kind else { return None };
    let [first, second] = &**sides;
    let ids = [first.as_column()?, second.as_column()?];
    let is_timed = ids.iter().any(|id| timing.marks.contains_key(id));
    match ids.map(|id| own.contains(&id)) {
        [true, false] if is_timed => Some(first),
        [false, true] if is_timed => Some(second),
        _ => None,
    }
}

/// If `conjunct` says that a time of this side is at most so many microseconds before the other
/// side's event time: that event time, and the microseconds.
fn lower_bound<'e>(
    conjunct: &'e Expr,
    own: &BTreeSet<ColumnId>,
    timing: &Timing,
) -> Option<(&'e Expr, i64)> {
    let ExprKind::Compare(comparison, sides) = &conjunct.kind else { return None };
    let (later, earlier) = match (comparison, &**sides) {
        (Comparison::Greater | Comparison::GreaterOrEqual, [later, earlier])
        | (Comparison::Less | Comparison::LessOrEqual, [earlier, later]) => (later, earlier),
        _ => return None,
    };
    let other_time = only_time(earlier)?;
    let is_across = later.columns().is_subset(own) && earlier.columns().is_disjoint(own);
    let held = shift(later)?.checked_sub(shift(earlier)?)?;
    (is_across && timing.mark_of(other_time) == Some(Mark::Time)).then_some((other_time, held))
}
