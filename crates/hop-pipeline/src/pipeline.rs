//! A pipeline file with its settings read and its hops sorted out, ready to be planned many times.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_hop_model::{ErrorHandling, PipelineFile, TransformEntry};

use crate::transform::AnyTransform;
use crate::{Links, Registry};

pub struct Pipeline {
    pub file: Arc<PipelineFile>,
    /// The transforms that run, each after those that it reads or waits for.
    pub(crate) members: Vec<Member>,
    /// The enabled hops in the file's order, as indices into `members`.
    pub(crate) hops: Vec<(usize, usize)>,
    /// For the two members of an error hop, the index of its handling in the file.
    handlings: HashMap<(usize, usize), usize>,
    pub(crate) problems: Vec<Error>,
}

pub(crate) struct Member {
    index_in_file: usize,
    pub settings: Result<Box<dyn AnyTransform>>,
    pub links: Links,
    pub waits_for: Vec<usize>,
    /// Indices into the pipeline's `hops`.
    pub hops_out: Vec<usize>,
}

impl Pipeline {
    /// Never fails: what is wrong shows in the plan, so that all of it can be listed.
    pub fn new(file: Arc<PipelineFile>, registry: &Registry) -> Self {
        let mut problems = Vec::new();
        let mut by_name = HashMap::new();
        for (index, entry) in file.transforms.iter().enumerate() {
            if *by_name.entry(entry.name.to_lowercase()).or_insert(index) != index {
                let twice = Error::invalid("two transforms have this name");
                problems.push(twice.within(&entry.name, &entry.position));
            }
        }
        let find = |name: &str| by_name.get(&name.to_lowercase()).copied();

        let mut has_hop = vec![false; file.transforms.len()];
        let (mut hops, mut seen) = (Vec::new(), HashSet::new());
        for hop in &file.hops {
            let (Some(from), Some(to)) = (find(&hop.from), find(&hop.to)) else {
                let message =
                    format!("the hop from {:?} to {:?} has a loose end", hop.from, hop.to);
                problems.push(Error::warning(message).at(hop.position.clone()));
                continue;
            };
            (has_hop[from], has_hop[to]) = (true, true);
            if hop.enabled && seen.insert((from, to)) {
                hops.push((from, to));
            }
        }
        let mut runs: Vec<bool> = has_hop.iter().map(|has_hop| !has_hop).collect();
        hops.iter().for_each(|&(from, to)| (runs[from], runs[to]) = (true, true));

        let read = |(index_in_file, entry): (usize, &TransformEntry)| {
            let settings = registry.find(&entry.plugin).and_then(|p| p.parse(&entry.element));
            let links = settings.as_ref().map(|settings| settings.links()).unwrap_or_default();
            let awaited = links.waits_for.iter().filter_map(|name| find(name));
            let waits_for = awaited.filter(|&index| runs[index]).collect();
            Member { index_in_file, settings, links, waits_for, hops_out: Vec::new() }
        };
        let running = file.transforms.iter().enumerate().filter(|(index, _)| runs[*index]);
        let mut members: Vec<Member> = running.map(read).collect();

        let ranks = rank(&members, &hops, file.transforms.len());
        if let Some(stuck) = members.iter().find(|member| ranks[member.index_in_file].is_none()) {
            let entry = &file.transforms[stuck.index_in_file];
            let error = Error::invalid("it is in or after a loop, which a pipeline cannot have");
            problems.push(error.within(&entry.name, &entry.position));
        }
        members.retain(|member| ranks[member.index_in_file].is_some());
        members.sort_by_key(|member| ranks[member.index_in_file]);
        for member in &mut members {
            member.waits_for = member.waits_for.iter().filter_map(|&index| ranks[index]).collect();
        }
        let hops = Vec::from_iter(hops.iter().filter_map(|&(from, to)| ranks[from].zip(ranks[to])));
        hops.iter().enumerate().for_each(|(hop, &(from, _))| members[from].hops_out.push(hop));
        let member = |name: &str| ranks[find(name)?];
        // Backwards, so that the first of two handlings counts.
        let handlings = (file.error_handling.iter().enumerate().rev())
            .filter_map(|(index, own)| Some(((member(&own.source)?, member(&own.target)?), index)))
            .collect();
        Self { file, members, hops, handlings, problems }
    }

    pub(crate) fn entry(&self, member: usize) -> &TransformEntry {
        &self.file.transforms[self.members[member].index_in_file]
    }

    /// There are none for a transform that does not run.
    pub fn links_of(&self, transform: &str) -> Links {
        self.member_named(transform).map(|at| self.members[at].links.clone()).unwrap_or_default()
    }

    pub(crate) fn member_named(&self, name: &str) -> Option<usize> {
        (0..self.members.len()).find(|&member| same_name(&self.entry(member).name, name))
    }

    /// An enabled hop decides, whatever the handling's own flag says.
    pub(crate) fn error_handling(&self, from: usize, to: usize) -> Option<&ErrorHandling> {
        self.handlings.get(&(from, to)).map(|&index| &self.file.error_handling[index])
    }
}

/// Hop ignores letter case in the names of transforms.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// A topological order that keeps to the file's where it can. Those in or after a loop get none.
fn rank(members: &[Member], hops: &[(usize, usize)], count: usize) -> Vec<Option<usize>> {
    let waits = members.iter().flat_map(|m| m.waits_for.iter().map(|&w| (w, m.index_in_file)));
    let (mut next, mut pending) = (vec![Vec::new(); count], vec![0usize; count]);
    for (from, to) in hops.iter().copied().chain(waits) {
        next[from].push(to);
        pending[to] += 1;
    }
    let mut ready: BTreeSet<usize> =
        members.iter().map(|m| m.index_in_file).filter(|&index| pending[index] == 0).collect();
    let (mut ranks, mut rank) = (vec![None; count], 0);
    while let Some(index) = ready.pop_first() {
        ranks[index] = Some(rank);
        rank += 1;
        for &to in &next[index] {
            pending[to] -= 1;
            if pending[to] == 0 {
                ready.insert(to);
            }
        }
    }
    ranks
}
