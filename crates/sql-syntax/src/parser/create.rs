//! `CREATE`.

use penstock_core::{Error, Result};

use super::Parser;
use super::statement::DATABASE;
use crate::ast::{CreateDataset, CreateFlow, CreateTable, CreateView, FlowBody, StatementKind};

/// Each with whether it is a streaming table.
const DATASETS: [(&str, bool); 5] = [
    ("MATERIALIZED VIEW", false),
    ("LIVE TABLE", false),
    ("STREAMING TABLE", true),
    ("STREAMING LIVE TABLE", true),
    ("INCREMENTAL LIVE TABLE", true),
];

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<StatementKind> {
        let or_replace = self.eat("OR REPLACE");
        self.eat("OR REFRESH");
        let is_temporary = self.eat_any(&["TEMPORARY", "TEMP", "PRIVATE"]);
        if let Some(is_streaming) = self.choose(&DATASETS) {
            self.create_dataset(is_streaming, is_temporary)
        } else if self.eat("VIEW") {
            self.create_view(or_replace, is_temporary)
        } else if self.eat_any(&["LIVE VIEW", "STREAMING LIVE VIEW", "STREAMING VIEW"]) {
            self.create_view(or_replace, true)
        } else if is_temporary {
            self.other_object("CREATE TEMPORARY", "VIEW")
        } else if self.eat_any(&["TABLE", "EXTERNAL TABLE"]) {
            self.create_table(or_replace)
        } else if self.at("SINK") && self.peek(2).is("USING") {
            self.expect("SINK")?;
            let (name, definition) = (self.name()?, self.table_definition()?);
            let sink = CreateDataset {
                name,
                is_streaming: true,
                is_private: true,
                is_sink: true,
                if_not_exists: false,
                definition,
                body: None,
            };
            Ok(StatementKind::CreateDataset(Box::new(sink)))
        } else if self.eat("FLOW") {
            self.create_flow()
        } else if self.eat_any(&DATABASE) {
            self.create_database()
        } else if self.eat_any(&["MATERIALIZED", "STREAMING"]) {
            Err(self.expected("MATERIALIZED VIEW or STREAMING TABLE"))
        } else {
            let wanted = "MATERIALIZED VIEW, STREAMING TABLE, FLOW, VIEW, TABLE or DATABASE";
            self.other_object("CREATE", wanted)
        }
    }

    fn create_dataset(&mut self, is_streaming: bool, is_private: bool) -> Result<StatementKind> {
        let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.name()?);
        let definition = self.table_definition()?;
        if !is_streaming && self.peek(0).ends_statement() {
            let message = "a materialized view needs AS and a query";
            return Err(self.invalid("_LEGACY_ERROR_TEMP_0035", message));
        }
        let body = if !is_streaming || self.at("AS") {
            self.expect("AS")?;
            Some(FlowBody::Query(Box::new(self.query()?)))
        } else if self.eat("FLOW AUTO CDC") {
            Some(FlowBody::Cdc(self.cdc()?))
        } else if self.eat("FLOW") {
            self.expect("INSERT BY NAME")?;
            Some(FlowBody::Query(Box::new(self.query()?)))
        } else {
            None
        };
        let dataset = CreateDataset {
            name,
            is_streaming,
            is_private,
            is_sink: false,
            if_not_exists,
            definition,
            body,
        };
        Ok(StatementKind::CreateDataset(Box::new(dataset)))
    }

    fn create_view(&mut self, or_replace: bool, is_temporary: bool) -> Result<StatementKind> {
        let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.name()?);
        let definition = self.table_definition()?;
        let query = if is_temporary && definition.format.is_some() {
            None
        } else {
            self.expect("AS")?;
            Some(self.query()?)
        };
        let view = CreateView { name, or_replace, if_not_exists, is_temporary, definition, query };
        Ok(StatementKind::CreateView(Box::new(view)))
    }

    fn create_table(&mut self, or_replace: bool) -> Result<StatementKind> {
        let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.name()?);
        if self.peek(0).is_any(&["LIKE", "CLONE", "SHALLOW", "DEEP"]) {
            let what = if self.at("LIKE") { "CREATE TABLE LIKE" } else { "CREATE TABLE CLONE" };
            return Ok(self.other(what));
        }
        let definition = self.table_definition()?;
        let has_query = self.eat("AS") || self.at("(") || self.is_at_query(0);
        let query = if has_query { Some(self.query()?) } else { None };
        let table = CreateTable { name, or_replace, if_not_exists, definition, query };
        Ok(StatementKind::CreateTable(Box::new(table)))
    }

    fn create_flow(&mut self) -> Result<StatementKind> {
        let (name, comment) = (Some(self.name()?), self.after("COMMENT", Self::string)?);
        self.expect("AS")?;
        let flow = if self.eat("INSERT") { self.insert_flow()? } else { self.cdc_flow()? };
        Ok(StatementKind::CreateFlow(Box::new(CreateFlow { name, comment, ..flow })))
    }

    fn insert_flow(&mut self) -> Result<CreateFlow> {
        let mut is_once = self.eat("ONCE");
        let overwrites = self.eat("OVERWRITE");
        if !overwrites {
            self.expect("INTO")?;
        }
        is_once |= self.peek(1).is_name() && !self.peek(1).is("BY") && self.eat("ONCE");
        self.eat("TABLE");
        let target = self.name()?;
        if overwrites || !self.eat("BY NAME") {
            let error = Error::invalid("a flow appends to its table, and matches columns by name")
                .condition("PIPELINE_SQL_GRAPH_ELEMENT_REGISTRATION_ERROR");
            return Err(self.here(error.hint(format!("write INSERT INTO {target} BY NAME"))));
        }
        let body = FlowBody::Query(Box::new(self.query()?));
        Ok(CreateFlow { name: None, comment: None, target, is_once, body })
    }

    fn create_database(&mut self) -> Result<StatementKind> {
        let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.name()?);
        let (mut comment, mut location, mut properties) = (None, None, Vec::new());
        loop {
            if self.eat("COMMENT") {
                comment = Some(self.string()?);
            } else if self.eat("LOCATION") {
                location = Some(self.string()?);
            } else if self.eat_any(&["WITH DBPROPERTIES", "WITH PROPERTIES"]) {
                properties = self.properties()?;
            } else {
                return Ok(StatementKind::CreateDatabase {
                    name,
                    if_not_exists,
                    comment,
                    location,
                    properties,
                });
            }
        }
    }
}
