//! Sends a transform's rows down its hops: copied, dealt out in turn, or partitioned.

use arrow::array::UInt32Array;
use penstock_core::{
    Batch, Error, FIRST_TARGET_PORT, Kernel, Ordered, Output, Port, Result, Spread, Task,
};
use penstock_hop_model::PartitionMethod;
use penstock_hop_values::{Rules, Schema, ValueType, integers, java_hash};

use super::{Arrival, Feed, Outputs, Planner, Site};
use crate::pipeline::same_name;
use crate::{Column, PlanContext, Step};

/// A hop's index, and one copy of the transform that it leads to.
type Destination = (usize, usize);

impl Planner<'_> {
    pub(super) fn route(&mut self, site: &Site, outputs: &Outputs) {
        let pipeline = self.pipeline;
        let targets = self.targets_of(site.member).to_vec();
        let mut main_hops = Vec::new();
        for (hop, to) in self.hops_from(site.member) {
            let is_named = |target: &usize| same_name(&targets[*target], &pipeline.entry(to).name);
            let named: Vec<usize> = (0..targets.len()).filter(is_named).collect();
            if let Some(handling) = pipeline.error_handling(site.member, to) {
                let (port, schema) = self.error_rows(site, outputs, handling);
                self.send(site, port, &schema, &[hop], true);
            } else if named.is_empty() {
                main_hops.push(hop);
            } else {
                for target in named {
                    let port = Port { node: outputs.node, index: FIRST_TARGET_PORT + target };
                    let schema = outputs.targets.get(target).unwrap_or(&outputs.main);
                    self.send(site, port, schema, &[hop], true);
                }
            }
        }
        // On Beam, every hop gets every row.
        let deals =
            pipeline.entry(site.member).distribute && !self.execution.configuration.is_beam();
        let fan_out = self.send(site, outputs.port, &outputs.main, &main_hops, deals);
        self.dataflow.nodes[outputs.node].fan_out = fan_out.max(1) as u64;
    }

    /// The ports that give rows with the transform's own fields.
    pub(super) fn tapped_ports(&self, member: usize, outputs: &Outputs) -> Vec<Port> {
        let targets = outputs.targets.len()..self.targets_of(member).len();
        let port = |target| Port { node: outputs.node, index: FIRST_TARGET_PORT + target };
        std::iter::once(outputs.port).chain(targets.map(port)).collect()
    }

    fn targets_of(&self, member: usize) -> &[String] {
        match self.replacements[member] {
            Some(_) => &[],
            None => &self.pipeline.members[member].links.targets,
        }
    }

    /// Returns how many destinations get each row.
    fn send(
        &mut self,
        site: &Site,
        port: Port,
        schema: &Schema,
        hops: &[usize],
        deals: bool,
    ) -> usize {
        let mut routes: Vec<(Destination, Port)> = Vec::new();
        let mut shared: Vec<Destination> = Vec::new();
        let mut fan_out = 0;
        for &hop in hops {
            let to = self.pipeline.hops[hop].1;
            let copies = self.lanes[to].len();
            let [ours, theirs] = [site.member, to].map(|member| self.partitioning(member));
            let repartitions = match (ours, theirs) {
                (Some(ours), Some(theirs)) => !same_name(&ours.schema_name, &theirs.schema_name),
                _ => ours.is_some() || theirs.is_some(),
            };
            let all = (0..copies).map(|copy| (hop, copy));
            match theirs.filter(|_| repartitions) {
                Some(partitioning) if partitioning.method == PartitionMethod::Mirror => {
                    routes.extend(all.map(|destination| (destination, port)));
                    fan_out += copies;
                }
                Some(partitioning) => {
                    let mut feeds =
                        vec![Feed { schema: schema.clone(), from: vec![port], ..Feed::default() }];
                    let plan = |cx: &PlanContext| partition(cx, &partitioning.field_name, copies);
                    let step = self.plan_step(site, &mut feeds, &plan);
                    let node = self.add_step(site, step, feeds, Some("partition"));
                    routes.extend(all.zip(target_ports(node)));
                    fan_out += 1;
                }
                None if copies == site.lane.copies && !repartitions => {
                    shared.push((hop, site.lane.copy));
                }
                None => shared.extend(all),
            }
        }
        if deals && shared.len() > 1 {
            let deal = Deal { hands: shared.len(), dealt: Ordered::new(0) };
            let node = self.assist(site, "distribute", Task::kernel(deal), vec![port]);
            routes.extend(shared.into_iter().zip(target_ports(node)));
            fan_out += 1;
        } else {
            fan_out += shared.len();
            routes.extend(shared.into_iter().map(|destination| (destination, port)));
        }
        for ((hop, copy), port) in routes {
            let to = self.pipeline.hops[hop].1;
            self.arrivals[to][copy].push(Arrival { hop, port, schema: schema.clone() });
        }
        fan_out
    }
}

fn target_ports(node: usize) -> impl Iterator<Item = Port> {
    (FIRST_TARGET_PORT..).map(move |index| Port { node, index })
}

/// Deals rows out in turn.
struct Deal {
    hands: usize,
    /// Whose turn it is.
    dealt: Ordered<usize>,
}

impl Kernel for Deal {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let first = {
            let mut next = out.turn(&self.dealt)?;
            let first = *next;
            *next = (first + batch.len()) % self.hands;
            first
        };
        for start in 0..self.hands.min(batch.len()) {
            let rows = (start as u32..batch.len() as u32).step_by(self.hands);
            let hand = batch.take(&UInt32Array::from_iter_values(rows))?;
            out.send((first + start) % self.hands, hand)?;
        }
        Ok(())
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}

/// Hop's remainder-of-division partitioner.
fn partition(cx: &PlanContext, field: &str, count: usize) -> Result<Step> {
    let key = cx.main().column(field).map_err(|e: Error| e.context("cannot partition"))?;
    let rules = cx.rules().clone();
    let task = Task::map(move |batch, out| {
        let mut parts = vec![Vec::new(); count];
        for (row, key) in partition_keys(&rules, &key, &batch)?.into_iter().enumerate() {
            parts[(key.unsigned_abs() % count as u64) as usize].push(row as u32);
        }
        for (target, rows) in parts.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            out.send(target, batch.take(&rows.into())?)?;
        }
        Ok(())
    });
    Ok(Step::new(cx.input().clone(), task))
}

/// An Integer's own value, and else Java's hash code.
fn partition_keys(rules: &Rules, key: &Column, batch: &Batch) -> Result<Vec<i64>> {
    let values = key.values(batch)?;
    let hashes = java_hash(rules, key.field(), &values)?.into_iter().map(i64::from);
    Ok(match key.field().kind {
        ValueType::Integer => integers(&values)?
            .iter()
            .zip(hashes)
            .map(|(value, hash)| value.unwrap_or(hash))
            .collect(),
        _ => hashes.collect(),
    })
}
