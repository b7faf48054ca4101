//! Scripts, and the statements that change rows or settings.

use penstock_core::{Result, closest};
use penstock_spark_values::{Type, Value};

use super::{LEVEL, Parser};
use crate::ast::{Insert, Name, Partition, Statement, StatementKind};
use crate::lexer::TokenKind;

const TIME_ZONE: &str = "spark.sql.session.timeZone";

const FIRST_WORDS: [&str; 15] = [
    "SELECT", "WITH", "CREATE", "DROP", "INSERT", "DELETE", "UPDATE", "TRUNCATE", "SHOW",
    "DESCRIBE", "OPTIMIZE", "VACUUM", "EXPLAIN", "SET", "USE",
];

/// The first words of the statements that are only named.
const OTHERS: [&str; 24] = [
    "ALTER", "MERGE", "ANALYZE", "CACHE", "UNCACHE", "CLEAR", "REFRESH", "MSCK", "REPAIR", "LOAD",
    "ADD", "LIST", "COMMENT", "DECLARE", "EXECUTE", "CALL", "BEGIN", "GRANT", "REVOKE", "REPLACE",
    "RESTORE", "CONVERT", "COPY", "COMMIT",
];

/// Words that belong to the name of a statement, after its first.
const NAME_WORDS: [&str; 31] = [
    "TABLE",
    "VIEW",
    "DATABASE",
    "SCHEMA",
    "NAMESPACE",
    "CATALOG",
    "CATALOGS",
    "FUNCTION",
    "PROCEDURE",
    "INDEX",
    "VARIABLE",
    "VAR",
    "SINK",
    "INTO",
    "TEMPORARY",
    "TEMP",
    "GLOBAL",
    "MATERIALIZED",
    "STREAMING",
    "CREATE",
    "PARTITIONS",
    "CURRENT",
    "EXTENDED",
    "IMMEDIATE",
    "DATA",
    "ON",
    "CACHE",
    "OVERWRITE",
    "DIRECTORY",
    "LOCAL",
    "FLOW",
];

pub(super) const DATABASE: [&str; 3] = ["DATABASE", "SCHEMA", "NAMESPACE"];

impl Parser<'_> {
    pub fn script(&mut self) -> Vec<Result<Statement>> {
        let mut statements = Vec::new();
        loop {
            while self.eat(";") {}
            if self.peek(0).kind == TokenKind::End {
                return statements;
            }
            (self.depth, self.deepest) = (0, 0);
            statements.push(self.statement().and_then(|own| self.expect_end().map(|()| own)));
            self.skip_statement();
        }
    }

    fn expect_end(&self) -> Result<()> {
        if self.peek(0).ends_statement() {
            return Ok(());
        }
        let error = self.expected("the end of the statement");
        let is_next = self.peek(0).is_any(&FIRST_WORDS);
        Err(if is_next { error.hint("put a \";\" between statements") } else { error })
    }

    fn skip_statement(&mut self) {
        while !self.peek(0).ends_statement() {
            self.advance();
        }
    }

    fn statement(&mut self) -> Result<Statement> {
        let (first, position) = (self.next, self.position());
        let word = self.advance();
        let kind = match word.text.to_uppercase().as_str() {
            "CREATE" => self.create()?,
            "APPLY" | "AUTO" => {
                self.next = first;
                StatementKind::CreateFlow(Box::new(self.cdc_flow()?))
            }
            "DROP" => self.drop()?,
            "DELETE" => self.delete()?,
            "UPDATE" => self.update()?,
            "TRUNCATE" => {
                self.expect("TABLE")?;
                StatementKind::Truncate { table: self.name()?, partition: self.partition()? }
            }
            "SHOW" => self.show()?,
            "DESCRIBE" | "DESC" => self.describe()?,
            "OPTIMIZE" => self.optimize()?,
            "VACUUM" => self.vacuum()?,
            "EXPLAIN" => self.explain()?,
            "SET" => self.set()?,
            "RESET" => StatementKind::Reset { key: self.setting_key()? },
            "USE" => self.use_database()?,
            other if OTHERS.contains(&other) => self.other(other),
            _ => {
                self.next = first;
                self.query_or_insert()?
            }
        };
        Ok(Statement { kind, text: self.text_from(first).into(), position })
    }

    /// Skips the rest of a statement that starts with `taken`.
    pub(super) fn other(&mut self, taken: &str) -> StatementKind {
        let mut name = taken.to_owned();
        while self.peek(0).is_any(&NAME_WORDS) {
            name = format!("{name} {}", self.advance().text.to_uppercase());
        }
        self.skip_statement();
        StatementKind::Other(name)
    }

    fn query_or_insert(&mut self) -> Result<StatementKind> {
        let first = self.next;
        if !self.peek(0).is_any(&["SELECT", "WITH", "INSERT", "FROM", "TABLE", "VALUES", "("]) {
            let error = self.expected("a statement");
            return Err(match closest(self.peek(0).text, FIRST_WORDS) {
                Some(meant) => error.hint(format!("did you mean {meant}?")),
                None => error,
            });
        }
        let ctes = self.ctes()?;
        let with = self.text_from(first);
        if self.at("INSERT OVERWRITE DIRECTORY") || self.at("INSERT OVERWRITE LOCAL DIRECTORY") {
            self.advance();
            return Ok(self.other("INSERT"));
        }
        if self.eat("INSERT") {
            let mut insert = self.insert()?;
            let text = format!("{with} {}", insert.query.text);
            insert.query = insert.query.with(ctes, text.trim_start());
            return Ok(StatementKind::Insert(insert));
        }
        Ok(StatementKind::Query(Box::new(self.piped()?.with(ctes, self.text_from(first)))))
    }

    fn insert(&mut self) -> Result<Box<Insert>> {
        let overwrites = self.choose(&[("OVERWRITE", true), ("INTO", false)]);
        let overwrites = overwrites.ok_or_else(|| self.expected("INTO or OVERWRITE"))?;
        self.eat("TABLE");
        let (table, partition) = (self.name()?, self.partition()?);
        let has_columns = self.at("(") && !self.is_at_query(1);
        Ok(Box::new(Insert {
            table,
            overwrites,
            partition,
            columns: if has_columns { self.enclosed_list(Self::name)? } else { Vec::new() },
            is_by_name: !has_columns && self.eat("BY NAME"),
            replace_where: self.after("REPLACE WHERE", Self::expression)?,
            query: self.query()?,
        }))
    }

    fn partition(&mut self) -> Result<Partition> {
        if !self.eat("PARTITION") {
            return Ok(Vec::new());
        }
        self.enclosed_list(|own| Ok((own.simple_name()?, own.after("=", Self::expression)?)))
    }

    fn delete(&mut self) -> Result<StatementKind> {
        self.expect("FROM")?;
        let (table, alias) = (self.name()?, self.alias()?);
        Ok(StatementKind::Delete { table, alias, filter: self.after("WHERE", Self::expression)? })
    }

    fn update(&mut self) -> Result<StatementKind> {
        let (table, alias) = (self.name()?, self.alias()?);
        self.expect("SET")?;
        let assignments = self.list(|own| {
            let column = own.name()?;
            own.expect("=")?;
            Ok((column, own.expression()?))
        })?;
        let filter = self.after("WHERE", Self::expression)?;
        Ok(StatementKind::Update { table, alias, assignments, filter })
    }

    fn drop(&mut self) -> Result<StatementKind> {
        if self.eat_any(&DATABASE) {
            let (if_exists, name) = (self.eat("IF EXISTS"), self.name()?);
            let cascades = self.choose(&[("CASCADE", true), ("RESTRICT", false)]) == Some(true);
            Ok(StatementKind::DropDatabase { name, if_exists, cascades })
        } else if self.eat_any(&["TABLE", "MATERIALIZED VIEW", "STREAMING TABLE"]) {
            let (if_exists, name) = (self.eat("IF EXISTS"), self.name()?);
            self.eat("PURGE");
            Ok(StatementKind::DropTable { name, if_exists })
        } else if self.eat("VIEW") {
            Ok(StatementKind::DropView { if_exists: self.eat("IF EXISTS"), name: self.name()? })
        } else {
            self.other_object("DROP", "TABLE, VIEW or DATABASE")
        }
    }

    /// Names a statement on a kind of object that Spark knows; any other word is a mistake.
    pub(super) fn other_object(&mut self, taken: &str, wanted: &str) -> Result<StatementKind> {
        if self.peek(0).is_any(&NAME_WORDS) {
            Ok(self.other(taken))
        } else {
            Err(self.expected(wanted))
        }
    }

    fn optimize(&mut self) -> Result<StatementKind> {
        let (table, filter) = (self.name()?, self.after("WHERE", Self::expression)?);
        let zorder_by = self.after("ZORDER BY", Self::column_list)?.unwrap_or_default();
        Ok(StatementKind::Optimize { table, filter, zorder_by })
    }

    fn vacuum(&mut self) -> Result<StatementKind> {
        let (table, retain_hours) = (self.name()?, self.after("RETAIN", Self::plain_number)?);
        if retain_hours.is_some() {
            self.expect("HOURS")?;
        }
        Ok(StatementKind::Vacuum { table, retain_hours, is_dry_run: self.eat("DRY RUN") })
    }

    fn explain(&mut self) -> Result<StatementKind> {
        let has_mode =
            self.peek(0).is_any(&["LOGICAL", "FORMATTED", "EXTENDED", "CODEGEN", "COST"]);
        let mode = has_mode.then(|| self.advance().text.to_uppercase());
        let statement = Box::new(self.nested(4 * LEVEL, Self::statement)?);
        Ok(StatementKind::Explain { mode, statement })
    }

    fn use_database(&mut self) -> Result<StatementKind> {
        let has_two_words = !self.peek(1).ends_statement() && !self.peek(1).is(".");
        if has_two_words && self.eat("CATALOG") {
            return self.catalog();
        }
        let has_keyword = has_two_words && self.eat_any(&DATABASE);
        Ok(StatementKind::Use { name: self.name()?, has_keyword })
    }

    fn catalog(&mut self) -> Result<StatementKind> {
        let position = self.position();
        Ok(StatementKind::SetCatalog(if self.is_at_string() {
            Name { parts: vec![self.string()?], position }
        } else {
            self.name()?
        }))
    }

    fn set(&mut self) -> Result<StatementKind> {
        if self.eat("TIME ZONE") {
            return self.time_zone();
        }
        if self.peek(1).is_name() || self.peek(1).kind == TokenKind::String {
            if self.eat("CATALOG") {
                return self.catalog();
            }
            if self.peek(0).is_any(&["VAR", "VARIABLE"]) {
                return Ok(self.other("SET"));
            }
        }
        self.eat("- v");
        let key = self.setting_key()?;
        if key.is_none() || self.peek(0).ends_statement() {
            return Ok(StatementKind::Set { key, value: None });
        }
        // The value is text as it stands, and may run on from the `=` as in `key==1`.
        let (sign, first) = (*self.peek(0), self.next);
        if !sign.text.starts_with('=') {
            let error = self.invalid("INVALID_SET_SYNTAX", "expected SET key = value");
            return Err(error.hint("a key with other characters than . _ : goes in backticks"));
        }
        self.advance();
        if self.peek(0).kind == TokenKind::Quoted && self.peek(1).ends_statement() {
            return Ok(StatementKind::Set { key, value: Some(self.identifier()?) });
        }
        while !self.peek(0).ends_statement() {
            if self.peek(0).kind == TokenKind::Unclosed {
                return Err(self.expected("a value").hint("put the value in backticks"));
            }
            self.advance();
        }
        Ok(StatementKind::Set { key, value: Some(self.text_from(first)[1..].trim().to_owned()) })
    }

    fn setting_key(&mut self) -> Result<Option<String>> {
        if self.peek(0).kind == TokenKind::Quoted {
            return self.identifier().map(Some);
        }
        let first = self.next;
        while (matches!(self.peek(0).kind, TokenKind::Word | TokenKind::Number)
            || self.peek(0).is_any(&[".", ":"]))
            && (self.next == first || self.tokens[self.next - 1].end() == self.peek(0).start)
        {
            self.advance();
        }
        Ok((self.next > first).then(|| self.text_from(first).to_owned()))
    }

    fn time_zone(&mut self) -> Result<StatementKind> {
        let key = Some(TIME_ZONE.to_owned());
        if self.eat("LOCAL") {
            return Ok(StatementKind::Reset { key });
        }
        if !self.at("INTERVAL") {
            return Ok(StatementKind::Set { key, value: Some(self.string()?) });
        }
        match self.interval()? {
            (Value::Integer(micros), Type::DayTime(..)) if micros % 1_000_000 == 0 => {
                let (sign, all) = (if micros < 0 { '-' } else { '+' }, (micros / 1_000_000).abs());
                let mut offset = format!("{sign}{:02}:{:02}", all / 3_600, all / 60 % 60);
                if all % 60 != 0 {
                    offset = format!("{offset}:{:02}", all % 60);
                }
                Ok(StatementKind::Set { key, value: Some(offset) })
            }
            _ => Err(self.invalid("INVALID_INTERVAL_FORMAT", "an offset is in whole seconds")),
        }
    }
}
