//! Picks the nodes for each kind of plan.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use penstock_core::{Error, Input, Node, NodeId, Owner, Port, Result, Task};
use penstock_spark_values::{Column, Expr};
use penstock_sql_groups as groups;
use penstock_sql_plan::{JoinKind, Plan, SortKey};

use crate::Builder;
use crate::demand::Demand;
use crate::generate::generate;
use crate::join::{Shape, join};
use crate::layout::Layout;
use crate::limit::Limit;
use crate::recursive::Recursive;
use crate::rowwise::{expand, filter, project};
use crate::sort::sort;
use crate::values::Values;

pub struct Lowering<'a> {
    pub builder: &'a mut Builder,
    pub owner: &'a Arc<Owner>,
}

impl Lowering<'_> {
    pub fn lower(&mut self, plan: &Plan, demand: &Demand) -> Result<Port> {
        let everything = &Demand::default();
        let layout = |input: &Plan| Layout::new(&input.columns());
        match plan {
            Plan::Scan(scan) => {
                Ok(self.add("scan", demand.source(scan.table.scan(&scan.request)?), &[]))
            }
            Plan::Values { columns, rows } => {
                let values = Values { columns: columns.clone(), rows: rows.clone() };
                Ok(self.add("values", Task::source(values), &[]))
            }
            Plan::Filter { input, condition } => {
                let task = filter(layout(input), condition.clone());
                self.chain(input, &demand.uncounted(), "filter", [task])
            }
            Plan::Project { input, columns } => {
                let exprs = Vec::from_iter(columns.iter().map(|(_, expr)| expr.clone()));
                self.project(input, exprs, demand)
            }
            Plan::Expand { input, projections, .. } => {
                let task = expand(layout(input), projections.clone(), demand.clone());
                self.chain(input, demand, "expand", [task])
            }
            Plan::Generate { .. } | Plan::Join { .. } => {
                self.project(plan, plan.columns().iter().map(Column::expr).collect(), demand)
            }
            Plan::Aggregate(own) => {
                let tasks = groups::aggregate(own, &own.input.columns())?;
                self.chain(&own.input, everything, "aggregate", tasks)
            }
            Plan::Distinct { input, keys } => {
                self.chain(input, everything, "distinct", groups::distinct(keys, &input.columns())?)
            }
            Plan::Window { input, partition, order, functions } => {
                let sorted =
                    self.sort(input, &groups::window_order(partition, order), everything)?;
                let tasks = groups::window(partition, order, functions, &input.columns())?;
                Ok(self.follow(sorted, "window", tasks))
            }
            Plan::Sessions { input, keys, time, end, .. } => {
                let sorted = self.sort(input, &groups::sessions_order(keys, time), everything)?;
                let tasks = groups::sessions(keys, time, end, &input.columns())?;
                Ok(self.follow(sorted, "sessions", tasks))
            }
            Plan::Sort { input, order } => self.sort(input, order, demand),
            Plan::Limit { input, offset, count } => {
                let is_met = Arc::new(AtomicBool::new(*count == Some(0)));
                let demand = match count {
                    Some(count) => demand.limited(is_met.clone(), count.saturating_add(*offset)),
                    None => demand.uncounted(),
                };
                let limit = Limit { to_skip: *offset, to_pass: count.unwrap_or(u64::MAX), is_met };
                self.chain(input, &demand, "limit", [Task::stateful(limit)])
            }
            Plan::Union { inputs, .. } => self.union(inputs, demand),
            Plan::Shared { plan, .. } => self.shared(plan),
            Plan::Recursive { anchor, step, columns, most_rounds, most_rows } => {
                let first = columns.first().ok_or_else(|| Error::internal("no column recurs"))?;
                let recursive = Recursive {
                    id: first.id,
                    step: Plan::clone(step),
                    most_rounds: *most_rounds,
                    // As in Spark, a LIMIT takes the place of the setting.
                    most_rows: if demand.rows.is_some() { u64::MAX } else { *most_rows },
                    enclosing: self.builder.last_rounds.clone(),
                    demand: demand.clone(),
                };
                self.chain(anchor, everything, "recursion", [Task::operator(recursive)])
            }
            Plan::LastRound { of, .. } => {
                let round = self.builder.last_rounds.get(of).cloned();
                let round = round.ok_or_else(|| Error::internal("a round has no recursion"))?;
                Ok(self.add("last round", Task::source(round), &[]))
            }
            Plan::Watermark { input, .. } => self.lower(input, demand),
        }
    }

    /// A generator or a join is told what is read of it, so that it copies nothing else.
    fn project(&mut self, input: &Plan, exprs: Vec<Expr>, demand: &Demand) -> Result<Port> {
        let read = BTreeSet::from_iter(exprs.iter().flat_map(Expr::columns));
        let is_read = |column: &Column| read.contains(&column.id);
        let (port, columns) = match input {
            Plan::Generate { input, array, is_outer, columns } => {
                let all = input.columns();
                let (kept, mut given): (Vec<_>, Vec<_>) =
                    all.iter().cloned().enumerate().filter(|(_, own)| is_read(own)).unzip();
                given.extend(columns.iter().cloned());
                let task =
                    generate(Layout::new(&all), kept, array.clone(), *is_outer, demand.clone());
                (self.chain(input, &demand.uncounted(), "generate", [task])?, given)
            }
            Plan::Join { left, right, kind, condition } => {
                let is_flipped = *kind == JoinKind::Left && is_much_smaller(left, right);
                let sides = if is_flipped { [right, left] } else { [left, right] };
                let columns = sides.map(|side| side.columns());
                let shape = Shape::new(columns, kind, is_flipped, condition, &read)?;
                let given = shape.columns.clone();
                (self.join(sides[0], sides[1], shape, demand)?, given)
            }
            _ => (self.lower(input, demand)?, input.columns()),
        };
        let is_unchanged = exprs.iter().map(Expr::as_column).eq(columns.iter().map(|c| Some(c.id)));
        let task = (!is_unchanged).then(|| project(Layout::new(&columns), exprs));
        Ok(self.follow(port, "project", task))
    }

    fn join(&mut self, probe: &Plan, build: &Plan, shape: Shape, demand: &Demand) -> Result<Port> {
        let everything = &Demand::default();
        let probe_demand = if shape.keeps_build { everything } else { &demand.uncounted() };
        let probe = self.lower(probe, probe_demand)?;
        let build = self.chain(build, everything, "join keys", [shape.prepare_build()])?;
        Ok(self.add("join", join(shape, demand.clone()), &[probe, build]))
    }

    fn sort(&mut self, input: &Plan, order: &[SortKey], demand: &Demand) -> Result<Port> {
        self.chain(input, &Demand::default(), "sort", sort(&input.columns(), order, demand)?)
    }

    fn shared(&mut self, plan: &Arc<Plan>) -> Result<Port> {
        let address = Arc::as_ptr(plan).addr();
        if let Some((_, port)) = self.builder.shared.get(&address) {
            return Ok(*port);
        }
        let port = self.lower(plan, &Demand::default())?;
        self.builder.shared.insert(address, (plan.clone(), port));
        Ok(port)
    }

    fn union(&mut self, inputs: &[Plan], demand: &Demand) -> Result<Port> {
        let (mut from, mut heads) = (Vec::new(), HashSet::new());
        for input in inputs {
            let mut port = self.lower(input, demand)?;
            // Branches of one stage would rejoin row by row.
            if !heads.insert(self.head_of(port.node)) {
                port = self.add("branch", Task::identity(), &[port]);
                self.builder.dataflow.nodes[port.node].starts_stage = true;
            }
            from.push(port);
        }
        let node = Node::assistant(self.owner.clone(), "union", Task::identity(), from);
        Ok(Port::main(self.builder.dataflow.add(node)))
    }

    /// The first of the nodes that may be fused with `node`.
    fn head_of(&self, mut node: NodeId) -> NodeId {
        loop {
            let Node { task, inputs, starts_stage, .. } = &self.builder.dataflow.nodes[node];
            let can_fuse = matches!(task, Task::Kernel(_) | Task::Lookup(_)) && !starts_stage;
            match inputs.first().map(|main| main.from.as_slice()) {
                Some([only]) if can_fuse => node = only.node,
                _ => return node,
            }
        }
    }

    fn chain(
        &mut self,
        input: &Plan,
        demand: &Demand,
        role: &'static str,
        tasks: impl IntoIterator<Item = Task>,
    ) -> Result<Port> {
        let port = self.lower(input, demand)?;
        Ok(self.follow(port, role, tasks))
    }

    fn follow(
        &mut self,
        port: Port,
        role: &'static str,
        tasks: impl IntoIterator<Item = Task>,
    ) -> Port {
        tasks.into_iter().fold(port, |port, task| self.add(role, task, &[port]))
    }

    /// `inputs` are the main input, if it has one, and the side inputs.
    fn add(&mut self, role: &'static str, task: Task, inputs: &[Port]) -> Port {
        let main = Vec::from_iter(inputs.first().copied());
        let mut node = Node::assistant(self.owner.clone(), role, task, main);
        node.inputs.extend(inputs.iter().skip(1).map(|&side| Input::new(vec![side])));
        Port::main(self.builder.dataflow.add(node))
    }
}

/// Building the left side of a left join gives up the parallel probe, so it must save a lot.
fn is_much_smaller(left: &Plan, right: &Plan) -> bool {
    let right = right.estimated_rows();
    right > 100_000.0 && left.estimated_rows() * 8.0 < right
}
