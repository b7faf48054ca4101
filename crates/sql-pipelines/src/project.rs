//! A project's statements, gathered into datasets and their flows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use penstock_core::{Error, Position, Result, closest};
use penstock_sql_connectors::Sink;
use penstock_sql_syntax::ast::{
    CreateDataset, CreateFlow, CreateView, FlowBody, Name, Statement, StatementKind,
    TableDefinition,
};
use penstock_sql_syntax::parse_script;
use penstock_warehouse::{DEFAULT_DATABASE, check_catalog, database_of};

use crate::dataset::Scope;
use crate::refusals::{foreign_statement, not_registered, one_part, unusable_clauses};
use crate::spec::SourceFile;
use crate::{Dataset, DatasetName, Flow, Kind, Spec};

pub struct Project {
    pub spec: Spec,
    /// In the order of their statements.
    pub datasets: Vec<Dataset>,
    /// What is wrong with the files and their statements, and warnings.
    pub problems: Vec<Error>,
    pub(crate) sources: Vec<SourceFile>,
    /// Whether every file and statement was understood, so that no dataset is missing.
    pub(crate) is_whole: bool,
    /// The private streaming tables whose rows are sent on.
    pub(crate) sinks: BTreeMap<DatasetName, Sink>,
    by_name: BTreeMap<DatasetName, usize>,
}

/// A flow whose table may be declared later.
struct Pending {
    target: Name,
    flow: Flow,
}

impl Project {
    /// Fails only if the spec cannot be used. All else is among the problems.
    pub fn open(spec: &Path) -> Result<Arc<Self>> {
        Self::of(Spec::read(spec)?)
    }

    pub fn of(spec: Spec) -> Result<Arc<Self>> {
        let sources = spec.sources();
        Self::new(spec, sources).map(Arc::new)
    }

    /// With `text` in place of what the file at `path` holds.
    pub fn with_draft(spec: Spec, path: &Path, text: &str) -> Result<Arc<Self>> {
        let (mut sources, edited) = (spec.sources(), path.canonicalize().ok());
        for source in sources.iter_mut().flatten() {
            if Path::new(&source.name).canonicalize().ok() == edited {
                source.text = text.trim_start_matches('\u{feff}').to_owned();
            }
        }
        Self::new(spec, sources).map(Arc::new)
    }

    pub(crate) fn new(spec: Spec, sources: Vec<Result<SourceFile>>) -> Result<Self> {
        let start = Scope { database: spec.database.clone(), values: spec.configuration.clone() };
        start.settings(0).map_err(|error| error.at(spec.position()))?;
        let (datasets, problems, by_name) = Default::default();
        let mut project = Self {
            spec,
            datasets,
            problems,
            sources: Vec::new(),
            is_whole: true,
            sinks: BTreeMap::new(),
            by_name,
        };
        let mut pending = Vec::new();
        for source in sources {
            let Some(source) = project.note(source) else { continue };
            let mut scope = start.clone();
            for statement in parse_script(&source.text, &source.name, Some(&start.values)) {
                let added = statement.and_then(|statement| {
                    let position = statement.position.clone();
                    project.add(statement, &mut scope, &mut pending).map_err(|own| own.at(position))
                });
                project.note(added);
            }
            project.sources.push(source);
        }
        project.attach(pending);
        if project.is_whole {
            project.check_complete();
        }
        Ok(project)
    }

    fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        self.is_whole &= outcome.as_ref().err().is_none_or(Error::is_warning);
        outcome.map_err(|problem| self.problems.push(problem)).ok()
    }

    /// The dataset that `parts` name while `database` is the current one. `LIVE.name` is the
    /// project's own `name`.
    pub(crate) fn find(
        &self,
        parts: &[String],
        database: &str,
        sees_temporary: bool,
    ) -> Option<usize> {
        let index = |name: DatasetName| self.by_name.get(&name).copied();
        let stored = || index(DatasetName::qualified(parts, database).ok()?);
        match parts {
            [name] if sees_temporary => index(DatasetName::temporary(name)).or_else(stored),
            [live, name] if live.eq_ignore_ascii_case("live") => stored()
                .or_else(|| self.find(std::slice::from_ref(name), database, sees_temporary))
                .or_else(|| self.find(std::slice::from_ref(name), &self.spec.database, false)),
            _ => stored(),
        }
    }

    /// The index of a dataset that the user names, as on the command line.
    pub fn index_of(&self, name: &str) -> Result<usize> {
        let parts = Vec::from_iter(name.split('.').map(|own| own.trim().trim_matches('`').into()));
        self.find(&parts, &self.spec.database, true).ok_or_else(|| self.unknown(name))
    }

    fn unknown(&self, name: &str) -> Error {
        let error = Error::invalid(format!("the project has no dataset {name}"));
        let error = error.condition("TABLE_OR_VIEW_NOT_FOUND");
        match closest(name, self.datasets.iter().map(|own| own.label.as_str())) {
            Some(meant) => error.hint(format!("did you mean {meant}?")),
            None => error.hint("`penstock explain` lists the datasets"),
        }
    }

    fn add(
        &mut self,
        statement: Statement,
        scope: &mut Scope,
        pending: &mut Vec<Pending>,
    ) -> Result<()> {
        let Statement { kind, text, position } = statement;
        let flow = |name: &Name, body, is_once| Flow {
            name: name.last().to_lowercase(),
            body,
            is_once,
            position: position.clone(),
            text: text.clone(),
            scope: scope.clone(),
        };
        match kind {
            StatementKind::CreateDataset(own) => {
                let CreateDataset {
                    name,
                    is_streaming,
                    is_private,
                    is_sink,
                    mut definition,
                    body,
                    ..
                } = *own;
                let sink = is_sink
                    .then(|| {
                        Sink::new(
                            &definition.format.take().unwrap_or_default(),
                            &std::mem::take(&mut definition.options),
                        )
                    })
                    .transpose()?;
                let kind = if is_streaming { Kind::StreamingTable } else { Kind::MaterializedView };
                let flow = body.map(|body| flow(&name, body, false));
                let name = DatasetName::qualified(&name.parts, &scope.database)?;
                self.sinks.extend(sink.map(|own| (name.clone(), own)));
                self.declare(name, kind, is_private, definition, flow, position);
            }
            StatementKind::CreateView(own) => {
                let CreateView { name, is_temporary, definition, query, .. } = *own;
                let query = query.ok_or_else(|| not_registered("a view with USING"))?;
                let flow = flow(&name, FlowBody::Query(Box::new(query)), false);
                let (kind, name) = match (is_temporary, &name.parts[..]) {
                    (false, parts) => (Kind::View, DatasetName::qualified(parts, &scope.database)?),
                    (true, [only]) => (Kind::TemporaryView, DatasetName::temporary(only)),
                    (true, _) => return Err(one_part(&name, "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS")),
                };
                self.declare(name, kind, false, definition, Some(flow), position);
            }
            StatementKind::CreateFlow(own) => {
                let CreateFlow { name, target, is_once, body, .. } = *own;
                if let Some(name) = name.as_ref().filter(|name| name.parts.len() > 1) {
                    return Err(one_part(name, "MULTIPART_FLOW_NAME_NOT_SUPPORTED"));
                }
                let flow = flow(name.as_ref().unwrap_or(&target), body, is_once);
                pending.push(Pending { target, flow });
            }
            StatementKind::Set { key: Some(key), value: Some(value) } => {
                scope.settings(0)?.set(&key, &value)?;
                scope.values.insert(key, value);
            }
            StatementKind::Use { name, has_keyword: true } => scope.database = database_of(&name)?,
            StatementKind::SetCatalog(name) if !text.to_uppercase().starts_with("USE") => {
                check_catalog(&name.parts.join("."))?;
                scope.database = DEFAULT_DATABASE.into();
            }
            other => return Err(foreign_statement(&other, &text)),
        }
        Ok(())
    }

    fn declare(
        &mut self,
        name: DatasetName,
        kind: Kind,
        is_private: bool,
        definition: TableDefinition,
        flow: Option<Flow>,
        position: Position,
    ) {
        let label = match &name {
            DatasetName::Stored(own) if own.database() == self.spec.database => own.table().into(),
            _ => name.to_string(),
        };
        let flows = Vec::from_iter(flow);
        let dataset = Dataset { name, label, kind, is_private, definition, position, flows };
        self.problems.extend(unusable_clauses(&dataset).into_iter().map(|own| dataset.blame(own)));
        if let Some(first) = self.by_name.get(&dataset.name).map(|&index| &self.datasets[index]) {
            let error = Error::invalid(format!("it is already declared at {}", first.position));
            let error = error.condition("PIPELINE_DUPLICATE_IDENTIFIERS.OUTPUT").hint("rename one");
            return self.problems.push(dataset.blame(error));
        }
        self.by_name.insert(dataset.name.clone(), self.datasets.len());
        self.datasets.push(dataset);
    }

    fn attach(&mut self, pending: Vec<Pending>) {
        let own_flows = self.datasets.iter().filter(|dataset| !dataset.flows.is_empty());
        let mut taken = BTreeSet::from_iter(own_flows.map(|dataset| dataset.name.to_string()));
        for Pending { target, flow } in pending {
            let database = &flow.scope.database;
            let Some(index) = self.find(&target.parts, database, true) else {
                let error = self.unknown(&target.to_string()).at(target.position.clone());
                let hint = format!("declare it with CREATE STREAMING TABLE {target}");
                self.problems.extend(self.is_whole.then(|| flow.blame(error.hint(hint))));
                continue;
            };
            let table = &mut self.datasets[index];
            let name = match table.name.parts().last() == Some(&flow.name) {
                true => table.name.to_string(),
                false => format!("{database}.{}", flow.name),
            };
            let is_new =
                taken.insert(name) && table.flows.iter().all(|other| other.name != flow.name);
            let has_changes = |own: &Flow| matches!(own.body, FlowBody::Cdc(_));
            let (message, condition) = if !is_new {
                ("another flow has this name".into(), "PIPELINE_DUPLICATE_IDENTIFIERS.FLOW")
            } else if table.kind != Kind::StreamingTable {
                let message = format!("{target} is a {}, which has only its own query", table.kind);
                (message, "MATERIALIZED_VIEW_WITH_MULTIPLE_QUERIES")
            } else if table.flows.first().is_some_and(|own| has_changes(own) || has_changes(&flow))
            {
                let message = format!("AUTO CDC must be the only flow into {target}");
                (message, "AUTOCDC_MULTIPLE_FLOWS_TO_TARGET")
            } else {
                table.flows.push(flow);
                continue;
            };
            self.problems.push(flow.blame(Error::invalid(message).condition(condition)));
        }
    }

    fn check_complete(&mut self) {
        for dataset in self.datasets.iter().filter(|dataset| dataset.flows.is_empty()) {
            let error = Error::invalid("no flow writes to this table")
                .condition("PIPELINE_DATASET_WITHOUT_FLOW")
                .hint("give it a query with AS, or a flow with CREATE FLOW");
            self.problems.push(dataset.blame(error));
        }
        if self.datasets.iter().all(|dataset| dataset.kind == Kind::TemporaryView) {
            let error = Error::invalid("the project declares no table and no lasting view")
                .condition("RUN_EMPTY_PIPELINE")
                .hint("list its .sql files under libraries in the spec");
            self.problems.push(error.at(self.spec.position()));
        }
    }
}
