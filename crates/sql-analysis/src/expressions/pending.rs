//! The columns that expressions read, and that the plan does not give yet.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use penstock_spark_values::{Column, ColumnId, Expr};
use penstock_sql_plan::{FrameBound, JoinKind, Measure, Plan, SortKey, Windowed, WindowedFunction};

use super::subquery::KnownSubquery;
use super::time_window::TimeWindow;
use super::{Generator, is_same};
use crate::copy::outer_columns;
use crate::scope::Scope;

#[derive(Default)]
pub struct Pending {
    /// By the first column that each gives. A step reads only the columns of earlier ones.
    pub steps: BTreeMap<ColumnId, Step>,
    /// For each column of a generator, the first one.
    generated: HashMap<ColumnId, ColumnId>,
    pub measures: Vec<(Column, Measure)>,
    pub groupings: Vec<(Column, Grouped)>,
    pub time_window: Option<TimeWindow>,
    /// The time window under its name, if it is a key.
    pub window_key: Scope,
    pub(super) subqueries: Vec<KnownSubquery>,
}

/// Of the steps that could come next, those of the first kind here do.
pub enum Step {
    Subquery {
        plan: Box<Plan>,
        kind: JoinKind,
    },
    /// One of the select list.
    Value(Column, Expr),
    Generator(Generator),
    Window(Box<WindowStep>),
}

pub struct WindowStep {
    pub column: Column,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub windowed: Windowed,
}

/// A question about the grouping set that a row belongs to.
#[derive(PartialEq)]
pub enum Grouped {
    /// `grouping(key)`
    Key(Expr),
    /// `grouping_id(...)`
    Id(Vec<Expr>),
}

impl Step {
    fn precedence(&self) -> u8 {
        match self {
            Self::Subquery { .. } => 0,
            Self::Value(..) => 1,
            Self::Generator(_) => 2,
            Self::Window(_) => 3,
        }
    }

    /// Its expressions, but for those within a subquery.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Subquery { kind: JoinKind::In(_, pairs), .. } => {
                pairs.iter_mut().map(|pair| &mut pair.0).collect()
            }
            Self::Subquery { .. } => Vec::new(),
            Self::Value(_, expr) | Self::Generator(Generator { array: expr, .. }) => vec![expr],
            Self::Window(window) => {
                let WindowStep { partition, order, windowed, .. } = &mut **window;
                let mut all = Vec::from_iter(partition);
                all.extend(order.iter_mut().map(|key| &mut key.expr));
                match &mut windowed.function {
                    WindowedFunction::Window(call) => all.extend(&mut call.arguments),
                    WindowedFunction::Aggregate(own) => {
                        all.extend(own.call.arguments.iter_mut().chain(&mut own.filter));
                    }
                }
                for bound in [&mut windowed.frame.start, &mut windowed.frame.end] {
                    if let FrameBound::Value(value) = bound {
                        all.push(value);
                    }
                }
                all
            }
        }
    }

    /// The columns that it reads.
    pub fn reads(&mut self) -> BTreeSet<ColumnId> {
        let mut all = BTreeSet::from_iter(self.exprs_mut().iter().flat_map(|own| own.columns()));
        if let Self::Subquery { plan, .. } = self {
            all.extend(outer_columns(plan).into_keys());
        }
        all
    }
}

impl Pending {
    pub fn add_value(&mut self, column: Column, expr: Expr) {
        self.steps.insert(column.id, Step::Value(column, expr));
    }

    pub fn add_generator(&mut self, generator: Generator) {
        if let Some(first) = generator.columns.first().map(|first| first.id) {
            self.generated.extend(generator.columns.iter().map(|column| (column.id, first)));
            self.steps.insert(first, Step::Generator(generator));
        }
    }

    pub(super) fn add_measure(&mut self, measure: Measure) -> Expr {
        let is_known = |known: &Measure| {
            let (own, other) = (&known.call, &measure.call);
            (&own.name, own.arguments.len()) == (&other.name, other.arguments.len())
                && own.arguments.iter().zip(&other.arguments).all(|(a, b)| is_same(a, b))
                && (known.is_distinct, &known.filter) == (measure.is_distinct, &measure.filter)
                && own.data_type == other.data_type
        };
        if let Some((column, _)) = self.measures.iter().find(|known| is_known(&known.1)) {
            return column.expr();
        }
        let column = Column::new(measure.call.name.clone(), measure.call.data_type.clone());
        self.measures.push((column.clone(), measure));
        column.expr()
    }

    pub(super) fn add_window(&mut self, step: WindowStep) -> Expr {
        let known = self.windows().find(|own| {
            (&own.windowed, &own.partition, &own.order)
                == (&step.windowed, &step.partition, &step.order)
        });
        if let Some(known) = known {
            return known.column.expr();
        }
        let expr = step.column.expr();
        self.steps.insert(step.column.id, Step::Window(Box::new(step)));
        expr
    }

    pub fn windows(&self) -> impl Iterator<Item = &WindowStep> {
        self.steps
            .values()
            .filter_map(|own| if let Step::Window(own) = own { Some(&**own) } else { None })
    }

    pub fn is_generated(&self, column: &Column) -> bool {
        self.generated.contains_key(&column.id)
    }

    /// What a column of the select list is computed as, or itself once the plan gives it.
    pub fn value(&self, column: &Column) -> Expr {
        match self.steps.get(&column.id) {
            Some(Step::Value(_, expr)) => expr.clone(),
            _ => column.expr(),
        }
    }

    /// The steps that `exprs` wait for, each with those that it waits for itself.
    pub fn awaited<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> BTreeMap<ColumnId, Vec<ColumnId>> {
        let mut awaited = BTreeMap::new();
        let mut next = self.steps_of(exprs.into_iter().flat_map(Expr::columns));
        while let Some(id) = next.pop() {
            if let Some(step) = self.steps.get_mut(&id).filter(|_| !awaited.contains_key(&id)) {
                let reads = step.reads();
                let earlier = self.steps_of(reads);
                next.extend(&earlier);
                awaited.insert(id, earlier);
            }
        }
        awaited
    }

    /// The columns that `expr` reads, itself or through the steps that it waits for.
    pub fn reads(&mut self, expr: &Expr) -> BTreeSet<ColumnId> {
        let mut read = expr.columns();
        for id in self.awaited([expr]).into_keys() {
            read.extend(self.steps.get_mut(&id).into_iter().flat_map(Step::reads));
        }
        read
    }

    pub fn subquery_columns(&self) -> Vec<Column> {
        self.subqueries.iter().map(|own| own.column.clone()).collect()
    }

    fn steps_of(&self, columns: impl IntoIterator<Item = ColumnId>) -> Vec<ColumnId> {
        let firsts = columns.into_iter().map(|id| *self.generated.get(&id).unwrap_or(&id));
        firsts.filter(|id| self.steps.contains_key(id)).collect()
    }

    /// Adds to `plan` what gives the columns that `exprs` read.
    pub fn supply<'e>(
        &mut self,
        mut plan: Plan,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Plan {
        let mut awaited = self.awaited(exprs);
        while !awaited.is_empty() {
            let is_ready =
                |earlier: &[ColumnId]| !earlier.iter().any(|id| awaited.contains_key(id));
            let ready = awaited.iter().filter(|own| is_ready(own.1));
            let ready = ready.filter_map(|(id, _)| Some((self.steps.get(id)?.precedence(), *id)));
            let ready = Vec::from_iter(ready);
            let Some(&(first, _)) = ready.iter().min() else { break };
            let mut steps = Vec::new();
            for (_, id) in ready.iter().filter(|own| own.0 == first) {
                awaited.remove(id);
                steps.extend(self.steps.remove(id));
            }
            plan = attach(plan, steps);
        }
        plan
    }
}

/// The steps are of one kind, and none reads another.
fn attach(mut plan: Plan, steps: Vec<Step>) -> Plan {
    let mut values = Vec::new();
    let mut windows: Vec<(_, Vec<_>)> = Vec::new();
    for step in steps {
        match step {
            Step::Subquery { plan: right, kind } => {
                plan = plan.join(*right, kind, Expr::boolean(true));
            }
            Step::Value(column, expr) => values.push((column, expr)),
            Step::Generator(generator) => plan = generator.over(plan),
            Step::Window(window) => {
                let WindowStep { column, partition, order, windowed } = *window;
                let layout = (partition, order);
                match windows.iter_mut().find(|own| own.0 == layout) {
                    Some((_, functions)) => functions.push((column, windowed)),
                    None => windows.push((layout, vec![(column, windowed)])),
                }
            }
        }
    }
    for ((partition, order), functions) in windows {
        plan = Plan::Window { input: Box::new(plan), partition, order, functions };
    }
    plan.with_columns(values)
}
