//! `SHOW` and `DESCRIBE`.

use penstock_core::Result;

use super::Parser;
use super::statement::DATABASE;
use crate::ast::{Describe, Name, Show, StatementKind};

impl Parser<'_> {
    pub(super) fn show(&mut self) -> Result<StatementKind> {
        Ok(StatementKind::Show(if self.eat_any(&["DATABASES", "SCHEMAS", "NAMESPACES"]) {
            Show::Databases { pattern: self.pattern()? }
        } else if self.eat("TABLES") {
            Show::Tables { database: self.container()?, pattern: self.pattern()? }
        } else if self.eat("VIEWS") {
            Show::Views { database: self.container()?, pattern: self.pattern()? }
        } else if self.eat("COLUMNS") {
            let mut table = self.container()?.ok_or_else(|| self.expected("IN"))?;
            if let (Some(database), 1) = (self.container()?, table.parts.len()) {
                table.parts.splice(..0, database.parts);
            }
            Show::Columns { table }
        } else if self.eat("TBLPROPERTIES") {
            let table = self.name()?;
            let key = if self.at("(") { Some(self.enclosed(Self::property_key)?) } else { None };
            Show::Properties { table, key }
        } else if self.eat_any(&["FUNCTIONS", "ALL FUNCTIONS", "SYSTEM FUNCTIONS"]) {
            Show::Functions { pattern: self.pattern()? }
        } else {
            return self.other_object("SHOW", "DATABASES, TABLES, VIEWS, COLUMNS or the like");
        }))
    }

    fn container(&mut self) -> Result<Option<Name>> {
        if self.eat_any(&["IN", "FROM"]) { self.name().map(Some) } else { Ok(None) }
    }

    fn pattern(&mut self) -> Result<Option<String>> {
        if self.eat("LIKE") || self.is_at_string() { self.string().map(Some) } else { Ok(None) }
    }

    pub(super) fn describe(&mut self) -> Result<StatementKind> {
        // A table may be called `history`.
        let has_keyword = |own: &Self| !own.peek(1).ends_statement() && !own.peek(1).is(".");
        let extended = |own: &mut Self| has_keyword(own) && own.eat_any(&["EXTENDED", "FORMATTED"]);
        let describe = if !has_keyword(self) {
            Describe::Table { name: self.name()?, is_extended: false }
        } else if self.eat("HISTORY") {
            Describe::History {
                table: self.name()?,
                limit: self.after("LIMIT", Self::plain_number)?,
            }
        } else if self.eat("DETAIL") {
            Describe::Detail { table: self.name()? }
        } else if self.eat_any(&DATABASE) {
            Describe::Database { is_extended: extended(self), name: self.name()? }
        } else if self.at("FUNCTION") {
            return Ok(self.other("DESCRIBE"));
        } else if self.eat("QUERY") || self.at("(") || !self.at("TABLE") && self.is_at_query(0) {
            Describe::Query(Box::new(self.query()?))
        } else {
            self.eat("TABLE");
            Describe::Table { is_extended: extended(self), name: self.name()? }
        };
        if matches!(describe, Describe::Table { .. }) && self.peek(0).is_name() {
            return Ok(self.other("DESCRIBE of a column, of a partition or AS JSON"));
        }
        Ok(StatementKind::Describe(describe))
    }
}
