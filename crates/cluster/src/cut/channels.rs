//! Joins the segments up.

use penstock_core::{Dataflow, Input, NodeId, Port, Task};
use penstock_engine::Layout;

use super::pieces::leading_keys;
use super::{Channel, Cut, Route, Segment, Work};

impl Cut {
    pub(super) fn connect(&mut self, dataflow: &Dataflow, layout: &Layout) {
        let mut segment_of = vec![0; dataflow.nodes.len()];
        for mut segment in std::mem::take(&mut self.segments) {
            let own = segment.nodes.clone();
            for &id in &own {
                let node = &dataflow.nodes[id];
                for (input, ports) in node.inputs.iter().flat_map(|input| {
                    layout.branches(input).into_iter().map(move |ports| (input, ports))
                }) {
                    if own.binary_search(&ports[0].node).is_err() {
                        let from = segment_of[ports[0].node];
                        let channel = self.route(dataflow, &segment, id, from, ports, input);
                        segment.after.push(self.channels[channel].from);
                    }
                }
                let awaited = node.after.iter().filter(|other| own.binary_search(other).is_err());
                segment.after.extend(awaited.map(|&other| segment_of[other]));
            }
            segment.after.sort_unstable();
            segment.after.dedup();
            own.iter().for_each(|&id| segment_of[id] = self.segments.len());
            self.segments.push(segment);
        }
    }

    /// The channel on which `node` of `segment` gets the rows of `ports`.
    pub fn channel_for(&self, segment: &Segment, node: NodeId, ports: &[Port]) -> Option<usize> {
        let is_partitioned = segment.partitions_at(node).is_some();
        self.channels.iter().position(|channel| {
            channel.ports == ports
                && match channel.route {
                    Route::Whole => !is_partitioned,
                    Route::Hashed { node: to, .. } | Route::Ranged { node: to, .. } => to == node,
                    Route::Sampled { .. } => false,
                }
        })
    }

    fn route(
        &mut self,
        dataflow: &Dataflow,
        segment: &Segment,
        node: NodeId,
        from: usize,
        ports: Vec<Port>,
        input: &Input,
    ) -> usize {
        if let Some(known) = self.channel_for(segment, node, &ports) {
            self.channels[known].unused.retain(|column| input.unused.contains(column));
            return known;
        }
        let mut channel =
            Channel { from, ports, unused: input.unused.clone(), route: Route::Whole };
        match (segment.partitions_at(node), range_keys(dataflow, segment, node)) {
            (None, _) => {}
            (Some(partitions), None) => channel.route = Route::Hashed { node, partitions },
            (Some(partitions), Some(keys)) => {
                // The ranges are only known once all rows have been sampled.
                let sampled = self.channels.len();
                self.channels
                    .push(Channel { route: Route::Sampled { node, keys }, ..channel.clone() });
                let work = Work::Deal { channel: sampled, tasks: self.segments[from].tasks() };
                channel.route = Route::Ranged { node, keys, partitions, sampled };
                channel.from = self.segments.len();
                let (wave, nodes) = (segment.wave, Vec::new());
                self.segments.push(Segment { wave, work, nodes, after: vec![from] });
            }
        }
        self.channels.push(channel);
        self.channels.len() - 1
    }
}

impl Segment {
    fn partitions_at(&self, node: NodeId) -> Option<usize> {
        match self.work {
            Work::Partitions(count) if self.nodes.first() == Some(&node) => Some(count),
            _ => None,
        }
    }
}

/// If `node` is a sort, how many of its keys decide a row's range.
fn range_keys(dataflow: &Dataflow, segment: &Segment, node: NodeId) -> Option<usize> {
    let Task::Operator(operator) = &dataflow.nodes[node].task else { return None };
    let followers = segment.nodes.iter().filter_map(|&id| leading_keys(&dataflow.nodes, id));
    let counts = followers.filter(|(sort, _)| *sort == node).map(|(_, count)| count);
    counts.chain([operator.order()?.columns().len()]).min()
}
