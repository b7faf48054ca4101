//! Resolves one flow, and notes all that it reads.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use penstock_core::{Error, Result, closest};
use penstock_spark_values::{Column, Expr, Field, Registry, Settings, operators};
use penstock_sql_analysis::{Analyser, Answer, Catalog, FilesRequest, RelationRequest, View};
use penstock_sql_connectors::Stream;
use penstock_sql_plan::{Plan, Table};
use penstock_sql_streams::{Action, Changes, Expectation};
use penstock_sql_syntax::ast::{self, Cdc, ColumnChoice, FlowBody, Name, Violation};
use penstock_warehouse::{Contents, Found, TableName};
use sha2::{Digest, Sha256};

use crate::inputs::{Input, Question, unknown_input};
use crate::refusals::{NOT_PARSED, NOT_REGISTERED};
use crate::{Dataset, Flow, Kind, Project};

/// A batch always takes all that is new.
const PACING_OPTIONS: [&str; 2] = ["maxfilespertrigger", "maxbytespertrigger"];
const JOB_KEYS: [&str; 3] = ["penstock.job.", "penstock.input.", "penstock.output."];

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub project: &'a Project,
    pub functions: &'a Registry,
    pub now: i64,
    /// Asked before a dataset is read.
    pub admit: &'a dyn Fn(usize) -> Result<()>,
    /// Gets a key, which is the same whenever the same is asked.
    pub find: &'a dyn Fn(&str, Question<'_>) -> Result<Input>,
}

/// One place where a flow reads rows.
pub(crate) struct Read {
    pub key: String,
    pub table: Arc<dyn Table>,
    pub is_streaming: bool,
    pub dataset: Option<usize>,
    pub settings: Settings,
}

/// All that a flow reads, also through views.
#[derive(Default)]
pub(crate) struct Reads {
    pub all: Vec<Read>,
    pub inputs: BTreeMap<String, Input>,
    pub datasets: BTreeSet<usize>,
    /// Of all but the rows on which the flow's result depends.
    digest: Sha256,
}

pub(crate) struct Analysed {
    pub plan: Plan,
    pub changes: Option<Changes>,
    pub settings: Settings,
    pub reads: Reads,
}

struct Reader<'a> {
    context: Context<'a>,
    reads: RefCell<Reads>,
}

impl Context<'_> {
    pub fn analyse(self, flow: &Flow) -> Result<Analysed> {
        let reader = Reader { context: self, reads: RefCell::default() };
        let settings = reader.enter(flow)?;
        let analyser =
            Analyser { catalog: &reader, functions: self.functions, settings: &settings };
        let (plan, changes) = match &flow.body {
            FlowBody::Query(query) => (analyser.query(query)?, None),
            FlowBody::Cdc(cdc) => {
                let plan = analyser.relation(&cdc.source)?;
                let changes = changes(cdc, &plan.columns(), analyser)?;
                (plan, Some(changes))
            }
        };
        Ok(Analysed { plan, changes, settings, reads: reader.reads.into_inner() })
    }
}

impl Analysed {
    /// What the flow gives its table.
    pub fn fields(&self) -> Vec<Field> {
        let own = || self.plan.columns().iter().map(Column::field).collect();
        self.changes.as_ref().map_or_else(own, Changes::fields)
    }

    pub fn fingerprint(&self) -> String {
        hex::encode(self.reads.digest.clone().chain_update(env!("CARGO_PKG_VERSION")).finalize())
    }
}

impl Reader<'_> {
    fn note(&self, part: String) {
        self.reads.borrow_mut().digest.update(part + "\0");
    }

    fn enter(&self, flow: &Flow) -> Result<Settings> {
        let settings = flow.scope.settings(self.context.now)?;
        // What a server says of each job counts only where the query names it.
        let mut scope = flow.scope.clone();
        scope.values.retain(|key, _| !JOB_KEYS.iter().any(|start| key.starts_with(start)));
        self.note(format!("{} {scope:?} {}", flow.text, settings.zone));
        Ok(settings)
    }

    fn find(&self, key: &str, question: Question<'_>) -> Result<Found> {
        let input = (self.context.find)(key, question)?;
        let before = self.reads.borrow_mut().inputs.insert(key.to_owned(), input.clone());
        if before.is_some_and(|own| own.stream() != input.stream()) {
            return Err(Error::unsupported(format!("{key} twice in one flow, with other options"))
                .hint("give each a flow of its own"));
        }
        Ok(input.found)
    }

    fn read(
        &self,
        key: String,
        found: Found,
        dataset: Option<usize>,
        is_streaming: bool,
        settings: &Settings,
    ) -> Result<Arc<dyn Table>> {
        let Found::Contents(contents) = found else { return Err(unknown_input(&key)) };
        if let Contents::Files(files) = &contents {
            self.note(format!("{:?} {:?}", files.format, files.options));
        }
        let table = contents.table(settings)?;
        self.note(format!("{key} {:?}", table.fields()));
        let read =
            Read { key, table: table.clone(), is_streaming, dataset, settings: settings.clone() };
        self.reads.borrow_mut().all.push(read);
        Ok(table)
    }

    fn dataset(&self, index: usize, request: &RelationRequest<'_>) -> Result<Answer> {
        let dataset = &self.context.project.datasets[index];
        if request.as_of.is_some() || !request.options.is_empty() {
            let what = format!("options or AS OF for {}, which the pipeline makes", dataset.label);
            return Err(Error::unsupported(what));
        }
        (self.context.admit)(index)?;
        self.reads.borrow_mut().datasets.insert(index);
        let name = dataset.name.parts();
        match dataset.flows.first() {
            Some(flow @ Flow { body: FlowBody::Query(query), .. }) if !dataset.kind.is_table() => {
                Ok(Answer::View(Box::new(View {
                    name,
                    query: Arc::new((**query).clone()),
                    settings: self.enter(flow)?,
                    columns: dataset
                        .definition
                        .columns
                        .iter()
                        .map(|own| own.name.clone())
                        .collect(),
                    is_temporary: dataset.kind == Kind::TemporaryView,
                })))
            }
            _ => {
                let key = dataset.name.to_string();
                let found = self.find(&key, Question::Dataset(index))?;
                let table =
                    self.read(key, found, Some(index), request.is_streaming, request.settings)?;
                Ok(Answer::Table { name, table })
            }
        }
    }
}

impl Catalog for Reader<'_> {
    fn relation(&self, request: &RelationRequest<'_>) -> Result<Answer> {
        let options = without_pacing(request.options);
        let request =
            &RelationRequest { options: &options, as_of: request.as_of.clone(), ..*request };
        let RelationRequest { name, settings, as_of, is_streaming, .. } = request;
        let project = self.context.project;
        if let Some(index) =
            project.find(&name.parts, &settings.database, request.sees_temporary_views)
        {
            return self.dataset(index, request);
        }
        let table = TableName::resolve(&name.parts, &settings.database);
        let label = table.as_ref().map_or_else(|_| name.to_string(), TableName::to_string);
        let key = key_of(label, &options, as_of);
        match self.find(&key, Question::Relation(request))? {
            Found::Missing(similar) => {
                let own = project.datasets.iter().map(|dataset| dataset.label.clone());
                Ok(Answer::Missing(own.chain(similar).collect()))
            }
            Found::View(view) => {
                self.note(format!("{view:?}"));
                Found::View(view).answer(request)
            }
            found => {
                let name = table?.parts();
                Ok(Answer::Table {
                    name,
                    table: self.read(key, found, None, *is_streaming, settings)?,
                })
            }
        }
    }

    fn files(&self, request: &FilesRequest<'_>) -> Result<Arc<dyn Table>> {
        let options = without_pacing(request.options);
        let request = &FilesRequest { options: &options, as_of: request.as_of.clone(), ..*request };
        let label = format!("{}.`{}`", request.format.unwrap_or("files"), request.path);
        let stream = request.format.and_then(|own| Stream::key(own, &options));
        let key = stream.unwrap_or_else(|| key_of(label, &options, &request.as_of));
        let found = self.find(&key, Question::Files(request))?;
        self.read(key, found, None, request.is_streaming, request.settings)
    }
}

fn without_pacing(options: &[(String, String)]) -> Vec<(String, String)> {
    let matters = |own: &&(String, String)| !PACING_OPTIONS.contains(&&*own.0.to_lowercase());
    options.iter().filter(matters).cloned().collect()
}

fn key_of(
    label: String,
    options: &[(String, String)],
    as_of: &Option<impl std::fmt::Debug>,
) -> String {
    match options.is_empty() && as_of.is_none() {
        true => label,
        false => format!("{label} {options:?} {as_of:?}"),
    }
}

fn changes(cdc: &Cdc, source: &[Column], analyser: Analyser<'_>) -> Result<Changes> {
    let refused = [
        ("IGNORE NULL UPDATES", cdc.ignores_null_updates),
        ("APPLY AS TRUNCATE", cdc.truncate_when.is_some()),
    ];
    if let Some((clause, _)) = refused.iter().find(|clause| clause.1) {
        let error = Error::unsupported(format!("{clause} is not implemented"));
        return Err(error.condition(NOT_PARSED).at(cdc.position.clone()));
    }
    let columns = chosen(source, &cdc.columns)?;
    let key = |name| {
        let condition = "AUTOCDC_KEY_NOT_IN_SELECTED_SCHEMA";
        column_named(source, name, condition)?;
        column_named(&columns, name, condition).map_err(|_| {
            Error::invalid(format!("COLUMNS leaves out the key {name}"))
                .condition(condition)
                .at(name.position.clone())
        })
    };
    let keys: Vec<Column> = cdc.keys.iter().map(key).collect::<Result<_>>()?;
    let sequence = analyser.expression(&cdc.sequence_by, source, &[])?;
    if sequence.data_type.check_orderable("SEQUENCE BY").is_err() {
        return Err(Error::invalid(format!("values of {} have no order", sequence.data_type))
            .condition("AUTOCDC_MICROBATCH_VALIDATION.NON_ORDERABLE_SEQUENCE")
            .at(cdc.sequence_by.position.clone()));
    }
    let is_delete = match &cdc.delete_when {
        Some(own) => condition(own, source, &[], "APPLY AS DELETE WHEN", analyser)?,
        None => Expr::boolean(false),
    };
    let tracked = match (cdc.scd_type, &cdc.track_history) {
        (2, choice) => {
            Some(choice.as_ref().map_or(Ok(columns.clone()), |own| chosen(&columns, own))?)
        }
        (_, None) => None,
        (_, Some(_)) => {
            let error = Error::invalid("TRACK HISTORY needs STORED AS SCD TYPE 2");
            return Err(error.condition(NOT_REGISTERED).at(cdc.position.clone()));
        }
    };
    let is_bound = |own: &&Column| Changes::BOUNDS.iter().any(|b| own.name.eq_ignore_ascii_case(b));
    if let Some(column) = columns.iter().find(is_bound).filter(|_| tracked.is_some()) {
        return Err(Error::invalid(format!("type 2 makes a column `{}` of its own", column.name))
            .condition("AUTOCDC_RESERVED_COLUMN_NAME_CONFLICT")
            .at(cdc.position.clone())
            .hint("leave it out with COLUMNS * EXCEPT, or rename it in a temporary view"));
    }
    Ok(Changes { columns, keys, sequence, is_delete, tracked })
}

/// In the order of `all`.
fn chosen(all: &[Column], choice: &ColumnChoice) -> Result<Vec<Column>> {
    let (ColumnChoice::Only(names) | ColumnChoice::Except(names)) = choice;
    let find = |name| column_named(all, name, "AUTOCDC_COLUMNS_NOT_FOUND_IN_SCHEMA");
    let named: Vec<_> = names.iter().map(find).collect::<Result<_>>()?;
    let is_only = matches!(choice, ColumnChoice::Only(_));
    Ok(all.iter().filter(|column| named.contains(column) == is_only).cloned().collect())
}

fn column_named(columns: &[Column], name: &Name, condition: &str) -> Result<Column> {
    let wanted = name.parts.join(".").to_lowercase();
    columns.iter().find(|own| own.name.to_lowercase() == wanted).cloned().ok_or_else(|| {
        let names = || columns.iter().map(|own| &*own.name);
        let hint = match closest(&wanted, names()) {
            Some(meant) => format!("did you mean {meant}?"),
            None => format!("there are {}", Vec::from_iter(names()).join(", ")),
        };
        Error::invalid(format!("the changes have no column {name}"))
            .condition(condition)
            .at(name.position.clone())
            .hint(hint)
    })
}

fn condition(
    expr: &ast::Expr,
    columns: &[Column],
    qualifier: &[String],
    what: &str,
    analyser: Analyser<'_>,
) -> Result<Expr> {
    let resolved = analyser.expression(expr, columns, qualifier)?;
    operators::condition(resolved, what, analyser.settings).map_err(|e| e.at(expr.position.clone()))
}

/// For expressions, which may have no subquery.
struct NoTables;

impl Catalog for NoTables {
    fn relation(&self, request: &RelationRequest<'_>) -> Result<Answer> {
        Err(unknown_input(&request.name.to_string()))
    }

    fn files(&self, request: &FilesRequest<'_>) -> Result<Arc<dyn Table>> {
        Err(unknown_input(request.path))
    }
}

/// The expectations of `dataset`, over `columns`.
pub(crate) fn expectations(
    dataset: &Dataset,
    columns: &[Column],
    functions: &Registry,
    settings: &Settings,
) -> Result<Vec<Expectation>> {
    let analyser = Analyser { catalog: &NoTables, functions, settings };
    let resolve = |own: &ast::Expectation| {
        Ok(Expectation {
            name: own.name.last().to_owned(),
            condition: condition(
                &own.condition,
                columns,
                &dataset.name.parts(),
                "EXPECT",
                analyser,
            )?,
            action: match own.on_violation {
                Violation::Warn => Action::Warn,
                Violation::DropRow => Action::Drop,
                Violation::FailUpdate => Action::Fail,
            },
            position: own.name.position.clone(),
        })
    };
    dataset.definition.expectations.iter().map(resolve).collect()
}
