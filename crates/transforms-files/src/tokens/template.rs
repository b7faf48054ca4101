//! Finds each row's template, and puts the row's values into it.

use std::path::{Path, PathBuf};

use arrow::array::{Array, StringViewArray};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use penstock_core::{Batch, Error, NodeContext, Result};
use penstock_files::charset::Charset;
use penstock_hop_model::Variables;
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::{Texts, strings};

use super::settings::{InputType, TokenReplacement};
use super::text_column;
use crate::input_files;
use crate::result_files::ResultFiles;

pub struct Filler {
    /// Each row's template, or the name of its file.
    source: Source,
    is_in_file: bool,
    start: String,
    end: String,
    /// For each token, its index in `values`.
    tokens: HashMap<String, usize>,
    values: Vec<Column>,
    variables: Variables,
    pub results: ResultFiles,
    /// Kept so that no output replaces one of them.
    files_read: Mutex<HashSet<PathBuf>>,
}

enum Source {
    Fixed(String),
    Field(Box<Column>),
}

/// A template, cut at its tokens: each text is followed by a value, except the last.
type Pieces<'a> = Vec<(&'a str, Option<usize>)>;

impl Filler {
    pub fn new(settings: &TokenReplacement, cx: &PlanContext) -> Result<Self> {
        let (start, end) =
            (cx.resolve(&settings.token_start_string), cx.resolve(&settings.token_end_string));
        if start.is_empty() || end.is_empty() {
            return Err(Error::on_first_row("the start or the end of a token is not given"));
        }
        let field =
            |name: &str| text_column(name, cx).map(|column| Source::Field(Box::new(column)));
        let source = match settings.input_type {
            InputType::Text => Source::Fixed(settings.input_text.clone()),
            InputType::Field => field(&settings.input_field_name)?,
            InputType::File if settings.input_filename_in_field => {
                field(&cx.resolve(&settings.input_filename_field))?
            }
            InputType::File => {
                let name = cx.resolve(&settings.input_filename);
                cx.expect_file(&input_files::named(&name)?.path);
                Source::Fixed(name)
            }
        };
        let (mut tokens, mut values) = (HashMap::default(), Vec::new());
        for token in &settings.tokens {
            tokens.insert(token.token_name.clone(), values.len());
            values.push(text_column(&token.field_name, cx)?);
        }
        Ok(Self {
            source,
            is_in_file: matches!(settings.input_type, InputType::File),
            start,
            end,
            tokens,
            values,
            variables: cx.variables().clone(),
            results: ResultFiles::read(cx, settings.add_input_filename_to_result),
            files_read: Mutex::default(),
        })
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.files_read.lock().contains(path)
    }

    pub fn fill(&self, batch: &Batch, cx: &NodeContext) -> Result<Texts> {
        let values: Vec<_> = self.values.iter().map(|c| c.values(batch)).collect::<Result<_>>()?;
        let values: Vec<_> = values.iter().map(|array| strings(array)).collect::<Result<_>>()?;
        let (fixed, column) = match &self.source {
            Source::Fixed(text) => (text.as_str(), None),
            Source::Field(column) => ("", Some(column.values(batch)?)),
        };
        let column = column.as_ref().map(|column| strings(column)).transpose()?;
        let source = |row| column.map_or(fixed, |column| text_at(column, row));
        let (mut texts, memory) = (Texts::new(), cx.reserve_memory());
        while texts.len() < batch.len() {
            // Neighbours that share a template share the work of reading and cutting it.
            let first = texts.len();
            let loaded = self.is_in_file.then(|| self.load(source(first), cx)).transpose();
            let loaded = loaded.map_err(|error| error.in_data(batch.position(first)))?;
            let pieces = self.cut(loaded.as_deref().unwrap_or(source(first)));
            let is_same = |row: &usize| column.is_none() || source(*row) == source(first);
            for row in (first..batch.len()).take_while(is_same) {
                texts.push_with(|out| self.write(&pieces, &values, row, out));
                if texts.bytes().len() > memory.size() {
                    memory.try_resize(2 * texts.bytes().len()).map_err(|_| {
                        Error::limit("the filled templates do not fit in memory")
                            .hint("raise --memory")
                    })?;
                }
            }
        }
        Ok(texts)
    }

    fn load(&self, name: &str, cx: &NodeContext) -> Result<String> {
        let file = input_files::settled(name, cx)?;
        let bytes = input_files::load(&file, &mut cx.reserve_memory())?;
        self.results.add(&file.path);
        self.files_read.lock().insert(file.path);
        Ok(Charset::default().decode_file(&bytes).into_owned())
    }

    fn cut<'a>(&self, template: &'a str) -> Pieces<'a> {
        let (mut pieces, mut text_start, mut rest) = (Vec::new(), 0, template);
        while let Some((before, token)) = rest.split_once(self.start.as_str()) {
            let Some((name, after)) = token.split_once(self.end.as_str()) else { break };
            if let Some(&value) = self.tokens.get(name) {
                let text_end = template.len() - rest.len() + before.len();
                pieces.push((&template[text_start..text_end], Some(value)));
                text_start = template.len() - after.len();
            }
            rest = after;
        }
        pieces.push((&template[text_start..], None));
        pieces
    }

    fn write(&self, pieces: &Pieces, values: &[&StringViewArray], row: usize, out: &mut Vec<u8>) {
        for &(text, value) in pieces {
            out.extend_from_slice(text.as_bytes());
            let value = value.map_or("", |value| text_at(values[value], row));
            match memchr::memchr2(b'$', b'%', value.as_bytes()) {
                Some(_) => out.extend_from_slice(self.variables.resolve(value).as_bytes()),
                None => out.extend_from_slice(value.as_bytes()),
            }
        }
    }
}

fn text_at(texts: &StringViewArray, row: usize) -> &str {
    if texts.is_null(row) { "" } else { texts.value(row) }
}
