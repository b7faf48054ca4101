//! How many copies of a transform run, and what tells them apart.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use penstock_core::{Error, Result};
use penstock_hop_model::{PartitionMethod, Partitioning, Variables};
use uuid::Uuid;

use super::Planner;
use crate::Lane;

const MOST_COPIES: usize = 1024;

/// Words that Hop's Beam engine reads from the number of copies. They run as one copy.
const BEAM_MARKERS: [&str; 4] = ["BEAM_SINGLE", "SINGLE_BEAM", "BATCH", "OUTPUT"];

impl<'a> Planner<'a> {
    pub(super) fn partitioning(&self, member: usize) -> Option<&'a Partitioning> {
        let partitioning = &self.pipeline.entry(member).partitioning;
        let applies =
            partitioning.method != PartitionMethod::None && self.replacements[member].is_none();
        (applies && !self.execution.configuration.is_beam()).then_some(partitioning)
    }

    pub(super) fn lanes_of(&mut self, member: usize) -> Vec<Lane> {
        let partitions = self.partitions_of(member).unwrap_or_else(|error| {
            let entry = self.pipeline.entry(member);
            self.problems.push(error.within(&entry.name, &entry.position));
            vec![None]
        });
        let copies = partitions.len();
        let lane = |(copy, partition)| Lane { copy, copies, partition };
        partitions.into_iter().enumerate().map(lane).collect()
    }

    fn partitions_of(&self, member: usize) -> Result<Vec<Option<String>>> {
        let checked = |count: usize| match count {
            0 => Err(Error::invalid("it must run in at least one copy")),
            1..=MOST_COPIES => Ok(count),
            _ => Err(Error::limit(format!("{count} copies are more than {MOST_COPIES}"))),
        };
        if let Some(partitioning) = self.partitioning(member) {
            let project = &self.execution.host.project;
            let ids = project.partitions(&partitioning.schema_name, &self.variables)?;
            return checked(ids.len()).map(|_| ids.into_iter().map(Some).collect());
        }
        let copies = self.variables.resolve(&self.pipeline.entry(member).copies);
        // Beam shares out the work by itself, and never multiplies it by the copies.
        let is_single = self.replacements[member].is_some()
            || self.execution.configuration.is_beam()
            || copies.trim().is_empty()
            || BEAM_MARKERS.iter().any(|marker| copies.contains(marker));
        let count = match is_single {
            true => 1,
            false => copies.trim().parse().map_err(|_| {
                Error::invalid(format!("the number of copies, {copies:?}, is not a number"))
            })?,
        };
        Ok(vec![None; checked(count)?])
    }

    pub(super) fn variables_of(&self, name: &str, lane: &Lane) -> Variables {
        let mut variables = self.variables.clone();
        variables.set("Internal.Transform.Name", name);
        variables.set("Internal.Transform.CopyNr", lane.copy.to_string());
        // Unique to the copy and the run, and yet the same on every worker.
        let own = FixedState::default().hash_one((name, lane.copy));
        let id = Uuid::from_u128(self.execution.id.as_u128() ^ u128::from(own >> 2));
        variables.set("Internal.Transform.ID", id.to_string());
        variables.set("Internal.Transform.BundleNr", "0");
        if let Some(id) = &lane.partition {
            variables.set("Internal.Transform.Partition.ID", id);
            variables.set("Internal.Transform.Partition.Number", format!("{:03}", lane.copy));
        }
        variables
    }
}
