//! Turns the pairs of each file into rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringViewArray, UInt32Array};
use foldhash::HashMap;
use penstock_core::{
    BATCH_ROWS, Batch, Batches, Emitter, Error, Operator, Position, Result, inputs, quoted,
};
use penstock_files::charset::Charset;
use penstock_files::ini::{self, Section};
use penstock_files::properties;
use penstock_hop_model::Variables;
use penstock_hop_pipeline::Column;
use penstock_hop_pipeline::file_list::{FileEntry, Kinds, ListedFile};
use penstock_hop_values::{Converter, Trim, strings};

use super::{Format, Side};
use crate::input_files::{self, Fact};
use crate::result_files::ResultFiles;

pub enum Origin {
    Settings(Vec<FileEntry>),
    Rows(Box<Column>),
}

pub(super) enum Added {
    /// `last` is the text to repeat, if the field repeats.
    Text {
        side: Side,
        trim: Trim,
        last: Option<String>,
        converter: Box<Converter>,
    },
    Fact(Fact),
    Number,
    Section,
}

pub(super) struct Reader {
    pub origin: Origin,
    pub added: Vec<Added>,
    pub format: Format,
    pub charset: Charset,
    pub section: String,
    /// If they are resolved in the values.
    pub variables: Option<Variables>,
    pub numbers_each_file: bool,
    pub limit: usize,
    pub sent: usize,
    pub results: ResultFiles,
}

struct Pair<'a> {
    section: &'a str,
    key: &'a str,
    value: String,
}

impl Operator for Reader {
    fn run(mut self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [main] = inputs(all)?;
        let column = match &self.origin {
            Origin::Rows(column) => column.clone(),
            Origin::Settings(entries) => {
                let list = input_files::list(entries, Kinds::Files, out.cx())?;
                list.require_all()?;
                let no_fields = Batch::new(Vec::new(), 1);
                return list.files.iter().try_for_each(|file| self.read(file, &no_fields, out));
            }
        };
        for batch in main {
            let batch = batch?;
            let names = column.values(&batch)?;
            for (row, name) in strings(&names)?.iter().enumerate() {
                let file = input_files::settled(name.unwrap_or_default(), out.cx());
                file.and_then(|file| self.read(&file, &batch.slice(row, 1), out))
                    .map_err(|error| error.in_data(batch.position(row)))?;
            }
        }
        Ok(())
    }
}

impl Reader {
    /// `row` is the one that named the file.
    fn read(&mut self, file: &ListedFile, row: &Batch, out: &mut Emitter) -> Result<()> {
        out.cx().run().check()?;
        if self.sent == self.limit {
            return Ok(());
        }
        let in_file = |error: Error| error.in_data(Some(Position::file(file.to_string())));
        let mut memory = out.cx().reserve_memory();
        let bytes = input_files::load(file, &mut memory)?;
        let text = self.charset.decode_file(&bytes);
        let sections = self.sections(&text).map_err(in_file)?;
        let doubt = match self.format {
            Format::Property => properties::doubt(&text, &file.to_string()),
            Format::Ini => properties::doubt_encoding(&text, &file.to_string()),
        };
        doubt.into_iter().for_each(|warning| out.cx().warn(warning));
        self.results.add(&file.path);
        let mut pairs = Vec::from_iter(sections.iter().flat_map(|section| self.pairs(section)));
        pairs.truncate(self.limit - self.sent);
        let first = if self.numbers_each_file { 1 } else { self.sent + 1 };
        for (index, pairs) in pairs.chunks(BATCH_ROWS).enumerate() {
            let first = first + index * BATCH_ROWS;
            let columns = self.added.iter_mut().map(|added| added.column(file, pairs, first));
            let columns = columns.collect::<Result<Vec<_>>>().map_err(in_file)?;
            out.emit(row.take(&first_row(pairs.len()))?.append(columns).renumbered())?;
        }
        self.sent += pairs.len();
        out.cx().counters().input.add(pairs.len());
        Ok(())
    }

    fn sections(&self, text: &str) -> Result<Vec<Section>> {
        let mut sections = match self.format {
            Format::Property => {
                return Ok(vec![Section { name: String::new(), pairs: properties::parse(text)? }]);
            }
            Format::Ini => ini::parse(text)?,
        };
        if !self.section.is_empty() {
            sections.retain(|section| section.name == self.section);
            if sections.is_empty() {
                return Err(Error::failed(format!(
                    "there is no section {}",
                    quoted(&self.section)
                )));
            }
        }
        Ok(sections)
    }

    /// Each key once, at its first place and with its last value.
    fn pairs<'a>(&self, section: &'a Section) -> Vec<Pair<'a>> {
        let mut values: HashMap<_, _> =
            section.pairs.iter().map(|(key, value)| (key, value)).collect();
        let pairs = section.pairs.iter().filter_map(|(key, _)| {
            let value = values.remove(key)?;
            let value =
                self.variables.as_ref().map_or_else(|| value.clone(), |all| all.resolve(value));
            Some(Pair { section: &section.name, key, value })
        });
        pairs.collect()
    }
}

fn first_row(times: usize) -> UInt32Array {
    UInt32Array::from_value(0, times)
}

impl Added {
    /// `first` is the number of the first pair's row.
    fn column(&mut self, file: &ListedFile, pairs: &[Pair], first: usize) -> Result<ArrayRef> {
        Ok(match self {
            Self::Number => {
                Arc::new(Int64Array::from_iter_values((first as i64..).take(pairs.len())))
            }
            Self::Section => {
                Arc::new(StringViewArray::from_iter_values(pairs.iter().map(|pair| pair.section)))
            }
            Self::Fact(fact) => {
                let once = Batch::new(vec![fact.column(std::slice::from_ref(file))?], 1);
                once.take(&first_row(pairs.len()))?.column(0).clone()
            }
            Self::Text { side, trim, last, converter } => {
                let texts = pairs.iter().map(|pair| {
                    let text = trim.apply(match side {
                        Side::Key => pair.key,
                        Side::Value => &pair.value,
                    });
                    match last {
                        Some(last) if text.is_empty() => last.clone(),
                        _ => {
                            last.iter_mut().for_each(|last| text.clone_into(last));
                            text.to_owned()
                        }
                    }
                });
                let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values(texts));
                converter.convert_all(&texts)?
            }
        })
    }
}
