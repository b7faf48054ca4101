//! Runs statements one after another.

mod assignment;
mod configuration;
mod create;
mod describe;
mod drop;
mod insert;
mod maintain;
mod rewrite;
mod scope;
mod show;
mod views;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use chrono::Utc;
use penstock_core::{Batch, Counters, Error, Owner, Port, Position, Result, Run, Runner, closest};
use penstock_delta::{Definition, Snapshot, Writer};
use penstock_spark_values::{Column, Expr, Registry, Settings, Type, Value};
use penstock_sql_analysis::{Analyser, as_files, is_streaming};
use penstock_sql_operators::Builder;
use penstock_sql_plan::{Plan, optimise};
use penstock_sql_syntax::ast::{Name, Query, Statement, StatementKind};

use self::scope::{Scope, TemporaryView};
use crate::names::checked;
use crate::warehouse::delta_at;
use crate::{Entry, TableName, Warehouse, absolute_location, check_catalog, database_of};

/// Analysis recurses, so use it on a thread with a large stack.
pub struct Session {
    warehouse: Warehouse,
    functions: Registry,
    runner: Arc<dyn Runner>,
    run: Arc<Run>,
    settings: Settings,
    /// By their names in lower case.
    temporary_views: BTreeMap<String, TemporaryView>,
    /// Of the present statement.
    position: Position,
    has_read_rows: Cell<bool>,
}

/// A Delta table that a statement is about.
struct Target {
    /// In full, to qualify its columns.
    name: Vec<String>,
    snapshot: Snapshot,
}

impl Session {
    pub fn new(
        warehouse: Warehouse,
        functions: Registry,
        runner: Arc<dyn Runner>,
        run: Arc<Run>,
    ) -> Self {
        Self {
            warehouse,
            functions,
            runner,
            run,
            settings: Settings::new(0),
            temporary_views: BTreeMap::new(),
            position: Position::file(""),
            has_read_rows: Cell::new(false),
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether any query has begun to run.
    pub fn has_read_rows(&self) -> bool {
        self.has_read_rows.get()
    }

    /// Carries out a command, or analyses a query. The result, if there is one, is for
    /// [`read`](Self::read).
    pub fn execute(&mut self, statement: &Statement) -> Result<Option<Plan>> {
        self.run.check()?;
        self.position = statement.position.clone();
        self.settings.now = Utc::now().timestamp_micros();
        self.dispatch(&statement.kind).map_err(|error| error.at(statement.position.clone()))
    }

    /// Runs `plan`, and hands its rows to `take` in order.
    pub fn read(
        &self,
        plan: Plan,
        take: impl FnMut(Batch) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.run_plan(plan, "query", |builder, owner, rows| {
            builder.sink(rows, owner, take);
        })
    }

    fn dispatch(&mut self, statement: &StatementKind) -> Result<Option<Plan>> {
        use StatementKind as Kind;
        match statement {
            Kind::Query(query) => return self.analyse(&Scope::new(self), query).map(Some),
            Kind::Explain { statement, .. } => return self.explain(&statement.kind).map(Some),
            Kind::Show(what) => return self.show(what).map(Some),
            Kind::Describe(what) => return self.describe(what).map(Some),
            Kind::Set { key, value } => {
                return self.set(key.as_deref(), value.as_deref()).map(Some);
            }
            Kind::Delete { table, alias, filter } => {
                return self.delete(self.target(table)?.aliased(alias), filter.as_ref()).map(Some);
            }
            Kind::Update { table, alias, assignments, filter } => {
                let target = self.target(table)?.aliased(alias);
                return self.update(target, assignments, filter.as_ref()).map(Some);
            }
            Kind::Optimize { table, filter, zorder_by } => {
                return self.optimize(&self.target(table)?, filter.as_ref(), zorder_by).map(Some);
            }
            Kind::Vacuum { table, retain_hours, is_dry_run } => {
                return self.vacuum(&self.target(table)?, *retain_hours, *is_dry_run).map(Some);
            }
            Kind::Insert(insert) => self.insert(insert),
            Kind::Truncate { table, partition } => self.truncate(&self.target(table)?, partition),
            Kind::CreateTable(create) => self.create_table(create),
            Kind::CreateView(create) => self.create_view(create),
            Kind::CreateDatabase { location: Some(_), .. } => {
                Err(Error::unsupported("a database with a LOCATION").hint("choose a --warehouse"))
            }
            Kind::CreateDatabase { name, if_not_exists, comment, properties, .. } => {
                self.create_database(name, *if_not_exists, comment, properties)
            }
            Kind::DropDatabase { name, if_exists, cascades } => {
                self.drop_database(name, *if_exists, *cascades)
            }
            Kind::DropTable { name, if_exists } => self.drop_entry(name, *if_exists, false),
            Kind::DropView { name, if_exists } => self.drop_entry(name, *if_exists, true),
            Kind::Reset { key } => self.reset(key.as_deref()),
            Kind::Use { name, has_keyword: false } if check_catalog(&name.to_string()).is_ok() => {
                Ok(())
            }
            Kind::Use { name, .. } => {
                let database = database_of(name)?;
                self.warehouse
                    .require_database(&database)
                    .map(|()| self.settings.database = database)
            }
            Kind::SetCatalog(name) => check_catalog(&name.to_string()),
            Kind::CreateDataset(_) | Kind::CreateFlow(_) => {
                let error = Error::unsupported("a pipeline's statement outside a pipeline");
                Err(error.hint("put it in a project, and use `penstock run`"))
            }
            Kind::Other(words) => Err(Error::unsupported(format!("the statement {words}"))),
        }
        .map(|()| None)
    }

    fn analyser<'a>(&'a self, scope: &'a Scope<'_>) -> Analyser<'a> {
        Analyser { catalog: scope, functions: &self.functions, settings: &self.settings }
    }

    fn analyse(&self, scope: &Scope<'_>, query: &Query) -> Result<Plan> {
        self.analyser(scope).query(query)
    }

    fn explain(&self, statement: &StatementKind) -> Result<Plan> {
        let query = match statement {
            StatementKind::Query(query) => Some(&**query),
            StatementKind::Insert(insert) => Some(&insert.query),
            StatementKind::CreateTable(create) => create.query.as_ref(),
            StatementKind::CreateView(create) => create.query.as_ref(),
            _ => None,
        };
        let query =
            query.ok_or_else(|| Error::unsupported("EXPLAIN of a statement without a query"))?;
        let plan = optimise(self.analyse(&Scope::new(self), query)?)?;
        Ok(texts(["plan"], plan.explain().lines().map(|line| [Some(line.to_owned())])))
    }

    fn run_plan(
        &self,
        plan: Plan,
        name: &str,
        add_sink: impl FnOnce(&mut Builder, &Arc<Owner>, Port),
    ) -> Result<()> {
        let placed = |error: Error| error.at(self.position.clone());
        if is_streaming(&plan) {
            let error = Error::unsupported("reading a STREAM outside a pipeline");
            return Err(placed(error.hint("leave out STREAM to read the rows that are there now")));
        }
        let owner = Arc::new(Owner {
            name: name.to_owned(),
            copy: 0,
            kind: "statement".to_owned(),
            position: self.position.clone(),
            callers: Vec::new(),
            counters: Counters::default(),
        });
        let mut builder = Builder::new();
        let rows = optimise(plan).and_then(|plan| builder.lower(&plan, &owner)).map_err(placed)?;
        add_sink(&mut builder, &owner, rows);
        self.has_read_rows.set(true);
        self.runner.run(builder.finish(), &self.run.child(None)?)
    }

    /// Writes the rows of `plan`, which has the table's columns, without committing them.
    fn write(&self, plan: Plan, location: &Path, definition: &Definition) -> Result<Writer> {
        let writer = Writer::new(location, definition)?;
        let name = location.file_name().unwrap_or_default().to_string_lossy();
        self.run_plan(plan, &name, |builder, owner, rows| {
            builder.dataflow.add(writer.node(owner.clone(), vec![rows]));
        })?;
        Ok(writer)
    }

    fn table_name(&self, name: &Name) -> Result<TableName> {
        TableName::resolve(&name.parts, &self.settings.database)
            .map_err(|error| error.at(name.position.clone()))
    }

    fn temporary_view(&self, name: &Name) -> Option<&TemporaryView> {
        self.temporary_views.get(&name.last().to_lowercase()).filter(|_| name.parts.len() == 1)
    }

    /// What `name` stands for in the warehouse, or as ``delta.`path` ``, with its full name.
    fn entry(&self, name: &Name) -> Result<(Vec<String>, Entry)> {
        if let Some(location) = delta_path(name) {
            let snapshot = delta_at(Path::new(&absolute_location(location)?))?;
            return Ok((name.parts.clone(), Entry::Delta { snapshot, is_managed: false }));
        }
        let full = self.table_name(name)?;
        match self.warehouse.entry(&full)? {
            Some(entry) => Ok((full.parts(), entry)),
            None => Err(self.missing(name)),
        }
    }

    fn target(&self, name: &Name) -> Result<Target> {
        let is_view = || {
            let error = Error::invalid(format!("{name} is a view, and this needs a table"));
            error.condition("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE").at(name.position.clone())
        };
        if self.temporary_view(name).is_some() {
            return Err(is_view());
        }
        match self.entry(name)? {
            (name, Entry::Delta { snapshot, .. }) => Ok(Target { name, snapshot }),
            (_, Entry::View(_)) => Err(is_view()),
            (_, Entry::Jdbc(_)) => {
                Err(Error::unsupported(format!("this statement on {name}, a table in a database"))
                    .at(name.position.clone()))
            }
            (_, Entry::Files(table)) => {
                let message =
                    format!("this statement on {name}, a table of {} files", table.format.name());
                let error = Error::unsupported(message).at(name.position.clone());
                Err(error.hint("it needs a Delta table, which CREATE TABLE ... AS SELECT makes"))
            }
        }
    }

    fn missing(&self, name: &Name) -> Error {
        let error = Error::invalid(format!("there is no table or view {name}"));
        let error = error.condition("TABLE_OR_VIEW_NOT_FOUND").at(name.position.clone());
        let known = self.warehouse.known_names(&self.settings.database).unwrap_or_default();
        match closest(&name.to_string(), known.iter().map(String::as_str)) {
            Some(similar) => error.hint(format!("did you mean {similar}?")),
            None => error.hint(format!("the warehouse is {}", self.warehouse.root().display())),
        }
    }
}

impl Target {
    fn aliased(self, alias: &Option<String>) -> Self {
        Self { name: alias.clone().map_or(self.name, |alias| vec![alias]), ..self }
    }

    fn definition(&self) -> &Definition {
        self.snapshot.definition()
    }

    /// The index of the column that `name` means, which the table's name may qualify.
    fn column(&self, name: &Name) -> Result<usize> {
        let qualifier = name.parts.iter().rev().skip(1).map(|part| part.to_lowercase());
        let own = self.name.iter().rev().take(name.parts.len() - 1).map(|part| part.to_lowercase());
        let found = match qualifier.eq(own) {
            true => assignment::column_index(self.definition(), name.last()),
            false => {
                Err(Error::unsupported(format!("assigning to {name}, which is no whole column")))
            }
        };
        found.map_err(|error| error.at(name.position.clone()))
    }
}

/// The path of ``delta.`path` ``, unless that could name a table in a database `delta`.
fn delta_path(name: &Name) -> Option<&str> {
    let (format, path) = as_files(name)?;
    (format == "delta" && checked(path).is_err()).then_some(path)
}

/// A result that is known without running anything.
fn values<const N: usize>(
    columns: [(&str, Type); N],
    rows: impl IntoIterator<Item = [Value; N]>,
) -> Plan {
    let columns = Vec::from(columns.map(|(name, data_type)| Column::new(name, data_type)));
    let literal =
        |(value, column): (Value, &Column)| Expr::literal(value, column.data_type.clone());
    let row = |row: [Value; N]| row.into_iter().zip(&columns).map(literal).collect();
    Plan::Values { rows: rows.into_iter().map(row).collect(), columns }
}

fn texts<const N: usize>(
    names: [&str; N],
    rows: impl IntoIterator<Item = [Option<String>; N]>,
) -> Plan {
    values(names.map(|name| (name, Type::String)), rows.into_iter().map(|row| row.map(text)))
}

fn text(text: Option<String>) -> Value {
    text.map_or(Value::Null, Value::String)
}

fn count(count: impl TryInto<i64>) -> Value {
    count.try_into().map_or(Value::Null, Value::Integer)
}
