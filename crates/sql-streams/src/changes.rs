//! AUTO CDC: a table that follows a stream of changes, in whatever order they arrive.
//!
//! Type 1 keeps the latest sequence value of each key, also of a deleted one. Type 2 keeps every
//! change, as a late one can split any version. Only the rows of keys that changed are made anew.

use penstock_core::{Error, Result};
use penstock_spark_values::{
    Arguments, Binder, CastMode, Column, Comparison, Expr, Field, Type, cast, operators,
};
use penstock_sql_plan::{
    Frame, FrameBound, JoinKind, Plan, SortKey, Windowed, WindowedFunction, fresh, same,
};

use crate::Step;
use crate::parts::{by_name, holds, named, require, union};
use crate::step::{Slot, describe};

/// The operator that keeps the changes.
pub(crate) const CHANGES: &str = "changes";
const START: &str = "__START_AT";
const END: &str = "__END_AT";
const SEQUENCE: &str = "__penstock_sequence";
const IS_UPSERT: &str = "__penstock_is_upsert";

/// All is in terms of the columns of the stream of changes.
#[derive(Clone)]
pub struct Changes {
    /// Those that the table gets, with the keys among them.
    pub columns: Vec<Column>,
    pub keys: Vec<Column>,
    pub sequence: Expr,
    pub is_delete: Expr,
    /// For type 2: the columns in which a difference starts a new version.
    pub tracked: Option<Vec<Column>>,
}

impl Changes {
    /// The columns that type 2 adds.
    pub const BOUNDS: [&str; 2] = [START, END];

    pub fn fields(&self) -> Vec<Field> {
        let bounds = Self::BOUNDS.map(|name| Field::new(name, self.sequence.data_type.clone()));
        let bounds = bounds.into_iter().filter(|_| self.tracked.is_some());
        self.columns.iter().map(Column::field).chain(bounds).collect()
    }
}

/// Changes, with the columns of the table.
#[derive(Clone)]
struct Events {
    rows: Plan,
    keys: Vec<Column>,
    sequence: Column,
    is_upsert: Column,
    has_history: bool,
}

impl Events {
    /// The rows of `plan` whose key has a change or, with an anti join, has none.
    fn touching(&self, plan: Plan, kind: JoinKind) -> Plan {
        let (own, changed) = (alike(&plan.columns(), &self.keys), fresh(&self.keys));
        let keys = self.rows.clone().select(&self.keys).renamed(&changed);
        plan.join(keys, kind, same(&own, &changed))
    }

    /// As in Spark, an upsert does not replace what an earlier batch had at its sequence value.
    fn without_repeats(&self, earlier: Plan) -> Plan {
        let own = [&self.keys[..], std::slice::from_ref(&self.sequence)].concat();
        let is_same = same(&own, &alike(&earlier.columns(), &own));
        self.rows.clone().join(earlier, JoinKind::Anti, Expr::all([is_same, self.is_upsert.expr()]))
    }

    /// `rows`, with each function over the changes of a key so far. At one sequence value they
    /// are in the order of their arrival, except that for type 2 deletes come last.
    fn in_order<const N: usize>(
        &self,
        rows: Plan,
        functions: [WindowedFunction; N],
    ) -> (Plan, [Expr; N]) {
        let functions = functions.map(|function| {
            let data_type = match &function {
                WindowedFunction::Aggregate(measure) => measure.call.data_type.clone(),
                WindowedFunction::Window(call) => call.data_type.clone(),
            };
            let frame = Frame { start: FrameBound::Unbounded, end: FrameBound::Rows(0) };
            (Column::new("neighbour", data_type), Windowed { function, frame })
        });
        let values = functions.each_ref().map(|(column, _)| column.expr());
        let key =
            |own: &Column, descending| SortKey { expr: own.expr(), descending, nulls_first: true };
        let mut order = vec![key(&self.sequence, false)];
        order.extend(self.has_history.then(|| key(&self.is_upsert, true)));
        let plan = Plan::Window {
            input: Box::new(rows),
            partition: self.keys.iter().map(Column::expr).collect(),
            order,
            functions: functions.into(),
        };
        (plan, values)
    }
}

impl Step<'_> {
    /// Keeps `rows` for the next batch if `waits`, or else gives them after those that waited.
    pub fn gather(&mut self, rows: Plan, waits: bool) -> Result<Plan> {
        let (slot, columns) = (self.slot("waiting".into(), "changes".into())?, rows.columns());
        let (all, none) = (union(slot.recall(&columns), rows), Plan::empty(columns));
        let (kept, given) = if waits { (all, none) } else { (none, all) };
        self.replace_state(&slot, kept);
        Ok(given)
    }

    /// All rows of the table after the changes in `rows`. `table` has its rows so far.
    pub fn apply_changes(&mut self, rows: Plan, changes: &Changes, table: Plan) -> Result<Plan> {
        let history = changes.tracked.is_some();
        let signature = format!(
            "changes of type {} with the keys ({}) and a sequence of {}",
            if history { 2 } else { 1 },
            describe(&changes.keys),
            changes.sequence.data_type
        );
        let slot = self.slot(CHANGES.into(), signature)?;
        let columns = table.columns();
        let mut values = fresh(&columns);
        values.retain(|column| !history || !Changes::BOUNDS.contains(&&*column.name));
        let events = self.events(rows, changes, values);
        match &changes.tracked {
            None => self.keep_latest(&events, &slot, table),
            Some(tracked) => {
                let versions = by_name(self.versions(&events, &slot, tracked)?, &fresh(&columns));
                Ok(union(events.touching(table, JoinKind::Anti), versions))
            }
        }
    }

    fn events(&self, mut rows: Plan, changes: &Changes, mut columns: Vec<Column>) -> Events {
        let keys = changes.keys.iter().map(|key| (key.expr(), "NULL_KEY", "a null key"));
        let sequence = (changes.sequence.clone(), "NULL_SEQUENCE", "a null sequence value");
        for (value, condition, fault) in std::iter::once(sequence).chain(keys) {
            let (is_set, shown) = (value.is_null().negated(), changes.keys.clone());
            rows = require(rows, is_set, shown, self.settings, move |keys| {
                Error::bad_value(format!("a change has {fault}: {keys}"))
                    .condition(&format!("AUTOCDC_MICROBATCH_VALIDATION.{condition}"))
                    .hint("leave such rows out in a temporary view, and let the flow read that")
            });
        }
        let sequence = Column::new(SEQUENCE, changes.sequence.data_type.clone());
        let is_upsert = Column::new(IS_UPSERT, Type::Boolean);
        let marks = vec![
            (sequence.clone(), changes.sequence.clone()),
            (is_upsert.clone(), holds(changes.is_delete.clone()).negated()),
        ];
        let own = [sequence.clone(), is_upsert.clone()];
        let rows = rows.with_columns(marks).select(&[&changes.columns[..], &own].concat());
        columns.extend(own);
        let keys = alike(&columns, &changes.keys);
        let has_history = changes.tracked.is_some();
        Events { rows: by_name(rows, &columns).share(), keys, sequence, is_upsert, has_history }
    }

    fn keep_latest(&mut self, events: &Events, slot: &Slot<'_>, table: Plan) -> Result<Plan> {
        let Events { keys, sequence, is_upsert, .. } = events;
        let kept = [&keys[..], &[sequence.clone(), is_upsert.clone()]].concat();
        let is_new = Column::new("__penstock_is_new", Type::Boolean);
        let new = events.rows.clone().with_columns(vec![(is_new.clone(), Expr::boolean(true))]);
        let old = events.touching(slot.recall(&fresh(&kept)), JoinKind::Semi);
        let all = union(by_name(old, &new.columns()), new);
        let is_stored = Expr::all([is_new.expr().is_null(), is_upsert.expr()]);
        let stored = operators::case(vec![(is_stored, sequence.expr())], None, self.settings)?;
        let functions = [
            self.neighbour("lead", is_upsert.expr())?,
            WindowedFunction::Aggregate(self.measure("max", stored)?),
        ];
        let (all, [next, stored]) = events.in_order(all, functions);
        // As in Spark, a delete must be later than the table's row, and an upsert only no earlier.
        let is_later = Expr::any([is_upsert.expr(), differ(stored, sequence.expr())]);
        let winners = all.filter(Expr::all([next.is_null(), is_new.expr(), is_later])).share();
        let winners = Events { rows: winners, ..events.clone() };
        let others = winners.touching(slot.recall(&fresh(&kept)), JoinKind::Anti);
        self.replace_state(slot, union(others, winners.rows.clone().select(&kept)));
        let upserts =
            by_name(winners.rows.clone().filter(is_upsert.expr()), &fresh(&table.columns()));
        Ok(union(winners.touching(table, JoinKind::Anti), upserts))
    }

    /// Every version of the keys that have changes.
    fn versions(&mut self, events: &Events, slot: &Slot<'_>, tracked: &[Column]) -> Result<Plan> {
        let (columns, sequence) = (events.rows.columns(), events.sequence.expr());
        let old = || by_name(slot.stored().unwrap_or(Plan::empty(Vec::new())), &fresh(&columns));
        let fields = Vec::from_iter(columns.iter().map(Column::field));
        let new = match slot.stored() {
            Some(stored) => events.without_repeats(stored).share(),
            None => events.rows.clone(),
        };
        match slot.kept.is_none_or(|kept| kept.table.fields() == fields) {
            true => self.add_state(slot, new.clone()),
            false => self.replace_state(slot, union(old(), new.clone())),
        }
        let old = events.touching(old(), JoinKind::Semi).renamed(&columns);
        let all = union(old, new);
        let (all, [next]) = events.in_order(all, [self.neighbour("lead", sequence.clone())?]);
        let all = all.filter(differ(next, sequence.clone()));

        let compared = alike(&columns, tracked).into_iter().chain([events.is_upsert.clone()]);
        let compared = compared.map(|own| Ok((own.name.to_string(), self.comparable(own.expr())?)));
        let compared = operators::structure(compared.collect::<Result<_>>()?);
        let (all, [before]) = events.in_order(all, [self.neighbour("lag", compared.clone())?]);
        let starts = Column::new("__penstock_starts", Type::Boolean);
        let all = all.with_columns(vec![(starts.clone(), differ(before, compared))]);

        let start = operators::case(vec![(starts.expr(), sequence.clone())], None, self.settings)?;
        let functions = [
            WindowedFunction::Aggregate(self.measure("max", start)?),
            self.neighbour("lead", sequence)?,
            self.neighbour("lead", starts.expr())?,
        ];
        let (all, [start, end, next_starts]) = events.in_order(all, functions);
        let is_last = differ(next_starts, Expr::boolean(false));
        let bounds = [(START, start), (END, end)];
        let bounds =
            bounds.map(|(name, value)| (Column::new(name, value.data_type.clone()), value));
        Ok(all.filter(Expr::all([events.is_upsert.expr(), is_last])).with_columns(bounds.into()))
    }

    /// Maps have no equality, but their text has.
    fn comparable(&self, value: Expr) -> Result<Expr> {
        match value.data_type.contains(&|own| matches!(own, Type::Map(..))) {
            true => cast(value, &Type::String, CastMode::Explicit, self.settings),
            false => Ok(value),
        }
    }

    /// `lead` or `lag`.
    fn neighbour(&self, name: &str, value: Expr) -> Result<WindowedFunction> {
        let Binder::Window(bind) = self.binder(name)? else {
            return Err(Error::internal(format!("{name} is no window function")));
        };
        bind(Arguments::new(name, vec![value], self.settings)).map(WindowedFunction::Window)
    }
}

fn differ(left: Expr, right: Expr) -> Expr {
    left.compare(Comparison::NullSafeEqual, right).negated()
}

/// Those of `columns` that have the names of `wanted`.
fn alike(columns: &[Column], wanted: &[Column]) -> Vec<Column> {
    wanted.iter().filter_map(|own| named(columns, &own.name)).cloned().collect()
}
