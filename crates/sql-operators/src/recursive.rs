//! Recursive queries. Each round is a run of its own.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{
    BatchStore, Batches, Emitter, Error, NodeContext, Operator, Owner, Result, Runner, Source,
    Splits, Stored, inputs, splits_of,
};
use penstock_engine::Embedded;
use penstock_spark_values::ColumnId;
use penstock_sql_plan::Plan;

use crate::Builder;
use crate::demand::Demand;

/// For each recursion under way, what its latest round gave.
pub type LastRounds = HashMap<ColumnId, Round>;

#[derive(Clone)]
pub struct Round(Arc<Vec<Stored>>);

impl Source for Round {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        Ok(splits_of((0..self.0.len()).map(move |index| self.0[index].load())))
    }
}

/// Its input is the anchor.
pub struct Recursive {
    pub id: ColumnId,
    pub step: Plan,
    pub most_rounds: u32,
    pub most_rows: u64,
    pub enclosing: LastRounds,
    pub demand: Demand,
}

impl Operator for Recursive {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [anchor] = inputs(all)?;
        let mut store = BatchStore::new(out.cx());
        let mut round = anchor.map(|batch| store.keep(&batch?)).collect::<Result<Vec<_>>>()?;
        let (mut rounds, mut rows) = (0, 0);
        while !round.is_empty() {
            for stored in &round {
                let batch = stored.load()?;
                rows += batch.len() as u64;
                check_rows(rows, self.most_rows)?;
                out.emit(batch)?;
            }
            if self.demand.is_met() || self.demand.rows.is_some_and(|wanted| rows >= wanted) {
                break;
            }
            if rounds == self.most_rounds {
                return Err(Error::limit(format!(
                    "the recursion has not ended after {rounds} rounds"
                ))
                .condition("RECURSION_LEVEL_LIMIT_EXCEEDED")
                .hint("make it end, or allow more rounds with MAX RECURSION LEVEL"));
            }
            rounds += 1;
            round = self.next_round(Round(Arc::new(round)), rows, out.cx())?;
        }
        Ok(())
    }
}

impl Recursive {
    /// `rows` came before it. One round alone may pass the limit many times over.
    fn next_round(&self, last: Round, mut rows: u64, cx: &NodeContext) -> Result<Vec<Stored>> {
        let own = cx.owner();
        let owner = Arc::new(Owner {
            name: own.name.clone(),
            copy: own.copy,
            kind: own.kind.clone(),
            position: own.position.clone(),
            callers: Vec::new(),
            counters: Default::default(),
        });
        let mut builder = Builder { last_rounds: self.enclosing.clone(), ..Builder::new() };
        builder.last_rounds.insert(self.id, last);
        let port = builder.lower(&self.step, &owner)?;
        let round = Arc::new(Mutex::new(Vec::new()));
        let (kept, mut store) = (round.clone(), BatchStore::new(cx));
        let most_rows = self.most_rows;
        builder.sink(port, &owner, move |batch| {
            rows += batch.len() as u64;
            check_rows(rows, most_rows)?;
            store.keep(&batch).map(|own| kept.lock().push(own))
        });
        Embedded.run(builder.finish(), &cx.run().child(None)?).map_err(without_subject)?;
        Ok(std::mem::take(&mut *round.lock()))
    }
}

fn check_rows(rows: u64, most: u64) -> Result<()> {
    if rows < most {
        return Ok(());
    }
    Err(Error::limit(format!("the recursion has not ended after {most} rows"))
        .condition("RECURSION_ROW_LIMIT_EXCEEDED")
        .hint("make it end, or raise spark.sql.cteRecursionRowLimit"))
}

/// The run of the whole query names its owner again.
fn without_subject(error: Error) -> Error {
    let bare = Error::new(error.code, &error.message).in_data(error.data.clone());
    let placed = error.position.iter().cloned().fold(bare, Error::at);
    error.hint.iter().fold(placed, Error::hint)
}
