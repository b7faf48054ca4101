//! Cuts a dataflow into segments, which only the exchange connects.
//!
//! Segments run in waves. An even wave is one segment, on the submitter; an odd wave is one job.

mod channels;
mod pieces;

use penstock_core::{Dataflow, NodeId, Port, Shard, ShardSize};
use penstock_engine::Layout;
use serde::{Deserialize, Serialize};

use self::pieces::{Piece, Reach};

#[derive(Default, Deserialize, Serialize)]
pub struct Cut {
    /// Each comes after those that it needs.
    pub segments: Vec<Segment>,
    pub channels: Vec<Channel>,
}

#[derive(Deserialize, Serialize)]
pub struct Segment {
    pub wave: usize,
    pub work: Work,
    /// In the dataflow's order.
    pub nodes: Vec<NodeId>,
    /// The segments that must have finished.
    pub after: Vec<usize>,
}

#[derive(Clone, Deserialize, Serialize)]
pub enum Work {
    /// One task sees all rows.
    Whole,
    /// Each task reads one shard of the source that is the first node.
    Shards(Vec<Shard>),
    /// Each task gives one partition of the rows to the operator that is the first node.
    Partitions(usize),
    /// Has no node. Each task deals what one task wrote to a sampled channel into key ranges.
    Deal { channel: usize, tasks: usize },
}

/// Rows that leave a segment.
#[derive(Clone, Deserialize, Serialize)]
pub struct Channel {
    pub from: usize,
    /// Ports of one stage, whose rows rejoin before they are written.
    pub ports: Vec<Port>,
    pub unused: Vec<usize>,
    pub route: Route,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub enum Route {
    /// Every task that reads it gets all rows.
    Whole,
    /// Partitioned for the keyed operator `node`.
    Hashed { node: NodeId, partitions: usize },
    /// Whole, with a sample of the first `keys` keys of the sort `node`.
    Sampled { node: NodeId, keys: usize },
    /// Partitioned into ranges of those keys, by the samples of the channel `sampled`.
    Ranged { node: NodeId, keys: usize, partitions: usize, sampled: usize },
}

impl Segment {
    pub fn is_on_submitter(&self) -> bool {
        self.wave.is_multiple_of(2)
    }

    pub fn tasks(&self) -> usize {
        match &self.work {
            Work::Whole => 1,
            Work::Shards(shards) => shards.len(),
            Work::Partitions(tasks) | Work::Deal { tasks, .. } => *tasks,
        }
    }
}

impl Cut {
    /// Reads through the large input files, to find where they can be cut.
    pub fn new(dataflow: &Dataflow, size: ShardSize) -> Self {
        let layout = Layout::new(dataflow);
        let pieces = pieces::of(dataflow, &layout, size);
        let mut cut = Self::default();
        let mut ranks = ranks(&pieces).into_iter().zip(pieces).collect::<Vec<_>>();
        ranks.sort_by_key(|(rank, _)| *rank);
        let mut previous = None;
        for (rank, piece) in ranks {
            match cut.segments.last_mut().filter(|_| !piece.is_parallel() && previous == Some(rank))
            {
                Some(segment) => segment.nodes.extend(piece.nodes),
                None => cut.add(rank.wave, piece),
            }
            previous = Some(rank);
        }
        cut.segments.iter_mut().for_each(|segment| segment.nodes.sort_unstable());
        cut.connect(dataflow, &layout);
        cut
    }

    fn add(&mut self, wave: usize, Piece { reach, nodes, .. }: Piece) {
        let work = match reach {
            Reach::Parallel(work) => work,
            Reach::Worker | Reach::Submitter => Work::Whole,
        };
        let segment = |work, nodes| Segment { wave, work, nodes, after: Vec::new() };
        self.segments.push(segment(work, nodes));
    }
}

/// Pieces of equal rank that are not parallel become one segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    wave: usize,
    /// Even for one task, and odd for a parallel piece.
    depth: usize,
}

/// The earliest rank that each piece can have.
fn ranks(pieces: &[Piece]) -> Vec<Rank> {
    let round_up =
        |least: usize, is_odd: bool| least + usize::from(least % 2 != usize::from(is_odd));
    let mut ranks: Vec<Rank> = Vec::new();
    for piece in pieces {
        let needed = || piece.needs.iter().map(|&earlier| (ranks[earlier], &pieces[earlier]));
        let is_remote = !matches!(piece.reach, Reach::Submitter);
        let wave = round_up(needed().map(|(rank, _)| rank.wave).max().unwrap_or(0), is_remote);
        let same_wave = needed().filter(|(rank, _)| rank.wave == wave);
        let depth = same_wave.map(|(rank, other)| rank.depth + usize::from(other.is_parallel()));
        ranks.push(Rank { wave, depth: round_up(depth.max().unwrap_or(0), piece.is_parallel()) });
    }
    // An endless source runs beside all that could stop it.
    let last = round_up(ranks.iter().map(|rank| rank.wave).max().unwrap_or(0), false);
    for (rank, _) in ranks.iter_mut().zip(pieces).filter(|(_, piece)| piece.is_endless) {
        rank.wave = last;
    }
    ranks
}
