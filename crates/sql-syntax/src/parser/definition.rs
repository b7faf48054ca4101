//! The columns, constraints and clauses of a table.

use std::collections::HashSet;

use penstock_core::Result;

use super::Parser;
use crate::ast::{ColumnDefinition, Expectation, Name, Properties, TableDefinition, Violation};
use crate::lexer::TokenKind;
use crate::strings::unescape;

/// The first words of the clauses that are only named.
const OTHER_CLAUSES: [&str; 11] = [
    "SCHEDULE",
    "TRIGGER ON UPDATE",
    "CLUSTERED BY",
    "SKEWED BY",
    "ROW FORMAT",
    "STORED AS",
    "STORED BY",
    "WITH ROW FILTER",
    "WITH SCHEMA",
    "DEFAULT COLLATION",
    "REFRESH POLICY",
];
const OTHER_CONSTRAINTS: [&str; 4] = ["PRIMARY KEY", "FOREIGN KEY", "UNIQUE (", "CHECK ("];
const OTHER_COLUMN_OPTIONS: [&str; 8] =
    ["DEFAULT", "GENERATED", "PRIMARY KEY", "UNIQUE", "REFERENCES", "CHECK", "CONSTRAINT", "MASK"];

impl Parser<'_> {
    pub(super) fn table_definition(&mut self) -> Result<TableDefinition> {
        let mut table = TableDefinition::default();
        if self.at("(") && !self.is_at_query(1) {
            self.elements(&mut table, Self::table_element)?;
        }
        let (mut options, mut properties, mut partitions, mut cluster_by) =
            (None, None, None, None);
        loop {
            if self.once("PARTITIONED BY", &mut partitions, |_| Ok(()))? {
                self.elements(&mut table, Self::partition_field)?;
            } else if self.at("CLUSTER BY AUTO") {
                self.skip_clause(&["CLUSTER BY AUTO"], &mut table, |_| true);
            } else if !(self
                .once("USING", &mut table.format, |own| Ok(own.name()?.parts.join(".")))?
                || self.once("OPTIONS", &mut options, Self::properties)?
                || self.once("TBLPROPERTIES", &mut properties, Self::properties)?
                || self.once("LOCATION", &mut table.location, Self::string)?
                || self.once("COMMENT", &mut table.comment, Self::string)?
                || self.once("CLUSTER BY", &mut cluster_by, |own| own.enclosed_list(Self::name))?
                || self.skip_clause(&OTHER_CLAUSES, &mut table, |own| own.at("AS")))
            {
                break;
            }
        }
        if partitions.is_some() && cluster_by.is_some() {
            let message = "a table is either PARTITIONED BY or has CLUSTER BY, not both";
            return Err(
                self.invalid("SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", message)
            );
        }
        table.options = options.unwrap_or_default();
        table.properties = properties.unwrap_or_default();
        table.cluster_by = cluster_by.unwrap_or_default();
        Ok(table)
    }

    /// Reads a clause that may come only once, if `words` come next.
    pub(super) fn once<T>(
        &mut self,
        words: &str,
        slot: &mut Option<T>,
        rule: fn(&mut Self) -> Result<T>,
    ) -> Result<bool> {
        if !self.at(words) {
            return Ok(false);
        }
        if slot.is_some() {
            return Err(self.invalid("DUPLICATE_CLAUSES", format!("{words} comes twice")));
        }
        *slot = self.after(words, rule)?;
        Ok(true)
    }

    /// If one of `clauses` comes next, notes it as unsupported and skips to where it `ends`.
    fn skip_clause(
        &mut self,
        clauses: &[&str],
        table: &mut TableDefinition,
        ends: fn(&Self) -> bool,
    ) -> bool {
        let Some(words) = clauses.iter().find(|words| self.at(words)) else { return false };
        let words = words.trim_end_matches(" (");
        table.unsupported.push((words.to_owned(), self.position()));
        self.eat(words);
        while !self.peek(0).ends_statement() && !ends(self) {
            self.next += self.peek(0).span + 1;
        }
        true
    }

    fn is_at_element_end(&self) -> bool {
        self.peek(0).is_any(&[",", ")"])
    }

    fn elements(
        &mut self,
        table: &mut TableDefinition,
        rule: fn(&mut Self, &mut TableDefinition) -> Result<()>,
    ) -> Result<()> {
        self.expect("(")?;
        loop {
            rule(self, table)?;
            if self.eat(")") {
                return Ok(());
            }
            // Databricks lets an expectation follow without a comma.
            if !self.eat(",") && !self.is_at_expectation() {
                return Err(self.expected("\",\" or \")\""));
            }
        }
    }

    fn is_at_expectation(&self) -> bool {
        self.at("CONSTRAINT") && self.peek(2).is("EXPECT")
    }

    fn table_element(&mut self, table: &mut TableDefinition) -> Result<()> {
        if self.is_at_expectation() {
            table.expectations.push(self.expectation()?);
            return Ok(());
        }
        if self.at("CONSTRAINT") && self.peek(2).is_any(&["PRIMARY", "FOREIGN", "UNIQUE", "CHECK"])
        {
            self.next += 2;
        }
        if !self.skip_clause(&OTHER_CONSTRAINTS, table, Self::is_at_element_end) {
            let column = self.column_definition(table)?;
            table.columns.push(column);
        }
        Ok(())
    }

    fn expectation(&mut self) -> Result<Expectation> {
        self.expect("CONSTRAINT")?;
        let name = self.simple_name()?;
        self.expect("EXPECT (")?;
        let first = self.next;
        let (condition, text) = (self.expression()?, self.text_from(first).into());
        self.expect(")")?;
        let on_violation = self.after("ON VIOLATION", |own| {
            own.choose(&[("DROP ROW", Violation::DropRow), ("FAIL UPDATE", Violation::FailUpdate)])
                .ok_or_else(|| own.expected("DROP ROW or FAIL UPDATE"))
        })?;
        Ok(Expectation {
            name,
            condition,
            text,
            on_violation: on_violation.unwrap_or(Violation::Warn),
        })
    }

    fn partition_field(&mut self, table: &mut TableDefinition) -> Result<()> {
        if self.peek(1).is("(") {
            table.unsupported.push(("a partition transform".to_owned(), self.position()));
            self.next += self.peek(1).span + 2;
        } else {
            let column = self.column_definition(table)?;
            table.partitioned_by.push(column);
        }
        Ok(())
    }

    fn column_definition(&mut self, table: &mut TableDefinition) -> Result<ColumnDefinition> {
        let (position, name) = (self.position(), self.declared_identifier()?);
        let is_untyped = self.is_at_element_end() || self.at("COMMENT");
        let (data_type, length) = if is_untyped { None } else { Some(self.sized_type()?) }.unzip();
        let (mut is_not_null, mut comment) = (false, None);
        loop {
            if self.eat("NOT NULL") {
                is_not_null = true;
            } else if self.is_at_expectation()
                || !(self.once("COMMENT", &mut comment, Self::string)?
                    || self.skip_clause(&OTHER_COLUMN_OPTIONS, table, Self::is_at_element_end))
            {
                let length = length.flatten();
                return Ok(ColumnDefinition {
                    name,
                    data_type,
                    length,
                    is_not_null,
                    comment,
                    position,
                });
            }
        }
    }

    /// With or without parentheses.
    pub(super) fn column_list(&mut self) -> Result<Vec<Name>> {
        if self.at("(") { self.enclosed_list(Self::name) } else { self.list(Self::name) }
    }

    pub(super) fn properties(&mut self) -> Result<Properties> {
        let properties = self.enclosed_list(|own| {
            let key = own.property_key()?;
            own.eat("=");
            Ok((key, own.property_value()?))
        })?;
        let mut seen = HashSet::new();
        match properties.iter().find(|(key, _)| !seen.insert(key)) {
            Some((key, _)) => {
                Err(self.invalid("DUPLICATE_KEY", format!("the key {key} comes twice")))
            }
            None => Ok(properties),
        }
    }

    pub(super) fn property_key(&mut self) -> Result<String> {
        if self.is_at_string() {
            // In `'key' 'value'` the two do not join.
            return Ok(unescape(self.advance().text));
        }
        Ok(self.name()?.parts.join("."))
    }

    fn property_value(&mut self) -> Result<String> {
        let sign = if self.is_at_number() && self.eat("-") { "-" } else { "" };
        if self.peek(0).kind == TokenKind::Number || self.peek(0).is_any(&["TRUE", "FALSE"]) {
            return Ok(format!("{sign}{}", self.advance().text.to_lowercase()));
        }
        self.string()
    }
}
