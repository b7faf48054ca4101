//! A project, resolved against the warehouse: what reads what, and with which columns.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use penstock_core::{Code, Error, Result};
use penstock_delta::{Definition, Snapshot, TableFiles};
use penstock_spark_values::{Field, Registry};
use penstock_sql_analysis::is_streaming;
use penstock_sql_connectors::Stream;
use penstock_sql_plan::on_deep_stack;
use penstock_sql_streams::{Past, Step, Watermarks};
use penstock_warehouse::{Contents, Found, Stored, Warehouse};

use crate::analysis::{Analysed, Context};
use crate::dataset::RESET_ALLOWED;
use crate::inputs::{Input, Inputs, Question, unknown_input};
use crate::reading::{check_streaming, doubts};
use crate::recipe::{self, Mode};
use crate::seen::SeenColumns;
use crate::selection::Wanted;
use crate::target::Target;
use crate::{Dataset, DatasetName, Flow, Kind, Project, Selection, schema};

pub struct Graph {
    pub project: Arc<Project>,
    /// Those of the project too. It can be refreshed if all are warnings.
    pub problems: Vec<Error>,
    pub(crate) warehouse: Warehouse,
    pub(crate) functions: Arc<Registry>,
    pub(crate) now: i64,
    pub(crate) wanted: Vec<Wanted>,
    /// For each dataset, unless it has a problem.
    pub(crate) nodes: Vec<Option<Node>>,
    /// Each dataset that has a node, after those that it reads.
    pub(crate) order: Vec<usize>,
    pub(crate) seen: OnceLock<SeenColumns>,
    external: Inputs,
}

pub(crate) struct Node {
    /// They read the project's tables as if those were empty.
    pub flows: Vec<Analysed>,
    pub definition: Definition,
    /// Only a table has one.
    pub target: Option<Target>,
    /// What a run would only find when it gets to the flows.
    remarks: Vec<Error>,
}

impl Node {
    /// The datasets that it reads, also through views.
    pub fn reads(&self) -> BTreeSet<usize> {
        self.flows.iter().flat_map(|flow| flow.reads.datasets.iter().copied()).collect()
    }
}

/// Why a dataset has no node yet.
enum Stop {
    Needs(usize),
    Problems(Vec<Error>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Problems(vec![error])
    }
}

impl Graph {
    /// It writes nothing.
    pub fn resolve(
        project: &Arc<Project>,
        warehouse: &Warehouse,
        functions: &Arc<Registry>,
        selection: &Selection,
    ) -> Result<Self> {
        let mut graph = Self {
            project: project.clone(),
            problems: project.problems.clone(),
            warehouse: warehouse.clone(),
            functions: functions.clone(),
            now: chrono::Utc::now().timestamp_micros(),
            wanted: vec![Wanted::Refresh; project.datasets.len()],
            nodes: project.datasets.iter().map(|_| None).collect(),
            order: Vec::new(),
            seen: OnceLock::new(),
            external: Inputs::default(),
        };
        match selection.apply(project) {
            Ok(wanted) => graph.wanted = wanted,
            Err(problem) => graph.problems.push(problem),
        }
        let stored = project.datasets.iter().filter_map(|dataset| match &dataset.name {
            DatasetName::Stored(name) => Some((name.database(), dataset.position.clone())),
            DatasetName::Temporary(_) => None,
        });
        let mut seen = BTreeSet::new();
        for (database, at) in
            [(&*project.spec.database, project.spec.position())].into_iter().chain(stored)
        {
            if let (true, Err(missing)) =
                (seen.insert(database), warehouse.require_database(database))
            {
                graph.problems.push(missing.at(at));
            }
        }
        on_deep_stack(|| {
            graph.resolve_all();
            Ok(graph)
        })
    }

    /// Counts queries that cannot run as streams among the problems. Otherwise, as in Spark, only
    /// their own flows fail.
    pub fn check_streams(&mut self) {
        let nodes = self.nodes.iter_mut().flatten();
        self.problems.extend(nodes.flat_map(|node| std::mem::take(&mut node.remarks)));
    }

    pub fn can_run(&self) -> bool {
        self.problems.iter().all(Error::is_warning)
    }

    /// Whether anything outside the project that it reads has changed since it was resolved.
    pub fn has_new_input(&self) -> bool {
        self.external.have_changed()
    }

    pub(crate) fn node(&self, index: usize) -> Result<&Node> {
        self.nodes[index].as_ref().ok_or_else(|| Error::internal("a dataset is not resolved"))
    }

    /// `dataset` answers for the project's own tables.
    pub(crate) fn analyse(
        &self,
        flow: &Flow,
        admit: &dyn Fn(usize) -> Result<()>,
        dataset: &dyn Fn(&str, usize) -> Result<Input>,
    ) -> Result<Analysed> {
        let Self { project, warehouse, functions, external, .. } = self;
        let find = |key: &str, question: Question<'_>| match question {
            Question::Dataset(index) => dataset(key, index),
            Question::Relation(own) => external.recall(key, || Input::named(warehouse, own)),
            Question::Files(own)
                if own.format.is_some_and(|name| Stream::key(name, own.options).is_some()) =>
            {
                external.recall(&format!("{key} {:?}", own.options), || {
                    Contents::of_files(own, &[]).map(|stream| Input::fixed(Found::Contents(stream)))
                })
            }
            Question::Files(own) => external.recall(key, || {
                let seen = if own.is_streaming { self.seen_columns(key) } else { &[] };
                Input::at_path(warehouse, &project.spec.home, own, seen)
            }),
        };
        let context = Context { project, functions, now: self.now, admit, find: &find };
        context.analyse(flow).map_err(|error| flow.blame(error))
    }

    /// Depth first, with a stack of its own. A dataset that reads a faulty one is left alone.
    fn resolve_all(&mut self) {
        let project = self.project.clone();
        let mut is_settled = vec![false; project.datasets.len()];
        for first in 0..project.datasets.len() {
            let mut path = vec![first];
            while let Some(&index) = path.last().filter(|&&index| !is_settled[index]) {
                let dataset = &project.datasets[index];
                match self.resolve_one(index) {
                    Ok(node) => {
                        self.nodes[index] = Some(node);
                        self.order.push(index);
                    }
                    Err(Stop::Needs(other)) if is_settled[other] => {}
                    Err(Stop::Needs(other)) => match path.iter().position(|&own| own == other) {
                        Some(start) => self.problems.push(cycle(&project, &path[start..])),
                        None => {
                            path.push(other);
                            continue;
                        }
                    },
                    Err(Stop::Problems(problems)) => {
                        // A statement that was not understood may well declare the missing table.
                        let is_real = |own: &Error| {
                            project.is_whole || !own.message.starts_with("[TABLE_OR_VIEW_NOT_FOUND")
                        };
                        let problems = problems.into_iter().filter(is_real);
                        self.problems.extend(problems.map(|problem| dataset.blame(problem)));
                    }
                }
                is_settled[index] = true;
                path.pop();
            }
        }
    }

    fn resolve_one(&self, index: usize) -> Result<Node, Stop> {
        let dataset = &self.project.datasets[index];
        let needed = Cell::new(None);
        let admit = |other: usize| match self.nodes[other] {
            Some(_) => Ok(()),
            None => {
                needed.set(Some(other));
                Err(Error::new(Code::Cancelled, "another dataset comes first"))
            }
        };
        let empty = |key: &str, other: usize| {
            let node = self.nodes[other].as_ref().ok_or_else(|| unknown_input(key))?;
            let table = TableFiles::new(key, Path::new(""), &node.definition, Vec::new());
            Ok(Input::fixed(Found::Contents(Contents::Delta(table))))
        };
        let (mut flows, mut problems) = (Vec::new(), Vec::new());
        for flow in &dataset.flows {
            let analysed = self.analyse(flow, &admit, &empty);
            needed.get().map_or(Ok(()), |other| Err(Stop::Needs(other)))?;
            match analysed.and_then(|own| check_streaming(dataset, flow, &own).map(|()| own)) {
                Ok(analysed) => flows.push(analysed),
                Err(problem) => problems.push(flow.blame(problem)),
            }
        }
        if !problems.is_empty() || flows.is_empty() {
            return Err(Stop::Problems(problems));
        }
        let node = match (&dataset.name, dataset.kind.is_table()) {
            (DatasetName::Stored(name), true) => {
                let is_full = self.wanted[index] == Wanted::FullRefresh;
                let (warehouse, spec) = (&self.warehouse, &self.project.spec);
                let target = Target::open(warehouse, spec, dataset, name, is_full, self.now)?;
                let definition = self.define(index, &flows, &target)?;
                if let Some(sink) = self.project.sinks.get(&dataset.name) {
                    sink.check(&definition.fields())?;
                }
                let table =
                    TableFiles::new(&dataset.label, &target.location, &definition, Vec::new());
                let mut remarks = self.try_plans(dataset, &flows, &table)?;
                for (flow, analysed) in dataset.flows.iter().zip(&flows) {
                    let doubts = doubts(&self.project, analysed);
                    remarks.extend(doubts.into_iter().map(|doubt| flow.blame(doubt)));
                }
                // What others read of a table that is left alone is what it has now.
                let is_left = self.wanted[index] == Wanted::Nothing;
                let current = target.snapshot.as_ref().filter(|_| is_left);
                let definition = current.map(Snapshot::definition).cloned().unwrap_or(definition);
                Node { flows, definition, target: Some(target), remarks }
            }
            _ => {
                let definition = view_definition(dataset, &flows)?;
                Node { flows, definition, target: None, remarks: Vec::new() }
            }
        };
        self.check_reads(index, &node)?;
        Ok(node)
    }

    pub(crate) fn define(
        &self,
        index: usize,
        flows: &[Analysed],
        target: &Target,
    ) -> Result<Definition> {
        let dataset = &self.project.datasets[index];
        let fields = Vec::from_iter(flows.iter().map(Analysed::fields));
        let is_refreshed = self.wanted[index] != Wanted::Nothing;
        let mut definition = schema::define(dataset, &fields, target, is_refreshed)?;
        if dataset.definition.columns.is_empty() {
            flows.iter().for_each(|flow| self.inherit_comments(flow, &mut definition));
        }
        Ok(definition)
    }

    /// Fails if a flow cannot be planned for `table`. Returns why flows cannot run as streams.
    fn try_plans(
        &self,
        dataset: &Dataset,
        flows: &[Analysed],
        table: &TableFiles,
    ) -> Result<Vec<Error>> {
        let (past, functions, mut unstreamable) = (Past::default(), &*self.functions, Vec::new());
        for (flow, analysed) in dataset.flows.iter().zip(flows) {
            let mut step = Step::new(&past, functions, &analysed.settings);
            let plan = analysed.plan.clone();
            if is_streaming(&plan) {
                let refusal = step.stream(plan.clone(), Watermarks::default()).err();
                unstreamable.extend(refusal.map(|error| flow.blame(error)));
            }
            recipe::rows(&mut step, Mode::Plain, plan, table.clone(), dataset, analysed, functions)
                .map_err(|error| flow.blame(error))?;
        }
        Ok(unstreamable)
    }

    fn check_reads(&self, index: usize, node: &Node) -> Result<()> {
        let dataset = &self.project.datasets[index];
        if let (DatasetName::Stored(name), Kind::View) = (&dataset.name, dataset.kind)
            && self.warehouse.has_entry(name)?
            && !matches!(self.warehouse.stored(name)?, Some(Stored::View(_)))
        {
            return Err(Error::invalid(format!("{name} is already a table"))
                .condition("EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE")
                .hint(format!("remove it with: penstock sql \"DROP TABLE {name}\"")));
        }
        let is_protected = dataset.kind == Kind::StreamingTable && !dataset.can_be_reset();
        for other in node.reads() {
            let read = &self.project.datasets[other];
            let label = &read.label;
            if dataset.kind == Kind::View && (read.kind == Kind::TemporaryView || read.is_private) {
                return Err(Error::invalid(format!(
                    "it reads {label}, which only the pipeline sees"
                ))
                .condition("INVALID_TEMP_OBJ_REFERENCE")
                .hint("make this a temporary view, or a materialized view"));
            }
            if is_protected && read.kind.is_table() && read.can_be_reset() {
                return Err(Error::invalid(format!(
                    "it cannot be reset, but reads {label}, which can"
                ))
                .condition("INVALID_RESETTABLE_DEPENDENCY")
                .hint(format!("set {RESET_ALLOWED} to false on {label} too")));
            }
            let is_absent =
                self.node(other)?.target.as_ref().is_some_and(|own| own.snapshot.is_none());
            let runs = dataset.kind.is_table() && self.wanted[index] != Wanted::Nothing;
            if runs && is_absent && self.wanted[other] == Wanted::Nothing {
                return Err(Error::invalid(format!(
                    "it reads {label}, which has not been made yet"
                ))
                .condition("TABLE_OR_VIEW_NOT_FOUND")
                .hint(format!("add --refresh {label}")));
            }
        }
        Ok(())
    }
}

fn cycle(project: &Project, path: &[usize]) -> Error {
    let names = path.iter().chain(path.first()).map(|&index| &*project.datasets[index].label);
    let names = Vec::from_iter(names).join(" reads ");
    let error = Error::invalid(format!("datasets read each other in a cycle: {names}"));
    path.first().into_iter().fold(error, |error, &first| project.datasets[first].blame(error))
}

fn view_definition(dataset: &Dataset, flows: &[Analysed]) -> Result<Definition> {
    let (own, fields) =
        (&dataset.definition, Vec::<Field>::from_iter(flows.iter().flat_map(Analysed::fields)));
    if ![0, fields.len()].contains(&own.columns.len()) {
        let message =
            format!("it lists {} columns, but its query gives {}", own.columns.len(), fields.len());
        return Err(Error::invalid(message).condition("CREATE_VIEW_COLUMN_ARITY_MISMATCH"));
    }
    let mut definition = Definition::of(fields);
    for (column, declared) in definition.columns.iter_mut().zip(&own.columns) {
        (column.name, column.comment) = (declared.name.clone(), declared.comment.clone());
    }
    definition.comment = own.comment.clone();
    definition.properties = own.properties.iter().cloned().collect();
    Ok(definition)
}
