//! What the writers have in common: the values of rows, and the files that they go to.

use std::path::{Path, PathBuf};

use arrow::array::{Array, ArrayRef, StringViewArray};
use penstock_core::{Batch, Error, NodeContext, Result, WriteMode};
use penstock_files::compression::Compression;
use penstock_files::file_set::{FileId, FileSet, prepare_folder};
use penstock_hop_model::data_path;
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::{Field, Formatter, Value, ValueType};
use penstock_transforms_files::{Claims, NameSuffix, ResultFiles};

pub const NO_SUFFIX: NameSuffix =
    NameSuffix { date_mask: "", date: false, time: false, copy: false, partition: false };

/// A field that is written.
pub struct Written {
    pub column: Column,
    formatter: Formatter,
}

/// A batch's values of such a field.
pub struct Values {
    kind: ValueType,
    values: ArrayRef,
    texts: StringViewArray,
}

impl Written {
    pub fn new(cx: &PlanContext, column: Column) -> Result<Self> {
        Self::restyled(cx, column, |field| field)
    }

    pub fn named(cx: &PlanContext, name: &str) -> Result<Self> {
        Self::new(cx, cx.main().column(name)?)
    }

    pub fn restyled(
        cx: &PlanContext,
        column: Column,
        change: impl FnOnce(Field) -> Field,
    ) -> Result<Self> {
        Ok(Self { formatter: Formatter::new(cx.rules(), &change(column.field().clone()))?, column })
    }

    pub fn read(&self, batch: &Batch) -> Result<Values> {
        let values = self.column.values(batch)?;
        Ok(Values {
            kind: self.column.field().kind,
            texts: self.formatter.format(&values)?,
            values,
        })
    }

    pub fn read_all<'a>(
        all: impl IntoIterator<Item = &'a Self>,
        batch: &Batch,
    ) -> Result<Vec<Values>> {
        all.into_iter().map(|own| own.read(batch)).collect()
    }
}

impl Values {
    pub fn text(&self, row: usize) -> Option<&str> {
        (self.values.is_valid(row) && self.texts.is_valid(row)).then(|| self.texts.value(row))
    }

    pub fn value(&self, row: usize) -> Result<Value> {
        Value::at(&self.values, self.kind, row)
    }
}

/// Writes one file after another.
pub struct Files {
    pub stem: String,
    pub extension: String,
    pub is_zipped: bool,
    pub appends: bool,
    pub creates_folders: bool,
    claims: Claims,
    results: ResultFiles,
    open: Option<(FileSet, FileId)>,
}

impl Files {
    pub fn new(
        cx: &PlanContext,
        name: &str,
        suffix: &NameSuffix,
        extension: &str,
        adds_results: bool,
    ) -> Result<Self> {
        let (name, extension) = (cx.resolve(name), cx.resolve(extension));
        if name.is_empty() {
            return Err(Error::invalid("no file name is given"));
        }
        Ok(Self {
            stem: name + &suffix.text(cx)?,
            extension: if extension.is_empty() { extension } else { format!(".{extension}") },
            is_zipped: false,
            appends: false,
            creates_folders: true,
            claims: Claims::new(cx, false),
            results: ResultFiles::written(cx, adds_results),
            open: None,
        })
    }

    /// `part` goes before the extension.
    pub fn path(&self, part: &str) -> Result<PathBuf> {
        data_path(&format!(
            "{}{part}{}",
            self.stem,
            if self.is_zipped { ".zip" } else { &self.extension }
        ))
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn open(&mut self, path: &Path, cx: &NodeContext) -> Result<()> {
        self.close()?;
        self.claims.claim(path)?;
        prepare_folder(path, self.creates_folders, cx.run())?;
        let compression = if self.is_zipped { Compression::Zip } else { Compression::None };
        let mut set = FileSet::new(
            cx,
            compression,
            if self.appends { WriteMode::Append } else { WriteMode::Replace },
        );
        let file = set.open(
            path,
            format!("{}{}", path.file_stem().unwrap_or_default().display(), self.extension),
        )?;
        self.open = Some((set, file));
        self.results.add(path);
        Ok(())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.open.as_mut().map_or(Ok(()), |(set, file)| set.write(*file, bytes))
    }

    pub fn close(&mut self) -> Result<()> {
        self.open.take().map_or(Ok(()), |(mut set, _)| set.close_all())
    }

    pub fn write_whole(&mut self, path: &Path, bytes: &[u8], cx: &NodeContext) -> Result<()> {
        self.open(path, cx)?;
        self.write(bytes)?;
        self.close()
    }
}

/// Whether documents go to files, into a field, or both ways.
#[derive(Clone, Copy, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
pub enum Operation {
    #[serde(rename = "outputvalue", alias = "OUTPUT_VALUE")]
    Field,
    #[default]
    #[serde(rename = "writetofile", alias = "WRITE_TO_FILE")]
    File,
    #[serde(rename = "both", alias = "BOTH")]
    Both,
}

/// `row` with one more field.
pub fn with_text(row: &Batch, text: String) -> Result<Batch> {
    Ok(row.append([Value::String(text).repeat(ValueType::String, 1)?]))
}
