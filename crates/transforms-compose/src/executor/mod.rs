//! Pipeline executor and Workflow executor, which run a file for each group of rows.

mod grouping;
mod pipeline;
mod report;
mod settings;
mod time_limit;
mod workflow;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use penstock_core::{
    Batch, Batches, Emitter, Error, NodeContext, Operator, Result, Run, Task, inputs,
};
use penstock_hop_model::{file_url, local_path};
use penstock_hop_pipeline::{Column, Launch, Outcome, PlanContext, Rows, Step};
use penstock_hop_values::{ColumnBuilder, Field, Formatter, Schema, Value, ValueType};

use self::grouping::Grouping;
pub use self::pipeline::PipelineExecutor;
use self::report::{Ending, Report};
use self::settings::Common;
use self::time_limit::TimeLimit;
pub use self::workflow::WorkflowExecutor;
use crate::child;
use crate::layout::{Layout, parsed};

/// The targets, in the order of their links.
const EXECUTION_RESULTS: usize = 0;
const RESULT_ROWS: usize = 1;
const RESULT_FILES: usize = 2;
const INPUT_COPY: usize = 3;

/// What differs between running a pipeline and running a workflow.
trait Callee: Send + 'static {
    /// The row of a group that gives the parameters.
    fn leading_row(group: &[Batch]) -> Option<Batch>;

    /// A child that fails is an outcome. An error fails the parent.
    fn run(&self, call: Call, parent: &NodeContext) -> Result<Outcome>;

    fn result_rows(
        layout: &Layout,
        given: &Schema,
        batch: &Batch,
        cx: &NodeContext,
    ) -> Result<Batch>;
}

/// One execution.
struct Call<'a> {
    path: &'a Path,
    /// Has the group as its previous result.
    launch: Launch,
    row: &'a Batch,
    run: &'a Arc<Run>,
}

/// Reads a field of a one-row batch as Hop's `getString` does.
struct Cell {
    column: Column,
    formatter: Formatter,
}

impl Cell {
    fn new(cx: &PlanContext, name: &str) -> Result<Self> {
        let column = cx.main().column(name)?;
        Ok(Self { formatter: Formatter::new(cx.rules(), column.stored_field())?, column })
    }

    fn text(&self, row: &Batch) -> Result<String> {
        let texts = self.formatter.format(self.column.stored(row))?;
        Ok(texts.iter().flatten().next().unwrap_or_default().to_owned())
    }
}

enum FileName {
    Fixed(PathBuf),
    InField(Box<Cell>),
}

impl FileName {
    fn new(cx: &PlanContext, settings: &Common) -> Result<Self> {
        if settings.filename_in_field {
            let cell = Cell::new(cx, &cx.resolve(&settings.filename_field))?;
            return Ok(Self::InField(Box::new(cell)));
        }
        let path = cx.path(&settings.filename)?;
        cx.calls(path.clone());
        Ok(Self::Fixed(path))
    }
}

/// The rows that an executor gives.
struct Outputs {
    /// Whether the execution result starts with the fields of the leading row.
    report_has_input: bool,
    result_rows: Schema,
    result_file: Option<Field>,
    copies_input: bool,
}

struct Executor<C> {
    callee: C,
    file: FileName,
    launch: Launch,
    time_limit: TimeLimit,
    columns: Vec<Column>,
    schema: Schema,
    report: Option<Report>,
    report_has_input: bool,
    result_rows: Option<Layout>,
    /// Whether the rows for result files have their one field.
    result_files: Option<bool>,
    copies_input: bool,
}

fn step<C: Callee>(
    cx: &PlanContext,
    settings: &Common,
    callee: C,
    file: FileName,
    grouping: Grouping,
    outputs: Outputs,
) -> Result<Step> {
    let Outputs { report_has_input, result_rows, result_file, copies_input } = outputs;
    let (report, report_fields) = Report::new(&settings.report);
    let mut report_schema = if report_has_input { cx.input().clone() } else { Schema::new() };
    report_schema.extend(report_fields);
    let executor = Executor {
        callee,
        file,
        launch: child::launch(cx, &settings.run_configuration),
        time_limit: TimeLimit::new(cx, &settings.wait_timeout)?,
        columns: cx.main().columns()?,
        schema: cx.input().eager(),
        report: (!settings.execution_result_target.is_empty()).then_some(report),
        report_has_input,
        result_rows: (!settings.result_rows_target.is_empty())
            .then(|| Layout::new(cx, result_rows.clone())),
        result_files: (!settings.result_files_target.is_empty()).then_some(result_file.is_some()),
        copies_input,
    };
    let mut targets = vec![report_schema, result_rows, Schema::from_iter(result_file)];
    targets.extend(copies_input.then(|| cx.input().clone()));
    let task = Task::operator(Driver { executor, grouping });
    Ok(Step::new(cx.input().clone(), task).with_targets(targets).with_effects())
}

struct Driver<C> {
    executor: Executor<C>,
    grouping: Grouping,
}

impl<C: Callee> Operator for Driver<C> {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let Self { executor, mut grouping } = *self;
        let [main] = inputs(all)?;
        let memory = out.cx().reserve_memory();
        for batch in main {
            let batch = batch?;
            grouping.push(&batch, |group| executor.execute(group, out))?;
            memory.try_resize(grouping.held_bytes())?;
            if executor.copies_input {
                out.send(INPUT_COPY, batch)?;
            }
        }
        grouping.flush(|group| executor.execute(group, out))
    }
}

impl<C: Callee> Executor<C> {
    fn execute(&self, group: &[Batch], out: &mut Emitter) -> Result<()> {
        let Some(row) = C::leading_row(group) else { return Ok(()) };
        let started = Instant::now();
        let path = match &self.file {
            FileName::Fixed(path) => path.clone(),
            FileName::InField(cell) => {
                local_path(&self.launch.variables.resolve(&cell.text(&row)?))
                    .map_err(|error: Error| error.in_data(row.position(0)))?
            }
        };
        let batches =
            group.iter().map(|batch| parsed(&self.columns, batch)).collect::<Result<_>>()?;
        let mut launch = child::refreshed(&self.launch).with_globals(out.cx().run());
        launch.previous.rows = Rows { schema: self.schema.clone(), batches };
        let run = child::start(out.cx().run())?;
        let call = Call { path: &path, launch, row: &row, run: &run };
        let outcome =
            self.time_limit.enforce(&run, out.cx(), || self.callee.run(call, out.cx()))?;
        out.cx().run().check()?;

        if let Some(layout) = &self.result_rows {
            for batch in &outcome.rows.batches {
                out.send(
                    RESULT_ROWS,
                    C::result_rows(layout, &outcome.rows.schema, batch, out.cx())?,
                )?;
            }
        }
        if let Some(report) = &self.report {
            let columns = report.columns(&Ending {
                outcome: &outcome,
                run: &run,
                elapsed: started.elapsed(),
            })?;
            let row =
                if self.report_has_input { row.append(columns) } else { row.with_columns(columns) };
            out.send(EXECUTION_RESULTS, row)?;
        }
        if let Some(has_field) = self.result_files {
            let mut names = ColumnBuilder::new(ValueType::String);
            outcome.files.keys().try_for_each(|path| names.push(&Value::String(file_url(path))))?;
            let columns = Vec::from_iter(has_field.then(|| names.finish()));
            out.send(RESULT_FILES, Batch::new(columns, outcome.files.len()))?;
        }
        Ok(())
    }
}
