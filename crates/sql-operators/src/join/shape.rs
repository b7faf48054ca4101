//! What a join compares and what it gives, apart from any rows.

use std::collections::BTreeSet;

use arrow::array::ArrayRef;
use penstock_core::{Batch, Error, Result, Task};
use penstock_spark_values::{Column, ColumnId, Expr, comparable};
use penstock_sql_plan::{JoinKey, JoinKind};

use crate::layout::Layout;

/// What a probe row gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    Matches,
    /// Without any, itself with nulls.
    MatchesOrItself,
    /// As `MatchesOrItself`, and a second match is an error.
    OneMatchOrItself,
    ItselfIfMatched,
    ItselfIfUnmatched,
    ItselfAndMark,
}

/// The batches of either side are prepared to hold its kept columns, and then its keys.
pub struct Side {
    layout: Layout,
    /// The kept columns, and then the keys.
    exprs: Vec<Expr>,
    pub kept: Vec<Column>,
    /// Those of the kept columns that the join gives, and those that its residual condition reads.
    pub given: Vec<usize>,
    pub tested: Vec<usize>,
}

pub struct Shape {
    pub gives: Gives,
    /// Build rows without a match are given too, with nulls.
    pub keeps_build: bool,
    pub probe: Side,
    pub build: Side,
    /// For each key, whether a null equals a null.
    pub null_safe: Vec<bool>,
    /// Reads the tested columns of the probe side, and then those of the build side.
    pub residual: Option<(Layout, Expr)>,
    /// What its batches hold.
    pub columns: Vec<Column>,
}

impl Shape {
    /// `read` holds the columns that are wanted of it. With `is_flipped`, `build` is the left side
    /// of a left join.
    pub fn new(
        [probe, build]: [Vec<Column>; 2],
        kind: &JoinKind,
        is_flipped: bool,
        condition: &Expr,
        read: &BTreeSet<ColumnId>,
    ) -> Result<Self> {
        let (gives, keeps_build) = match kind {
            JoinKind::Inner => (Gives::Matches, false),
            JoinKind::Left if is_flipped => (Gives::Matches, true),
            JoinKind::Right => (Gives::Matches, true),
            JoinKind::Left => (Gives::MatchesOrItself, false),
            JoinKind::Full => (Gives::MatchesOrItself, true),
            JoinKind::Single => (Gives::OneMatchOrItself, false),
            JoinKind::Semi => (Gives::ItselfIfMatched, false),
            JoinKind::Anti => (Gives::ItselfIfUnmatched, false),
            JoinKind::Exists(_) => (Gives::ItselfAndMark, false),
            JoinKind::In(..) => return Err(Error::internal("a plan with IN was not optimised")),
        };
        let [probe_ids, build_ids] =
            [&probe, &build].map(|side| BTreeSet::from_iter(side.iter().map(|own| own.id)));
        let (mut keys, mut residual) = (Vec::new(), Vec::new());
        for conjunct in condition.clone().conjuncts() {
            match JoinKey::of(&conjunct, &probe_ids, &build_ids) {
                Some(key) => keys.push(key),
                None => residual.push(conjunct),
            }
        }
        let tested = BTreeSet::from_iter(residual.iter().flat_map(Expr::columns));
        let probe = Side::new(&probe, read, &tested, keys.iter().map(|key| key.left.clone()));
        let build_read = if kind.gives_right() { read } else { &BTreeSet::new() };
        let build = Side::new(&build, build_read, &tested, keys.iter().map(|k| k.right.clone()));
        let layout = Layout::new(probe.at(&probe.tested).chain(build.at(&build.tested)));
        let columns = probe.at(&probe.given).chain(build.at(&build.given)).chain(kind.mark());
        Ok(Self {
            gives,
            keeps_build,
            null_safe: keys.iter().map(|key| key.is_null_safe).collect(),
            residual: (!residual.is_empty()).then(|| (layout, Expr::all(residual))),
            columns: columns.cloned().collect(),
            probe,
            build,
        })
    }

    pub fn prepare_build(&self) -> Task {
        let (layout, exprs) = (self.build.layout.clone(), self.build.exprs.clone());
        let kept = self.build.kept.len();
        Task::map(move |batch, out| out.emit(prepare(&layout, &exprs, kept, &batch)?.compact()))
    }

    pub fn prepare_probe(&self, batch: &Batch) -> Result<Batch> {
        prepare(&self.probe.layout, &self.probe.exprs, self.probe.kept.len(), batch)
    }
}

impl Side {
    fn new(
        columns: &[Column],
        given: &BTreeSet<ColumnId>,
        tested: &BTreeSet<ColumnId>,
        keys: impl Iterator<Item = Expr>,
    ) -> Self {
        let is_kept = |column: &&Column| given.contains(&column.id) || tested.contains(&column.id);
        let kept = Vec::from_iter(columns.iter().filter(is_kept).cloned());
        let among = |ids: &BTreeSet<ColumnId>| {
            Vec::from_iter((0..kept.len()).filter(|&index| ids.contains(&kept[index].id)))
        };
        let exprs = kept.iter().map(Column::expr).chain(keys).collect();
        Self {
            layout: Layout::new(columns),
            exprs,
            given: among(given),
            tested: among(tested),
            kept,
        }
    }

    pub fn at<'a>(&'a self, indices: &'a [usize]) -> impl Iterator<Item = &'a Column> {
        indices.iter().map(|&index| &self.kept[index])
    }

    pub fn keys<'a>(&self, prepared: &'a Batch) -> &'a [ArrayRef] {
        &prepared.columns()[self.kept.len()..self.exprs.len()]
    }

    /// The number of a prepared row, which follows its keys in a join that has spilled.
    pub fn number<'a>(&self, prepared: &'a Batch) -> Option<&'a ArrayRef> {
        prepared.columns().get(self.exprs.len())
    }
}

fn prepare(layout: &Layout, exprs: &[Expr], kept: usize, batch: &Batch) -> Result<Batch> {
    let mut arrays = layout.arrays(exprs, batch)?;
    for key in &mut arrays[kept..] {
        *key = comparable(key)?;
    }
    Ok(batch.with_columns(arrays))
}
