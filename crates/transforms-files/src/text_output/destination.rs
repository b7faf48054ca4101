//! Which file each line goes to, and what comes before and after the lines.

use std::path::PathBuf;

use arrow::array::{Array, LargeBinaryArray, StringViewArray};
use foldhash::HashMap;
use penstock_core::{Error, NodeContext, Result, WriteMode};
use penstock_files::compression::Compression;
use penstock_files::file_set::{FileId, FileSet, prepare_folder};
use penstock_hop_model::{Variables, data_path};
use penstock_hop_pipeline::PlanContext;

use super::TextFileOutput;
use super::lines::bytes_of;
use crate::output_names::{Claims, NameSuffix};
use crate::result_files::ResultFiles;

/// The bytes around the rows.
pub struct Layout {
    pub bom: &'static [u8],
    /// The header, which is also the footer.
    pub names: Vec<u8>,
    pub ending: Option<Vec<u8>>,
}

pub struct Destination {
    layout: Layout,
    has_header: bool,
    has_footer: bool,
    opens_at_start: bool,
    creates_folders: bool,
    mode: WriteMode,
    naming: Naming,
    variables: Variables,
    claims: Claims,
    results: ResultFiles,
    /// Made with the first file.
    files: Option<FileSet>,
    by_path: HashMap<PathBuf, FileId>,
    by_name: HashMap<String, FileId>,
    /// The file of the last row.
    current: Option<FileId>,
    /// Lines so far in all files, with headers and footers.
    lines: usize,
}

struct Naming {
    /// `None` if names come from a field.
    name: Option<String>,
    suffix: String,
    split_every: Option<usize>,
    part: usize,
    /// With its dot.
    extension: String,
    compression: Compression,
}

impl Naming {
    fn new(settings: &TextFileOutput, cx: &PlanContext) -> Result<Self> {
        let file = &settings.file;
        let date_mask = if file.add_formatted_date { file.date_time_format.as_str() } else { "" };
        let suffix = NameSuffix {
            date_mask: &cx.resolve(date_mask),
            date: file.add_date,
            time: file.add_time,
            copy: file.add_copy,
            partition: file.add_partition,
        };
        let extension = cx.resolve(&file.extension);
        Ok(Self {
            name: (!settings.name_in_field).then(|| cx.resolve(&file.name)),
            suffix: suffix.text(cx)?,
            split_every: cx
                .resolve(&file.split_every)
                .trim()
                .parse()
                .ok()
                .filter(|&lines| lines > 0),
            part: 0,
            extension: if extension.is_empty() { extension } else { format!(".{extension}") },
            compression: Compression::named(&cx.resolve(&settings.compression))?,
        })
    }

    /// The file for `name`, and the name of its entry if it is a zip file.
    fn locate(&self, name: &str) -> Result<(PathBuf, String)> {
        let Self { suffix, extension, .. } = self;
        let part = self.split_every.map(|_| format!("_{}", self.part)).unwrap_or_default();
        let stem = format!("{name}{suffix}{part}");
        let path = data_path(&match self.compression {
            Compression::Zip => format!("{stem}.zip"),
            Compression::Gzip => format!("{stem}{extension}.gz"),
            Compression::None | Compression::Snappy => format!("{stem}{extension}"),
        })?;
        let entry = format!("{}{extension}", path.file_stem().unwrap_or_default().display());
        Ok((path, entry))
    }
}

impl Destination {
    pub fn new(settings: &TextFileOutput, layout: Layout, cx: &PlanContext) -> Result<Self> {
        let (file, naming) = (&settings.file, Naming::new(settings, cx)?);
        match naming.name.as_deref() {
            Some("") => return Err(Error::invalid("no file name is given")),
            Some(name) => drop(naming.locate(name)?),
            None => {}
        }
        Ok(Self {
            layout,
            has_header: settings.header,
            has_footer: settings.footer,
            opens_at_start: !file.only_with_rows,
            creates_folders: settings.create_parent_folder,
            mode: if file.append { WriteMode::Append } else { WriteMode::Replace },
            claims: Claims::new(cx, file.append && naming.compression == Compression::None),
            naming,
            variables: cx.variables().clone(),
            results: ResultFiles::written(cx, file.add_to_result),
            files: None,
            by_path: HashMap::default(),
            by_name: HashMap::default(),
            current: None,
            lines: 0,
        })
    }

    /// Writes to the file that the settings name, or to its parts.
    pub fn write(&mut self, lines: &LargeBinaryArray, cx: &NodeContext) -> Result<()> {
        let mut row = 0;
        while row < lines.len() {
            let mut file = match self.current {
                Some(file) => file,
                None => self.open_part(self.has_header, cx)?,
            };
            let mut count = lines.len() - row;
            if let Some(size) = self.naming.split_every {
                // As in Hop, parts end by the count of all lines, not by that of their own.
                let footer = usize::from(self.has_footer);
                if self.lines > 0 && (self.lines + footer).is_multiple_of(size) {
                    self.write_footer(file, cx)?;
                    self.files(cx).close(file)?;
                    self.naming.part += 1;
                    file = self.open_part(self.has_header, cx)?;
                }
                count = count.min(size - (self.lines + footer) % size);
            }
            self.put(file, bytes_of(lines, row..row + count), count, cx)?;
            row += count;
        }
        Ok(())
    }

    /// Writes each line to the file that its row names.
    pub fn write_named(
        &mut self,
        lines: &LargeBinaryArray,
        names: &StringViewArray,
        cx: &NodeContext,
    ) -> Result<()> {
        let mut row = 0;
        while row < lines.len() {
            let name = names.value(row);
            let count = (row..lines.len()).take_while(|&next| names.value(next) == name).count();
            let file = match self.by_name.get(name) {
                Some(&file) => file,
                None => {
                    let file = self.open(&self.variables.resolve(name), self.has_header, cx)?;
                    self.by_name.insert(name.to_owned(), file);
                    file
                }
            };
            self.current = Some(file);
            self.put(file, bytes_of(lines, row..row + count), count, cx)?;
            row += count;
        }
        Ok(())
    }

    pub fn finish(&mut self, cx: &NodeContext) -> Result<()> {
        let is_due = self.opens_at_start || self.layout.ending.is_some();
        let file = match self.current {
            Some(file) => self.write_footer(file, cx).map(|()| file)?,
            None if is_due && self.naming.name.is_some() => {
                self.open_part(self.has_header && self.opens_at_start, cx)?
            }
            None => return Ok(()),
        };
        if let Some(ending) = self.layout.ending.take().filter(|ending| !ending.is_empty()) {
            self.put(file, &ending, 1, cx)?;
        }
        self.files(cx).close_all()
    }

    fn open_part(&mut self, with_header: bool, cx: &NodeContext) -> Result<FileId> {
        let file = self.open(&self.naming.name.clone().unwrap_or_default(), with_header, cx)?;
        self.current = Some(file);
        Ok(file)
    }

    fn open(&mut self, name: &str, with_header: bool, cx: &NodeContext) -> Result<FileId> {
        let (path, entry_name) = self.naming.locate(name)?;
        if let Some(&file) = self.by_path.get(&path) {
            return Ok(file);
        }
        self.claims.claim(&path)?;
        prepare_folder(&path, self.creates_folders, cx.run())?;
        let is_new = self.files(cx).kept_size(&path)?.unwrap_or(0) == 0;
        let file = self.files(cx).open(&path, entry_name)?;
        if is_new {
            self.put(file, self.layout.bom, 0, cx)?;
            if with_header {
                self.put(file, &self.layout.names.clone(), 1, cx)?;
            }
        }
        self.results.add(&path);
        self.by_path.insert(path, file);
        Ok(file)
    }

    fn write_footer(&mut self, file: FileId, cx: &NodeContext) -> Result<()> {
        match self.has_footer {
            true => self.put(file, &self.layout.names.clone(), 1, cx),
            false => Ok(()),
        }
    }

    fn put(&mut self, file: FileId, bytes: &[u8], lines: usize, cx: &NodeContext) -> Result<()> {
        self.lines += lines;
        cx.counters().output.add(lines);
        self.files(cx).write(file, bytes)
    }

    fn files(&mut self, cx: &NodeContext) -> &mut FileSet {
        self.files.get_or_insert_with(|| FileSet::new(cx, self.naming.compression, self.mode))
    }
}
