//! Which files a text file input reads.

use std::path::PathBuf;
use std::sync::Arc;

use penstock_core::{
    Batch, Batches, Code, Error, FilePart, MemoryReservation, NodeContext, Result, Shard, inputs,
};
use penstock_files::compression::{Compression, Reader, zip_entries};
use penstock_hop_pipeline::file_list::{FileEntry, FileList, Kinds, ListedFile};
use penstock_hop_pipeline::{Column, Links, PlanContext};
use penstock_hop_values::{Schema, ValueType, strings};
use schemars::JsonSchema;
use serde::Deserialize;

use super::errors::BadFiles;
use crate::input_files;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileSettings {
    /// The files, and the folders with their masks. `zip:ARCHIVE` looks into a zip file.
    #[serde(rename = "files/file")]
    entries: Vec<FileEntry>,
    /// Takes the names of the files from another transform's rows.
    #[schemars(extend("inject" = "ACCEPT_FILE_NAMES"))]
    accept_filenames: bool,
    /// The transform whose rows name the files.
    #[schemars(extend("inject" = "ACCEPT_FILE_TRANSFORM"))]
    accept_transform_name: String,
    /// The field that names the files.
    #[schemars(extend("inject" = "ACCEPT_FILE_FIELD"))]
    accept_field: String,
    /// Puts the fields of the row that named a file before each of the file's rows.
    #[schemars(extend("inject" = "PASS_THROUGH_FIELDS"))]
    passing_through_fields: bool,
    /// Adds the files to the pipeline's result.
    #[schemars(extend("inject" = "ADD_FILES_TO_RESULT"))]
    pub add_to_result_filenames: bool,
}

pub enum Files {
    Listed(Vec<FileEntry>),
    Incoming { names: Box<Column>, passes_fields: bool },
    Shard(Shard),
}

pub struct InputFile {
    pub file: ListedFile,
    /// The row that named the file, as a batch and an index, if its fields are passed on.
    pub incoming: Option<(Arc<Batch>, u32)>,
    /// What of the file is read, if it is part of a shard.
    pub part: Option<FilePart>,
}

impl From<ListedFile> for InputFile {
    fn from(file: ListedFile) -> Self {
        Self { file, incoming: None, part: None }
    }
}

impl FileSettings {
    pub fn links(&self) -> Links {
        Links::sides([if self.accept_filenames { self.accept_transform_name.as_str() } else { "" }])
    }

    /// Also returns the fields that are passed through.
    pub fn plan(&self, cx: &PlanContext) -> Result<(Files, Schema)> {
        if !self.accept_filenames {
            return Ok((Files::Listed(input_files::plan(&self.entries, cx)?), Schema::new()));
        }
        let (stream, passes_fields) = (cx.side(0)?, self.passing_through_fields);
        let names = stream.column(&self.accept_field)?.as_type(cx.rules(), ValueType::String)?;
        let passed = if passes_fields { stream.schema().clone() } else { Schema::new() };
        Ok((Files::Incoming { names: Box::new(names), passes_fields }, passed))
    }

    /// The first listed file's name without its extension, and an underscore.
    pub fn name_prefix(&self, cx: &PlanContext) -> Result<String> {
        let list = list_early(&input_files::plan(&self.entries, cx)?)?;
        Ok(list.files.first().map_or_else(String::new, |file| {
            let name = file.short_name();
            format!("{}_", name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem))
        }))
    }
}

/// Lists files before the pipeline has a run.
fn list_early(entries: &[FileEntry]) -> Result<FileList> {
    let mut list = FileList::default();
    entries.iter().try_for_each(|entry| list.add(entry, Kinds::Files, None))?;
    Ok(list)
}

impl Files {
    /// The files, if they are known already and there is nothing to report about the list.
    pub fn plain_paths(&self) -> Option<Vec<PathBuf>> {
        let Self::Listed(entries) = self else { return None };
        let list = list_early(entries).ok()?;
        let is_plain = list.warnings.is_empty() && list.require_all().is_ok();
        is_plain.then(|| list.files.into_iter().map(|file| file.path).collect())
    }

    pub fn list(
        &self,
        all_inputs: Vec<Batches>,
        cx: &NodeContext,
        bad_files: &BadFiles,
        memory: &MemoryReservation,
    ) -> Result<Vec<InputFile>> {
        match self {
            Self::Listed(entries) => {
                let list = input_files::list(entries, Kinds::Files, cx)?;
                bad_files.check_required(cx, &list)?;
                if let (true, Some(first)) = (list.files.is_empty(), entries.first()) {
                    let place = input_files::named(&first.name)?;
                    let warning = Error::warning(format!("no file is found at {place}"));
                    cx.warn(warning.hint("mark the file as required to make this an error"));
                }
                Ok(list.files.into_iter().map(InputFile::from).collect())
            }
            Self::Shard(parts) => {
                let input = |part: &FilePart| {
                    let file = ListedFile::from(PathBuf::from(&part.name));
                    InputFile { part: Some(part.clone()), ..file.into() }
                };
                Ok(parts.iter().map(input).collect())
            }
            Self::Incoming { names, passes_fields } => {
                let [_main, rows] = inputs(all_inputs)?;
                named_by(rows, names, *passes_fields, cx, memory)
            }
        }
    }
}

fn named_by(
    rows: Batches,
    names: &Column,
    passes_fields: bool,
    cx: &NodeContext,
    memory: &MemoryReservation,
) -> Result<Vec<InputFile>> {
    let mut files = Vec::new();
    for batch in rows {
        let batch = batch?;
        let (values, kept) =
            (names.values(&batch)?, passes_fields.then(|| Arc::new(batch.compact())));
        memory.try_grow(kept.as_ref().map_or(0, |kept| kept.memory_size()))?;
        for (name, row) in strings(&values)?.iter().zip(0..) {
            memory.try_grow(size_of::<InputFile>() + name.map_or(0, str::len))?;
            let file = input_files::named(name.unwrap_or_default())
                .map_err(|error| error.in_data(batch.position(row as usize)))?;
            files.push(InputFile { incoming: kept.clone().map(|kept| (kept, row)), ..file.into() });
        }
    }
    files.iter().try_for_each(|input| cx.run().files().settle(&input.file.path))?;
    Ok(files)
}

/// The unpacked content of a file.
pub fn open(file: &ListedFile, compression: Compression, cx: &NodeContext) -> Result<Reader> {
    if compression == Compression::None {
        return input_files::open(file);
    } else if file.member.is_some() {
        let message = format!("a compression for {file}, which is within an archive");
        return Err(Error::new(Code::Unsupported, message).hint("set the compression to None"));
    }
    if compression == Compression::Zip
        && let count @ 2.. = zip_entries(&file.path)?.len()
    {
        let warning = Error::warning(format!("only the first of {count} files in {file} is read"));
        cx.warn(warning.hint("to read all, put `zip:` before its name and set no compression"));
    }
    compression.open(&file.path)
}
