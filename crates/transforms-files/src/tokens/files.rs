//! The files that filled templates go to.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use penstock_core::{Error, NodeContext, Result, WriteMode};
use penstock_files::charset::Charset;
use penstock_files::compression::Compression;
use penstock_files::file_set::{FileId, FileSet, prepare_folder};
use penstock_hop_model::local_path;
use penstock_hop_pipeline::PlanContext;

use super::settings::TokenReplacement;
use crate::output_names::{Claims, NameSuffix, line_end};
use crate::result_files::ResultFiles;

pub struct Files {
    stem: String,
    /// With its dot.
    extension: String,
    rows_each: Option<usize>,
    charset: Charset,
    line_end: &'static str,
    mode: WriteMode,
    creates_folders: bool,
    claims: Claims,
    results: ResultFiles,
    /// Made with the first file.
    set: Option<FileSet>,
    by_path: HashMap<PathBuf, FileId>,
    /// The last row's file, and the name that the row gave.
    current: Option<(FileId, Option<String>)>,
    rows: usize,
    encoded: Vec<u8>,
}

impl Files {
    pub fn new(settings: &TokenReplacement, cx: &PlanContext) -> Result<Self> {
        let name = cx.resolve(&settings.output_filename);
        if name.is_empty() && !settings.output_filename_in_field {
            return Err(Error::on_first_row("no output file name is given"));
        }
        let dot = name.rfind('.').filter(|&dot| !name[dot..].contains(['/', '\\']));
        let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
        let has_mask = settings.specify_date_format_output_filename;
        let suffix = NameSuffix {
            date_mask: if has_mask { &settings.date_format_output_filename } else { "" },
            date: settings.include_date_in_output_filename,
            time: settings.include_time_in_output_filename,
            copy: settings.include_transform_nr_in_output_filename,
            partition: settings.include_part_nr_in_output_filename,
        };
        let appends = settings.append_output_filename;
        Ok(Self {
            stem: format!("{stem}{}", suffix.text(cx)?),
            extension: extension.to_owned(),
            rows_each: usize::try_from(settings.output_split_every).ok().filter(|&rows| rows > 0),
            charset: Charset::named(&cx.resolve(&settings.output_file_encoding))?,
            line_end: line_end(&settings.output_file_format),
            mode: if appends { WriteMode::Append } else { WriteMode::Replace },
            creates_folders: settings.create_parent_folder,
            claims: Claims::new(cx, false),
            results: ResultFiles::written(cx, settings.add_output_filename_to_result),
            set: None,
            by_path: HashMap::default(),
            current: None,
            rows: 0,
            encoded: Vec::new(),
        })
    }

    /// `name` is the row's own file name, if names come from a field.
    pub fn write(
        &mut self,
        name: Option<&str>,
        text: &str,
        is_template: impl Fn(&Path) -> bool,
        cx: &NodeContext,
    ) -> Result<()> {
        let starts_part =
            name.is_none() && self.rows_each.is_some_and(|rows| self.rows.is_multiple_of(rows));
        if let Some((full, _)) = self.current.take_if(|_| starts_part) {
            self.set(cx).close(full)?;
        }
        let file = match &self.current {
            Some((file, last)) if last.as_deref() == name => *file,
            _ => {
                let path = local_path(&name.map_or_else(|| self.part_name(), str::to_owned))?;
                if is_template(&path) {
                    return Err(Error::failed(format!("{} is also the template", path.display())));
                }
                let file = self.open(path, cx)?;
                self.current = Some((file, name.map(str::to_owned)));
                file
            }
        };
        self.rows += 1;
        cx.counters().output.add(1);
        self.write_line(file, text, cx)
    }

    pub fn close(&mut self) -> Result<()> {
        self.set.as_mut().map_or(Ok(()), FileSet::close_all)
    }

    fn part_name(&self) -> String {
        let part = self.rows_each.map(|rows| format!("_{}", self.rows / rows)).unwrap_or_default();
        format!("{}{part}{}", self.stem, self.extension)
    }

    fn open(&mut self, path: PathBuf, cx: &NodeContext) -> Result<FileId> {
        if let Some(&file) = self.by_path.get(&path) {
            return Ok(file);
        }
        self.claims.claim(&path)?;
        prepare_folder(&path, self.creates_folders, cx.run())?;
        let (kept_size, bom) = (self.set(cx).kept_size(&path)?, self.charset.bom());
        let file = self.set(cx).open(&path, String::new())?;
        if kept_size.unwrap_or(0) == 0 {
            self.set(cx).write(file, bom)?;
        }
        if kept_size.is_some() {
            self.write_line(file, "", cx)?;
        }
        self.results.add(&path);
        self.by_path.insert(path, file);
        Ok(file)
    }

    fn write_line(&mut self, file: FileId, text: &str, cx: &NodeContext) -> Result<()> {
        let mut bytes = std::mem::take(&mut self.encoded);
        bytes.clear();
        self.charset.encode(text, &mut bytes);
        self.charset.encode(self.line_end, &mut bytes);
        self.set(cx).write(file, &bytes)?;
        self.encoded = bytes;
        Ok(())
    }

    fn set(&mut self, cx: &NodeContext) -> &mut FileSet {
        self.set.get_or_insert_with(|| FileSet::new(cx, Compression::None, self.mode))
    }
}
