//! Turns documents, from files or from a field, into rows.

mod cells;
mod outline;
mod rows;
pub mod settings;

use std::borrow::Cow;
use std::sync::Arc;

use penstock_core::{
    Batch, Batches, Code, Emitter, Error, MemoryReservation, NodeContext, Operator, Position,
    Result, Task, inputs,
};
use penstock_files::charset::Charset;
use penstock_hop_pipeline::file_list::{FileEntry, Kinds, ListedFile};
use penstock_hop_pipeline::{Column, PlanContext, Step};
use penstock_hop_values::{Converter, Schema, ValueType, strings};
use penstock_transforms_files::{ResultFiles, input_files};

pub use self::cells::{Cell, Content, Part};
pub use self::outline::Outline;
pub use self::rows::Rows;

pub enum Document<'a> {
    /// Empty for a null.
    Text(&'a str),
    File(&'a ListedFile, &'a NodeContext),
}

impl Document<'_> {
    /// Calls `read` with all the bytes, which count against `--memory`.
    pub fn with_bytes<T>(
        &self,
        read: impl FnOnce(&[u8], Option<&mut MemoryReservation>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Text(text) => read(text.as_bytes(), None),
            Self::File(file, cx) => {
                let mut memory = cx.reserve_memory();
                read(&input_files::load(file, &mut memory)?, Some(&mut memory))
            }
        }
    }

    pub fn with_text<T>(
        &self,
        charset: &Charset,
        read: impl FnOnce(&str) -> Result<T>,
    ) -> Result<T> {
        if let Self::Text(text) = self {
            return read(text);
        }
        self.with_bytes(|bytes, _| match charset.decode_file(bytes) {
            Cow::Owned(text) if charset.is_utf8() && text.contains('\u{fffd}') => {
                Err(Error::bad_value("the file is not UTF-8; save it so"))
            }
            text => read(&text),
        })
    }
}

pub trait Format: Send + Sync + 'static {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()>;
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum BadValues {
    #[default]
    Fail,
    Null,
    Skip,
}

/// Where the documents are, and what to make of them.
#[derive(Default)]
pub struct Reading<'a> {
    pub entries: &'a [FileEntry],
    /// The incoming field that takes the place of `entries`.
    pub field: Option<&'a str>,
    pub field_names_file: bool,
    pub field_names_url: bool,
    pub drops_field: bool,
    pub drops_input: bool,
    pub skips_empty_files: bool,
    pub allows_no_files: bool,
    pub adds_results: bool,
    /// Below 1 is none.
    pub limit: i64,
    pub parts: Vec<Part>,
    pub bad_values: BadValues,
    pub code: &'static str,
}

struct Layout {
    /// The incoming columns that go on.
    kept: Vec<usize>,
    parts: Vec<(Part, Arc<Converter>)>,
    limit: usize,
    bad_values: BadValues,
    code: &'static str,
}

impl Reading<'_> {
    pub fn step(self, cx: &PlanContext, format: impl Format) -> Result<Step> {
        if self.field.is_some() && self.field_names_url {
            return Err(Error::unsupported("reading a document from a URL")
                .hint("fetch it with a Rest transform first"));
        }
        let column = self
            .field
            .map(|name| cx.main().column(name)?.as_type(cx.rules(), ValueType::String))
            .transpose()?;
        let keeps = |at: &usize| {
            !self.drops_input
                && column.as_ref().is_some_and(|own| !self.drops_field || own.index() != *at)
        };
        let kept = Vec::from_iter((0..cx.input().len()).filter(keeps));
        let mut output = Schema::verbatim(kept.iter().map(|&at| cx.input()[at].clone()).collect());
        self.parts
            .iter()
            .for_each(|part| _ = output.push(part.field.clone().with_origin(cx.name())));
        let counts = self.limit > 0
            || self
                .parts
                .iter()
                .any(|own| own.repeats || matches!(own.content, Content::RowNumber));
        let parts = self
            .parts
            .into_iter()
            .map(|part| part.parser(cx.rules()).map(|parser| (part, Arc::new(parser))));
        let limit = usize::try_from(self.limit).ok().filter(|&rows| rows > 0).unwrap_or(usize::MAX);
        let results = ResultFiles::read(cx, self.adds_results);
        let reader = Reader {
            format,
            layout: Layout {
                kept,
                parts: parts.collect::<Result<_>>()?,
                limit,
                bad_values: self.bad_values,
                code: self.code,
            },
            entries: if column.is_none() {
                input_files::plan(self.entries, cx)?
            } else {
                Vec::new()
            },
            reads_files: column.is_none() || self.field_names_file,
            column,
            skips_empty_files: self.skips_empty_files,
            allows_no_files: self.allows_no_files,
            has_error_hop: cx.has_error_hop(),
            results: results.clone(),
            variables: cx.variables().clone(),
        };
        let task = match reader.reads_files || counts {
            true => Task::operator(reader),
            false => Task::map(move |batch, out| {
                let cx = out.cx();
                let mut sink =
                    |input: Batch, result, failures| out.emit_checked(&input, result, failures);
                reader.read_all([Ok(batch)], cx, &mut Rows::new(&reader.layout, cx, &mut sink))
            }),
        };
        let step = Step::new(output, task);
        Ok(results.place(if self.field.is_some() { step } else { step.rejecting(Schema::new()) }))
    }
}

struct Reader<F> {
    format: F,
    layout: Layout,
    entries: Vec<FileEntry>,
    column: Option<Column>,
    reads_files: bool,
    skips_empty_files: bool,
    allows_no_files: bool,
    has_error_hop: bool,
    results: ResultFiles,
    variables: penstock_hop_model::Variables,
}

impl<F: Format> Operator for Reader<F> {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let ([main], cx) = (inputs(all)?, out.cx().clone());
        let mut sink = |input, result: Batch, failures| {
            cx.counters().input.add(if self.reads_files { result.len() } else { 0 });
            out.emit_checked(input, result, failures)
        };
        self.read_all(main, &cx, &mut Rows::new(&self.layout, &cx, &mut sink))
    }
}

impl<F: Format> Reader<F> {
    fn read_all(
        &self,
        main: impl IntoIterator<Item = Result<Batch>>,
        cx: &NodeContext,
        rows: &mut Rows,
    ) -> Result<()> {
        let Some(column) = &self.column else { return self.read_listed(cx, rows) };
        for batch in main {
            let batch = batch?;
            let texts = column.values(&batch)?;
            rows.start_batch(batch.clone())?;
            for (row, text) in strings(&texts)?.iter().enumerate() {
                if rows.is_full() {
                    return rows.flush();
                }
                rows.input_row = row;
                let done = match (text.unwrap_or_default(), self.reads_files) {
                    (name, true) => input_files::settled(&self.variables.resolve(name), cx)
                        .and_then(|file| self.read_file(&file, cx, rows)),
                    (text, false) => self.format.read(&Document::Text(text), rows),
                };
                self.judge(done.map_err(|error| error.in_data(batch.position(row))), rows)?;
            }
        }
        rows.flush()
    }

    fn read_listed(&self, cx: &NodeContext, rows: &mut Rows) -> Result<()> {
        let list = input_files::list(&self.entries, Kinds::Files, cx)?;
        list.require_all()?;
        if list.files.is_empty() && !self.allows_no_files {
            let names = Vec::from_iter(self.entries.iter().map(|own| &*own.name));
            return Err(Error::new(
                Code::MissingFile,
                format!("no file is found at {}", names.join(", ")),
            ));
        }
        for file in &list.files {
            if !rows.is_full() {
                self.judge(self.read_file(file, cx, rows), rows)?;
            }
        }
        rows.flush()
    }

    fn read_file(&self, file: &ListedFile, cx: &NodeContext, rows: &mut Rows) -> Result<()> {
        cx.run().check()?;
        if input_files::size(file)? == 0 && self.skips_empty_files {
            return Ok(());
        }
        self.results.add(&file.path);
        rows.start_file(file)?;
        self.format
            .read(&Document::File(file, cx), rows)
            .map_err(|error| error.in_data(Some(Position::file(file.to_string()))))
    }

    fn judge(&self, done: Result<()>, rows: &mut Rows) -> Result<()> {
        match done {
            Err(error)
                if self.has_error_hop
                    && matches!(error.code, Code::BadValue | Code::MissingFile | Code::Io) =>
            {
                rows.fail(&error)
            }
            other => other,
        }
    }
}
