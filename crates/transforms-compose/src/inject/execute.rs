//! Reads the settings, and then saves and runs the filled-in template.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};

use penstock_core::{
    Batch, Batches, Emitter, Error, MemoryReservation, Operator, Output, Result, Run, Stateful,
    Task, WriteMode, blocking,
};
use penstock_hop_model::PipelineFile;
use penstock_hop_pipeline::{Column, Override, PlanContext, Step, Stream};
use penstock_hop_values::{Formatter, Schema};

use super::template::{Template, Values};
use crate::child;
use crate::layout::{Layout, detached, parsed};

/// About what an injected value takes besides its text, as a tag of the template.
const BYTES_PER_VALUE: usize = 256;

/// How many batches the template may be ahead of the transforms that read it back.
const BATCHES_AHEAD: usize = 2;

/// The injected fields of one source of settings.
#[derive(Default)]
pub struct Supply {
    fields: Vec<(Column, Formatter)>,
}

impl Supply {
    /// Returns the field's index in the [`Values`].
    pub fn add(&mut self, cx: &PlanContext, stream: Stream, name: &str) -> Result<usize> {
        let column = stream.column(name)?;
        self.fields.push((column.clone(), Formatter::compatible(cx.rules(), column.field())?));
        Ok(self.fields.len() - 1)
    }

    pub fn names(&self) -> Vec<String> {
        self.fields.iter().map(|(column, _)| column.field().name.clone()).collect()
    }

    pub fn read(
        &self,
        batch: &Batch,
        values: &mut Values,
        memory: &MemoryReservation,
    ) -> Result<()> {
        values.resize_with(self.fields.len(), Vec::new);
        for ((column, formatter), values) in self.fields.iter().zip(values) {
            let texts = formatter.format(&column.values(batch)?)?;
            memory.try_grow(texts.total_bytes_len() + batch.len() * BYTES_PER_VALUE)?;
            values.extend(texts.iter().map(|text| text.map(str::to_owned)));
        }
        Ok(())
    }
}

pub struct Saving {
    pub path: PathBuf,
    pub creates_folder: bool,
}

impl Saving {
    fn save(&self, file: &PipelineFile, run: &Run) -> Result<()> {
        if let Some(folder) = self.path.parent().filter(|_| self.creates_folder) {
            std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
        }
        let mut saved = run.files().open(&self.path, WriteMode::Replace)?;
        saved
            .write_all(file.to_xml().as_bytes())
            .map_err(|cause| Error::io("write", &self.path, cause))
    }
}

pub struct Injection {
    pub template: Template,
    /// For each side input after the stream; `None` if no hop comes from it.
    pub supplies: Vec<Option<Supply>>,
    /// Whether a hop comes from a transform that gives no setting.
    pub has_other_input: bool,
    pub allows_empty: bool,
    pub saving: Option<Saving>,
    pub executes: bool,
    pub read_back: Option<(String, Layout)>,
}

impl Operator for Injection {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let mut inputs = all.into_iter();
        let (Some(other), Some(stream)) = (inputs.next(), inputs.next()) else {
            return Err(Error::internal("an input is missing"));
        };
        let memory = out.cx().reserve_memory();
        let (mut sources, mut has_rows) = (Vec::new(), Vec::new());
        for (supply, input) in self.supplies.iter().zip(inputs) {
            let mut values = Values::new();
            if let Some(supply) = supply {
                has_rows.push(drain(input, |batch| supply.read(batch, &mut values, &memory))?);
            }
            sources.push(values);
        }
        if self.has_other_input {
            has_rows.push(drain(other, |_| Ok(()))?);
        }
        if has_rows.contains(&false) && !(self.allows_empty && has_rows.contains(&true)) {
            return Ok(());
        }
        let file = self.template.filled(&sources)?;
        if let Some(saving) = &self.saving {
            saving.save(&file, out.cx().run())?;
        }
        if self.executes { self.execute(file, stream, out) } else { Ok(()) }
    }
}

/// Returns whether there was a row.
fn drain(mut input: Batches, mut read: impl FnMut(&Batch) -> Result<()>) -> Result<bool> {
    input.try_fold(false, |_, batch| read(&batch?).map(|()| true))
}

impl Injection {
    fn execute(&self, file: PipelineFile, stream: Batches, out: &mut Emitter) -> Result<()> {
        let run = child::start(out.cx().run())?;
        let (sender, receiver) = sync_channel(BATCHES_AHEAD);
        let taps = self.read_back.iter().map(|(name, _)| (name.clone(), tap(sender.clone())));
        let plan = self.template.plan(file, stream, Some(&run), taps.collect())?;
        let finished = match &self.read_back {
            None => plan.run(&run),
            Some((name, layout)) => {
                let given = plan.schema_of(name).map(detached).unwrap_or_default();
                std::thread::scope(|scope| {
                    let running = std::thread::Builder::new().spawn_scoped(scope, || {
                        let _sender = sender;
                        plan.run(&run)
                    });
                    let running = running.map_err(Error::internal)?;
                    let relayed = std::iter::from_fn(move || blocking(|| receiver.recv().ok()))
                        .try_for_each(|batch| {
                            out.emit(layout.by_name(&given, &batch, out.cx())?)
                        });
                    if let Err(error) = &relayed {
                        run.fail(error.clone());
                    }
                    let joined = blocking(|| running.join());
                    relayed
                        .and(joined.map_err(|_| Error::internal("the template's thread panicked")))
                })?
            }
        };
        let (counters, outcome) = (out.cx().counters(), &finished.outcome);
        counters.input.add(outcome.lines_input as usize);
        counters.output.add(outcome.lines_output as usize);
        counters.updated.add(outcome.lines_updated as usize);
        finished.error.map_or(Ok(()), Err)
    }
}

fn tap(sender: SyncSender<Batch>) -> Override {
    Arc::new(move |cx: &PlanContext| {
        let relay = Relay { columns: cx.main().columns()?, sender: sender.clone() };
        Ok(Step::new(Schema::new(), Task::stateful(relay)))
    })
}

struct Relay {
    columns: Vec<Column>,
    sender: SyncSender<Batch>,
}

impl Stateful for Relay {
    fn push(&mut self, batch: Batch, _: &mut Output<'_>) -> Result<()> {
        let batch = parsed(&self.columns, &batch)?;
        blocking(|| self.sender.send(batch)).map_err(|_| Error::cancelled())
    }
}
