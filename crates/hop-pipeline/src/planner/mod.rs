//! Plans a pipeline's transforms in order, copy by copy, and joins them up by its hops.

mod exclusions;
mod frozen;
mod guard;
mod lanes;
mod meeting;
mod plan;
mod rejects;
mod routing;
mod steps;

use std::sync::Arc;

use penstock_core::{
    Counters, Dataflow, Error, Input, Node, NodeId, Owner, Place, Port, Result, Task,
};
use penstock_hop_model::Variables;
use penstock_hop_values::{FieldId, Schema};

pub use self::exclusions::ALLOW_UNSUPPORTED;
pub use self::frozen::Frozen;
pub use self::plan::{Finished, Plan};
use crate::step::Body;
use crate::usage::Usage;
use crate::{Call, Execution, Lane, Launch, Override, Pipeline, Purpose, Step};

/// One input of a transform's copy.
#[derive(Clone, Default)]
pub(crate) struct Feed {
    /// For a side input, the transform that it is meant to come from.
    pub name: String,
    pub schema: Schema,
    pub from: Vec<Port>,
}

/// Rows that a hop brings to one copy of a transform.
struct Arrival {
    hop: usize,
    port: Port,
    schema: Schema,
}

/// The copy of a transform that is being planned.
struct Site {
    member: usize,
    lane: Lane,
    owner: Arc<Owner>,
    variables: Variables,
}

/// What a planned copy gives.
struct Outputs {
    node: NodeId,
    /// Gives the main rows.
    port: Port,
    main: Schema,
    targets: Vec<Schema>,
    rejects: Schema,
}

struct Planner<'a> {
    pipeline: &'a Pipeline,
    execution: Arc<Execution>,
    variables: Variables,
    replacements: Vec<Option<Override>>,
    dataflow: Dataflow,
    usage: Usage,
    problems: Vec<Error>,
    calls: Vec<Call>,
    /// These four are by member, and the first three then by copy.
    lanes: Vec<Vec<Lane>>,
    arrivals: Vec<Vec<Vec<Arrival>>>,
    principals: Vec<Vec<NodeId>>,
    /// Whether a member's fields are only a guess, as it or one before it could not be planned.
    guessed: Vec<bool>,
    /// Inputs, as node and slot, with their fields and the member that they belong to.
    prunable: Vec<(NodeId, usize, Vec<FieldId>, usize)>,
}

impl<'a> Planner<'a> {
    fn new(pipeline: &'a Pipeline, execution: Arc<Execution>, launch: &Launch) -> Result<Self> {
        let count = pipeline.members.len();
        let mut replacements = vec![None; count];
        for (name, replacement) in &launch.replacements {
            if let Some(member) = pipeline.member_named(name) {
                replacements[member] = Some(replacement.clone());
            }
        }
        let mut planner = Self {
            pipeline,
            variables: execution.scope.variables(),
            execution,
            replacements,
            dataflow: Dataflow::default(),
            usage: Usage::default(),
            problems: pipeline.problems.clone(),
            calls: Vec::new(),
            lanes: Vec::new(),
            arrivals: Vec::new(),
            principals: vec![Vec::new(); count],
            guessed: vec![false; count],
            prunable: Vec::new(),
        };
        for member in 0..count {
            let lanes = planner.lanes_of(member);
            planner.execution.count_transforms(lanes.len())?;
            planner.arrivals.push(lanes.iter().map(|_| Vec::new()).collect());
            planner.lanes.push(lanes);
        }
        Ok(planner)
    }

    /// Returns each planned transform's name and output fields.
    fn plan_all(&mut self, taps: &[(usize, Override)]) -> Vec<(String, Schema)> {
        let mut schemas = Vec::new();
        for member in self.members_to_plan(taps) {
            let mut tapped = Feed::default();
            let mut last_site = None;
            for lane in self.lanes[member].clone() {
                let site = self.site(member, lane);
                let outputs = self.plan_copy(&site);
                self.route(&site, &outputs);
                tapped.from.extend(self.tapped_ports(member, &outputs));
                tapped.schema = outputs.main;
                last_site = Some(site);
            }
            for ((_, tap), site) in
                taps.iter().filter(|tap| tap.0 == member).zip(last_site.iter().cycle())
            {
                let mut feeds = vec![tapped.clone()];
                let step = self.plan_step(site, &mut feeds, &**tap);
                self.add_step(site, step.placed(Place::Submitter), feeds, Some("tap"));
            }
            schemas.push((self.pipeline.entry(member).name.clone(), tapped.schema));
        }
        self.usage.settle();
        for (node, slot, fields, member) in &self.prunable {
            self.dataflow.nodes[*node].inputs[*slot].unused = self.usage.unused(fields, *member);
        }
        schemas
    }

    fn members_to_plan(&self, taps: &[(usize, Override)]) -> Vec<usize> {
        let count = self.pipeline.members.len();
        let mut needed = vec![self.execution.purpose != Purpose::Preview; count];
        taps.iter().for_each(|(member, _)| needed[*member] = true);
        if self.execution.purpose == Purpose::Preview {
            for member in (0..count).rev() {
                needed[member] |= self.hops_from(member).any(|(_, to)| needed[to]);
            }
        }
        (0..count).filter(|&member| needed[member]).collect()
    }

    fn site(&self, member: usize, lane: Lane) -> Site {
        let entry = self.pipeline.entry(member);
        let owner = Arc::new(Owner {
            name: entry.name.clone(),
            copy: lane.copy,
            kind: entry.plugin.clone(),
            position: entry.position.clone(),
            callers: self.execution.callers.clone(),
            counters: Counters::default(),
        });
        let variables = self.variables_of(&entry.name, &lane);
        Site { member, lane, owner, variables }
    }

    fn plan_copy(&mut self, site: &Site) -> Outputs {
        let member = &self.pipeline.members[site.member];
        let mut feeds = self.feeds_of(site);
        let input = feeds[0].schema.clone();
        let mut step = match (self.replacements[site.member].clone(), &member.settings) {
            (Some(replacement), _) => self.plan_step(site, &mut feeds, &*replacement),
            (None, Ok(settings)) => self.plan_step(site, &mut feeds, &|cx| settings.plan(cx)),
            (None, Err(error)) => self.plan_step(site, &mut feeds, &|_| Err(error.clone())),
        };
        self.note_exclusion(site, &step);
        let (main, targets) = (step.output.clone(), std::mem::take(&mut step.targets));
        let rejects = step.rejects.take().unwrap_or(input);
        let stand_ins = std::mem::take(&mut step.stand_ins);
        let node = self.add_step(site, step, feeds, None);
        let awaited = member.waits_for.iter().flat_map(|&other| &self.principals[other]);
        self.dataflow.nodes[node].after = awaited.copied().collect();
        self.principals[site.member].push(node);
        let mut outputs = Outputs { node, port: Port::main(node), main, targets, rejects };
        self.drop_stand_ins(site, &mut outputs, &stand_ins);
        outputs
    }

    fn add_step(
        &mut self,
        site: &Site,
        step: Step,
        feeds: Vec<Feed>,
        role: Option<&'static str>,
    ) -> NodeId {
        let mut inputs: Vec<Input> = feeds.iter().map(|f| Input::new(f.from.clone())).collect();
        let fields_of = |slot: usize| feeds[slot].schema.iter().map(|field| field.id).collect();
        let mut prepared = vec![false; feeds.len()];
        // A preparation may change the number of rows, so the first one counts those that are read.
        let counts_early = feeds.len() == 1 && !step.preparations.is_empty();
        for (slot, task) in step.preparations {
            let from = std::mem::take(&mut inputs[slot].from);
            let node = self.assist(site, "prepare", task, from);
            inputs[slot].from = vec![Port::main(node)];
            if !std::mem::replace(&mut prepared[slot], true) {
                self.prunable.push((node, 0, fields_of(slot), site.member));
                self.dataflow.nodes[node].counts_reads = counts_early && role.is_none();
            }
        }
        let (task, inputs) = match step.body {
            Body::Task(task) => {
                let node = self.dataflow.nodes.len();
                for slot in (0..feeds.len()).filter(|&slot| !prepared[slot]) {
                    self.prunable.push((node, slot, fields_of(slot), site.member));
                }
                if step.reads_only_prepared {
                    self.prunable.push((node, 0, fields_of(0), site.member + 1));
                }
                (task, inputs)
            }
            Body::Embedded { plan, entry, exit } => {
                let exit = self.embed(*plan, entry.as_deref(), exit.as_deref(), inputs);
                (Task::identity(), vec![Input::new(Vec::from_iter(exit.map(Port::main)))])
            }
        };
        let (place, counts_reads) = (step.place, role.is_none() && !counts_early);
        let node = Node::new(site.owner.clone(), task, inputs);
        self.dataflow.add(Node { role, place, counts_reads, ..node })
    }

    /// Adds another pipeline's nodes, and returns the one that gives its rows.
    fn embed(
        &mut self,
        plan: Plan,
        entry: Option<&str>,
        exit: Option<&str>,
        inputs: Vec<Input>,
    ) -> Option<NodeId> {
        let [entry, exit] = [entry, exit].map(|name| plan.node_of(name?));
        let shift = self.dataflow.embed(plan.dataflow);
        if let Some(entry) = entry {
            self.dataflow.nodes[shift + entry].inputs = inputs.into_iter().take(1).collect();
        }
        self.calls.extend(plan.calls);
        self.problems.extend(plan.problems);
        exit.map(|exit| shift + exit)
    }

    /// Adds a node that works for `site`'s transform.
    fn assist(&mut self, site: &Site, role: &'static str, task: Task, from: Vec<Port>) -> NodeId {
        self.dataflow.add(Node::assistant(site.owner.clone(), role, task, from))
    }

    /// Each hop's index and where it leads.
    fn hops_from(&self, member: usize) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        let pipeline = self.pipeline;
        pipeline.members[member].hops_out.iter().map(|&hop| (hop, pipeline.hops[hop].1))
    }

    fn note(&mut self, owner: &Owner, problem: Error) {
        let problem = owner.blame(problem);
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}
