//! What each kind of database provides, and how its calls are waited for.

use std::sync::Arc;

use penstock_core::{Code, Error, POLL_INTERVAL, Result, blocking};
use tokio::runtime::{Builder, Runtime};

use crate::{Address, Cells, Change, Column, Kind, Param, Row};

/// Rows are handed on in parts of at most this many.
pub(crate) const ROWS_AT_ONCE: usize = 4096;

/// Says whether to give up.
pub type Interrupt = Arc<dyn Fn() -> bool + Send + Sync>;

/// Gets the rows of a query, in at least one part, and says whether it wants more.
pub type Take<'a> = &'a mut dyn FnMut(&[Column], Vec<Row>) -> Result<bool>;

pub(crate) trait Driver: Send {
    fn waiter(&mut self) -> &mut Waiter;

    /// It changes nothing.
    fn describe(&mut self, sql: &str, kinds: &[Kind]) -> Result<Vec<Column>>;

    fn query(&mut self, sql: &str, params: &[Param], take: Take) -> Result<()>;

    /// Returns how many rows it changed.
    fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64>;

    /// Any number of statements, as they stand. Returns how many rows the first changed or gave.
    fn script(&mut self, sql: &str) -> Result<u64>;

    /// Where there is a quicker way than one statement for each row, these three take it.
    fn insert_all(
        &mut self,
        _table: &str,
        _columns: &[String],
        _cells: Cells,
    ) -> Option<Result<()>> {
        None
    }

    fn change_all(&mut self, _change: &Change, _cells: Cells) -> Option<Result<()>> {
        None
    }

    /// Each row of the result starts with the position, from 1, of the cells that it is for.
    fn query_all(
        &mut self,
        _sql: &str,
        _cells: Cells,
        _limit: Option<usize>,
    ) -> Option<Result<Vec<Row>>> {
        None
    }
}

/// Runs a connection's futures on the thread that needs them, which gives its core up meanwhile.
pub(crate) struct Waiter {
    pub runtime: Runtime,
    pub interrupt: Interrupt,
}

impl Waiter {
    pub fn new(interrupt: Interrupt) -> Result<Self> {
        Ok(Self {
            runtime: Builder::new_current_thread().enable_all().build().map_err(Error::internal)?,
            interrupt,
        })
    }

    pub fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let interrupted = async {
            loop {
                tokio::time::sleep(POLL_INTERVAL).await;
                if (self.interrupt)() {
                    return Err(Error::cancelled());
                }
            }
        };
        blocking(|| {
            self.runtime.block_on(async {
                tokio::select! { biased; done = work => done, done = interrupted => done }
            })
        })
    }

    pub fn connect<T>(
        &self,
        address: &Address,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let late =
            |_| lost(format!("there was no answer within {} s", address.patience().as_secs()));
        self.wait(async { tokio::time::timeout(address.patience(), work).await.map_err(late)? })
    }
}

pub(crate) fn lost(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Io, cause)
}

/// With the causes that its own text leaves out.
pub(crate) fn in_full(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |own| own.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}
