//! One statement for many rows, with the result that one for each would have.

use penstock_core::{Code, Error, Result};

use crate::{Cells, Connection, Dialect, Param, Row};

/// An `UPDATE` or a `DELETE`. Its values are those for `assignments`, and then those for `condition`.
#[derive(Clone)]
pub struct Change {
    pub table: String,
    /// There are none for a `DELETE`.
    pub assignments: Option<String>,
    pub condition: String,
}

impl Change {
    pub fn sql(&self) -> String {
        self.joined_with("")
    }

    pub(crate) fn joined_with(&self, rows: &str) -> String {
        let Self { table, assignments, condition } = self;
        let join = |word| if rows.is_empty() { String::new() } else { format!(" {word} {rows}") };
        match assignments {
            Some(own) => format!("UPDATE {table} SET {own}{} WHERE {condition}", join("FROM")),
            None => format!("DELETE FROM {table}{} WHERE {condition}", join("USING")),
        }
    }
}

fn marks(count: usize) -> String {
    format!("({})", vec!["?"; count].join(", "))
}

pub(crate) fn insert_sql(table: &str, columns: &[String], rows: usize) -> String {
    format!(
        "INSERT INTO {table} ({}) VALUES {}",
        columns.join(", "),
        vec![marks(columns.len()); rows].join(", ")
    )
}

/// `table` and `columns` are quoted.
impl Connection {
    pub fn insert(&mut self, table: &str, columns: &[String], cells: Cells) -> Result<()> {
        if let Some(done) =
            (cells.rows.len() > 1).then(|| self.driver.insert_all(table, columns, cells)).flatten()
        {
            return done;
        }
        let most_values = match self.dialect {
            Dialect::MySql => 10_000,
            Dialect::SqlServer => 1000,
            Dialect::Postgres | Dialect::Sqlite => 1,
        };
        let (at_once, mut sql) = ((most_values / columns.len().max(1)).max(1), (0, String::new()));
        for rows in cells.rows.chunks(at_once) {
            if sql.0 != rows.len() {
                sql = (rows.len(), insert_sql(table, columns, rows.len()));
            }
            self.execute(&sql.1, &Vec::from_iter(rows.iter().flat_map(|&row| cells.params(row))))?;
        }
        Ok(())
    }

    pub fn insert_row(&mut self, table: &str, columns: &[String], params: &[Param]) -> Result<()> {
        self.execute(&insert_sql(table, columns, 1), params).map(drop)
    }

    /// Returns the key that the database gave the row. PostgreSQL takes it from the column `key`.
    pub fn insert_for_key(
        &mut self,
        table: &str,
        columns: &[String],
        params: &[Param],
        key: &str,
    ) -> Result<i64> {
        let sql = insert_sql(table, columns, 1);
        let found = match self.dialect {
            Dialect::Postgres => self.integer(&format!("{sql} RETURNING {key}"), params)?,
            Dialect::SqlServer => {
                self.integer(&format!("{sql}; SELECT CAST(SCOPE_IDENTITY() AS bigint)"), params)?
            }
            Dialect::MySql => self
                .execute(&sql, params)
                .and_then(|_| self.integer("SELECT LAST_INSERT_ID()", &[]))?,
            Dialect::Sqlite => self
                .execute(&sql, params)
                .and_then(|_| self.integer("SELECT last_insert_rowid()", &[]))?,
        };
        found.ok_or_else(|| Error::bad_value("the database generated no key"))
    }

    /// No two of the cells' rows may lead to the same row of the table.
    pub fn change(&mut self, change: &Change, cells: Cells) -> Result<()> {
        let at_once =
            (cells.rows.len() > 1).then(|| self.driver.change_all(change, cells)).flatten();
        at_once.unwrap_or_else(|| {
            let sql = change.sql();
            cells.rows.iter().try_for_each(|&row| self.execute(&sql, &cells.params(row)).map(drop))
        })
    }

    /// For each of the cells' rows, the first rows that the query gives.
    pub fn query_each(
        &mut self,
        sql: &str,
        cells: Cells,
        limit: Option<usize>,
    ) -> Result<Vec<Vec<Row>>> {
        let is_many = cells.rows.len() > 1 && !cells.columns.is_empty();
        let Some(found) = is_many.then(|| self.driver.query_all(sql, cells, limit)).flatten()
        else {
            return cells
                .rows
                .iter()
                .map(|&row| Ok(self.fetch(sql, &cells.params(row), limit)?.1))
                .collect();
        };
        let mut each = vec![Vec::new(); cells.rows.len()];
        for mut row in found? {
            let position = row.remove(0).as_integer().unwrap_or(0) as usize;
            each.get_mut(position.wrapping_sub(1))
                .ok_or_else(|| Error::internal("a row answers no key"))?
                .push(row);
        }
        Ok(each)
    }

    /// As [`query_each`](Self::query_each), but a row whose query is refused fails by itself.
    pub fn try_each(
        &mut self,
        sql: &str,
        cells: Cells,
        limit: Option<usize>,
    ) -> Result<Vec<Result<Vec<Row>>>> {
        if cells.rows.is_empty() {
            return Ok(Vec::new());
        }
        match self.attempt(|own| own.query_each(sql, cells, limit)) {
            Ok(all) => Ok(all.into_iter().map(Ok).collect()),
            Err(error) if error.code != Code::BadValue => Err(error),
            Err(error) if cells.rows.len() == 1 => Ok(vec![Err(error)]),
            Err(_) => {
                let (first, second) = cells.rows.split_at(cells.rows.len() / 2);
                let mut all = self.try_each(sql, Cells { rows: first, ..cells }, limit)?;
                all.extend(self.try_each(sql, Cells { rows: second, ..cells }, limit)?);
                Ok(all)
            }
        }
    }

    /// The next values of a sequence, whose name is quoted.
    pub fn next_values(&mut self, sequence: &str, count: usize) -> Result<Vec<i64>> {
        let missing = || Error::bad_value("the sequence gave no value");
        match self.dialect {
            Dialect::Postgres => {
                let sql = "SELECT nextval(CAST(? AS regclass)) FROM generate_series(1, ?)";
                let (_, rows) =
                    self.fetch(sql, &[Param::text(sequence), Param::integer(count as i64)], None)?;
                rows.iter()
                    .map(|row| row.first().and_then(|own| own.as_integer()).ok_or_else(missing))
                    .collect()
            }
            Dialect::Sqlite => Err(Error::invalid("SQLite has no sequences")),
            _ => {
                let sql = format!("SELECT NEXT VALUE FOR {sequence}");
                (0..count).map(|_| self.integer(&sql, &[])?.ok_or_else(missing)).collect()
            }
        }
    }
}
