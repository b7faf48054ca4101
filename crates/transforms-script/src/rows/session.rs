//! Takes rows through one engine, in order.

use std::cell::RefCell;
use std::rc::Rc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::Int64Type;
use penstock_core::{Batch, Batches, Code, Emitter, Error, Failure, Failures, NodeContext, Result};
use penstock_hop_pipeline::Column;
use penstock_hop_values::Value;
use rquickjs::{Atom, Function, IntoJs, Object};

use super::{Collector, Program, Role, script_for};
use crate::js::{Caught, Compiled, Dialect, Environment, Js, with_engine};

type JsValue<'js> = rquickjs::Value<'js>;

const LARGEST_EXACT_INTEGER: u64 = 1 << 53;

const CONTINUE: i32 = 0;
const SKIP: i32 = 1;
const ERROR: i32 = -2;

pub fn status_variable(dialect: Dialect) -> &'static str {
    if dialect == Dialect::SuperScript { "pipeline_status" } else { "pipeline_Status" }
}

pub fn run(program: &Program, mut batches: Batches, out: Emitter) -> Result<()> {
    // Without a row, neither the start nor the end script runs.
    let Some(first) = batches.next() else { return Ok(()) };
    let cx = out.cx().clone();
    let collector = Rc::new(RefCell::new(Collector::new(program.layout.clone(), out)));
    let Program { dialect, rules, scope, variables, .. } = program;
    let subject = format!("{}.{}", cx.owner().name, cx.owner().copy);
    let mut env = Environment::new(*dialect, cx.run(), subject, rules.clone(), scope, variables);
    (env.tabs, env.collector) = (program.tabs.clone(), Some(collector.clone()));
    with_engine(env, |js| {
        let mut session = Session::new(program, js, &collector, &cx)?;
        for batch in std::iter::once(first).chain(batches) {
            if !session.handle_batch(&batch?)? {
                cx.run().drain();
                return Ok(());
            }
        }
        session.finish()
    })
}

struct Session<'a, 'js> {
    program: &'a Program,
    js: &'a Js<'js>,
    collector: &'a RefCell<Collector>,
    cx: &'a NodeContext,
    globals: Object<'js>,
    /// JavaScript's `Object`, if fields reach the script as objects.
    boxing: Option<Function<'js>>,
    field_names: Vec<Atom<'js>>,
    result_names: Vec<Option<Atom<'js>>>,
    status_name: Atom<'js>,
    script: Option<Compiled<'js>>,
    /// Decided by the first row that the script gets through.
    honours_status: Option<bool>,
    rows_seen: u64,
    results: Vec<Value>,
}

/// A batch's columns as the script reads them.
struct Columns {
    bound: Vec<ArrayRef>,
    whole_row: Option<Vec<ArrayRef>>,
}

/// `row`, and the cells that it held before the script ran.
struct WholeRow<'js> {
    array: JsValue<'js>,
    cells: Vec<JsValue<'js>>,
}

impl<'a, 'js> Session<'a, 'js> {
    fn new(
        program: &'a Program,
        js: &'a Js<'js>,
        collector: &'a RefCell<Collector>,
        cx: &'a NodeContext,
    ) -> Result<Self> {
        let fields =
            [&program.input, &program.layout.output].map(|schema| js.env.register_fields(schema));
        js.host::<_, ()>(
            "startTransform",
            (cx.owner().name.as_str(), cx.owner().copy, fields.to_vec()),
        )?;
        let (ctx, globals) = (&js.ctx, js.ctx.globals());
        let atom = |name: &str| Atom::from_str(ctx.clone(), name).caught(ctx);
        let results = program.layout.results.iter();
        let is_boxing = program.dialect == Dialect::ScriptValues;
        Ok(Self {
            program,
            js,
            collector,
            cx,
            boxing: is_boxing.then(|| globals.get("Object")).transpose().caught(ctx)?,
            globals,
            field_names: program
                .bound
                .iter()
                .map(|column| atom(&column.field().name))
                .collect::<Result<_>>()?,
            result_names: results
                .map(|result| result.variable.as_deref().map(atom).transpose())
                .collect::<Result<_>>()?,
            status_name: atom(status_variable(program.dialect))?,
            script: script_for(&program.tabs, Role::EachRow)
                .map(|script| js.compile(script))
                .transpose()?,
            honours_status: None,
            rows_seen: 0,
            results: Vec::new(),
        })
    }

    /// Returns whether more rows are wanted.
    fn handle_batch(&mut self, batch: &Batch) -> Result<bool> {
        let mut failures = Failures::new();
        let mut read = |columns: &[Column]| -> Result<Vec<_>> {
            columns.iter().map(|column| column.try_values(batch, &mut failures)).collect()
        };
        let bound = read(&self.program.bound)?;
        let columns =
            Columns { bound, whole_row: self.program.whole_row.as_deref().map(read).transpose()? };
        let passed =
            columns.whole_row.clone().map_or_else(|| batch.clone(), |all| batch.with_columns(all));
        self.collector.borrow_mut().start_batch(batch.clone(), passed);

        self.warn_of_lost_digits(&columns);

        let mut unreadable = failures.into_rows().into_iter().peekable();
        let mut status = CONTINUE;
        for row in 0..batch.len() {
            self.collector.borrow_mut().start_row(row);
            let handled = match unreadable.next_if(|failure| failure.row == row) {
                Some(failure) => Err(failure.to_error(batch)),
                None => {
                    self.start_once(&columns, row)?;
                    self.handle_row(&columns, row)
                }
            };
            status = handled.or_else(|error| self.reject(error.in_data(batch.position(row))))?;
            if status == ERROR {
                let message = format!(
                    "the script set {} to ERROR_PIPELINE",
                    status_variable(self.program.dialect)
                );
                return Err(Error::failed(message).in_data(batch.position(row)));
            } else if !matches!(status, CONTINUE | SKIP) {
                break;
            }
        }
        self.collector.borrow_mut().end_batch()?;
        Ok(matches!(status, CONTINUE | SKIP))
    }

    fn warn_of_lost_digits(&self, columns: &Columns) {
        for (column, values) in self.program.bound.iter().zip(&columns.bound) {
            let mut integers =
                values.as_primitive_opt::<Int64Type>().into_iter().flatten().flatten();
            if integers.any(|value| value.unsigned_abs() > LARGEST_EXACT_INTEGER) {
                let name = &column.field().name;
                let warning = Error::warning(format!(
                    "values of {name:?} lose their last digits in the script"
                ));
                self.cx
                    .warn(warning.hint("JavaScript keeps 15 digits; pass the field as a String"));
            }
        }
    }

    fn reject(&self, error: Error) -> Result<i32> {
        if !self.program.has_error_hop || error.code != Code::BadValue {
            return Err(error);
        }
        self.collector.borrow_mut().reject(Failure::new(0, &error.message).code("SCR-001"))?;
        Ok(SKIP)
    }

    /// The start script sees the fields of the first row.
    fn start_once(&self, columns: &Columns, row: usize) -> Result<()> {
        if self.rows_seen == 0
            && let Some(script) = script_for(&self.program.tabs, Role::Start)
        {
            self.bind(columns, row)?;
            self.js.evaluate(script)?;
        }
        Ok(())
    }

    fn set(&self, name: &str, value: impl IntoJs<'js>) -> Result<()> {
        self.globals.set(name, value).caught(&self.js.ctx)
    }

    fn get(&self, name: &Atom<'js>) -> Result<JsValue<'js>> {
        self.globals.get(name.clone()).caught(&self.js.ctx)
    }

    fn bind(&self, columns: &Columns, row: usize) -> Result<Option<WholeRow<'js>>> {
        let (js, ctx) = (self.js, &self.js.ctx);
        let whole_row = columns.whole_row.as_ref().map(|all| {
            let cells = self.program.input.iter().zip(all);
            let cells = cells.map(|(field, column)| js.java(&Value::at(column, field.kind, row)?));
            let cells = cells.collect::<Result<Vec<_>>>()?;
            let array = js.wrap(cells.clone())?;
            self.set("row", array.clone()).map(|()| WholeRow { array, cells })
        });
        for ((column, values), name) in
            self.program.bound.iter().zip(&columns.bound).zip(&self.field_names)
        {
            let value = js.plain(&Value::at(values, column.field().kind, row)?)?;
            let value = match &self.boxing {
                Some(boxing) if !value.is_null() => boxing.call((value,)).caught(ctx)?,
                _ => value,
            };
            self.globals.set(name.clone(), value).caught(ctx)?;
        }
        whole_row.transpose()
    }

    /// Returns the status that the script set.
    fn handle_row(&mut self, columns: &Columns, row: usize) -> Result<i32> {
        self.rows_seen += 1;
        let (js, layout) = (self.js, &self.program.layout);
        let is_super_script = self.program.dialect == Dialect::SuperScript;
        if is_super_script {
            self.set("rowNumber", self.rows_seen)?;
        }
        let whole_row = self.bind(columns, row)?;
        let last_value = self.script.as_ref().map_or_else(|| js.wrap(()), |script| js.run(script));
        if let Some(WholeRow { array, .. }) = whole_row.as_ref().filter(|_| is_super_script) {
            self.set("previousRow", array.clone())?;
        }
        let (last_value, status) = (last_value?, self.status()?);
        if status != CONTINUE {
            return Ok(status);
        }
        self.results.clear();
        for (result, name) in layout.results.iter().zip(&self.result_names) {
            let value =
                name.as_ref().map_or_else(|| Ok(last_value.clone()), |name| self.get(name))?;
            self.results.push(js.result(&value, &layout.output[result.index])?);
        }
        match whole_row.filter(WholeRow::was_changed) {
            Some(changed) => self.put_changed(&changed)?,
            None => self.collector.borrow_mut().keep(row, &self.results)?,
        }
        Ok(CONTINUE)
    }

    /// What a script assigns to `row[i]` shows in the output, unless a result takes that place.
    fn put_changed(&self, row: &WholeRow<'js>) -> Result<()> {
        let (js, layout) = (self.js, &self.program.layout);
        let cells: Vec<JsValue> = row.array.get().caught(&js.ctx)?;
        let value = |(index, field)| match layout
            .results
            .iter()
            .rposition(|result| result.index == index)
        {
            Some(result) => Ok(self.results[result].clone()),
            None => cells.get(index).map_or(Ok(Value::Null), |cell| js.result(cell, field)),
        };
        let values = layout.output.iter().enumerate().map(value).collect::<Result<Vec<_>>>()?;
        self.collector.borrow_mut().put(&values)
    }

    fn has_status(&self) -> Result<bool> {
        self.globals.contains_key(self.status_name.clone()).caught(&self.js.ctx)
    }

    fn status(&mut self) -> Result<i32> {
        if self.honours_status.is_none() {
            self.honours_status = Some(self.has_status()?);
        }
        match self.honours_status {
            Some(true) => Ok(self.js.number(&self.get(&self.status_name)?)? as i32),
            _ => Ok(CONTINUE),
        }
    }

    fn finish(&self) -> Result<()> {
        if self.honours_status == Some(false) && self.has_status()? {
            let name = status_variable(self.program.dialect);
            let warning =
                Error::warning(format!("{name} is ignored, because the first row did not set it"));
            self.cx.warn(warning.hint(format!("start the script with {name} = CONTINUE_PIPELINE")));
        }
        if let Some(script) = script_for(&self.program.tabs, Role::End) {
            self.js.evaluate(script)?;
        }
        self.collector.borrow_mut().end_batch()
    }
}

impl WholeRow<'_> {
    fn was_changed(&self) -> bool {
        self.array.as_array().is_some_and(|array| {
            let mut cells = self.cells.iter().enumerate();
            cells.any(|(index, cell)| {
                !array.get::<JsValue>(index).is_ok_and(|now| now.same_value(cell))
            })
        })
    }
}
