//! One session, with its transaction.

use penstock_core::{Code, Error, Result};

use crate::driver::{Driver, lost};
use crate::{
    Address, Column, Dialect, Interrupt, Kind, Param, Row, Take, mysql, postgres, sql_server,
    sqlite,
};

/// MySQL's number for that warning.
const INCOMPLETE_ROLLBACK: i64 = 1196;

/// What is not committed when it is dropped is rolled back.
pub struct Connection {
    pub(crate) driver: Box<dyn Driver>,
    pub dialect: Dialect,
    is_in_transaction: bool,
    /// How many attempts are under way, one within the other.
    depth: usize,
}

impl Connection {
    pub fn open(address: &Address, interrupt: Interrupt) -> Result<Self> {
        let driver = match address.dialect {
            Dialect::Postgres => postgres::open(address, interrupt),
            Dialect::MySql => mysql::open(address, interrupt),
            Dialect::Sqlite => sqlite::open(address, interrupt),
            Dialect::SqlServer => sql_server::open(address, interrupt),
        };
        let driver = driver.map_err(|error| match error.code {
            Code::BadValue | Code::Io => {
                lost(format!("cannot connect to {address}: {}", error.message))
            }
            _ => error,
        });
        Ok(Self { driver: driver?, dialect: address.dialect, is_in_transaction: false, depth: 0 })
    }

    pub fn interrupt_when(&mut self, interrupt: Interrupt) {
        self.driver.waiter().interrupt = interrupt;
    }

    pub fn describe(&mut self, sql: &str, kinds: &[Kind]) -> Result<Vec<Column>> {
        self.attempt(|own| own.driver.describe(sql, kinds))
    }

    pub fn query(&mut self, sql: &str, params: &[Param], take: Take) -> Result<()> {
        self.driver.query(sql, params, take)
    }

    /// Reads at most `limit` rows, if there is one.
    pub fn fetch(
        &mut self,
        sql: &str,
        params: &[Param],
        limit: Option<usize>,
    ) -> Result<(Vec<Column>, Vec<Row>)> {
        let (mut columns, mut all, limit) = (Vec::new(), Vec::new(), limit.unwrap_or(usize::MAX));
        self.query(sql, params, &mut |own, rows| {
            columns = own.to_vec();
            all.extend(rows);
            Ok(all.len() < limit)
        })?;
        all.truncate(limit);
        Ok((columns, all))
    }

    /// The first value of the first row.
    pub fn integer(&mut self, sql: &str, params: &[Param]) -> Result<Option<i64>> {
        Ok(self.fetch(sql, params, None)?.1.first().and_then(|row| row.first()?.as_integer()))
    }

    pub fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        self.driver.execute(sql, params)
    }

    /// Any number of statements, as they stand. Returns how many rows the first changed or gave.
    pub fn script(&mut self, sql: &str) -> Result<u64> {
        self.driver.script(sql)
    }

    /// Unless a transaction is open already.
    pub fn begin(&mut self) -> Result<()> {
        if !self.is_in_transaction {
            self.script(match self.dialect {
                // A transaction that DDL ends there is followed by another.
                Dialect::MySql => "SET autocommit = 0",
                Dialect::Sqlite => "BEGIN IMMEDIATE",
                _ => "BEGIN TRANSACTION",
            })?;
            self.is_in_transaction = true;
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        self.end("COMMIT")
    }

    pub fn roll_back(&mut self) -> Result<()> {
        self.end("ROLLBACK")
    }

    fn end(&mut self, word: &str) -> Result<()> {
        match (std::mem::take(&mut self.is_in_transaction), self.dialect) {
            (false, _) => Ok(()),
            (true, Dialect::MySql) => self.script(&format!("{word}; SET autocommit = 1")).map(drop),
            (true, _) => self.script(word).map(drop),
        }
    }

    /// If the server refuses any of `work`, none of it stays and the transaction goes on.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.is_in_transaction {
            return work(self);
        }
        let named = |words: &str| format!("{words} penstock_{}", self.depth);
        let (set, back, release) = match self.dialect {
            Dialect::SqlServer => (named("SAVE TRANSACTION"), named("ROLLBACK TRANSACTION"), None),
            Dialect::MySql => (named("SAVEPOINT"), named("ROLLBACK TO"), None),
            _ => (named("SAVEPOINT"), named("ROLLBACK TO"), Some(named("RELEASE"))),
        };
        self.script(&set)?;
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        match &outcome {
            Ok(_) => {}
            Err(error) if error.code != Code::BadValue => return outcome,
            Err(error) => {
                self.script(&back).map_err(|_| Error::failed(&error.message))?;
                // It warns of a table without transactions, in which some of the rows have stayed.
                let is_incomplete = |row: &Row| {
                    row.get(1).and_then(|own| own.as_integer()) == Some(INCOMPLETE_ROLLBACK)
                };
                if self.dialect == Dialect::MySql
                    && self.fetch("SHOW WARNINGS", &[], None)?.1.iter().any(is_incomplete)
                {
                    let hint = "the table's engine cannot take rows back; use InnoDB";
                    return Err(Error::failed(&error.message).hint(hint));
                }
            }
        }
        release.map(|own| self.script(&own)).transpose().and(outcome)
    }
}
