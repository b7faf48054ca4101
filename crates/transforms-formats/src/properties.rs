//! Properties output

use std::collections::{BTreeMap, HashSet};

use penstock_core::{Batch, Error, Output, Result, Stateful, Task};
use penstock_files::charset::Charset;
use penstock_hop_model::data_path;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_transforms_files::{NameSuffix, input_files, start_time};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::writing::{Files, NO_SUFFIX, Written};

/// Writes a Java properties file, sorted by key. A key's first row counts, and only that row goes on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PropertyOutput {
    /// The incoming field with the key.
    keyfield: String,
    /// The one with the value.
    valuefield: String,
    /// The first line.
    comment: String,
    /// Takes the file's name from a field. A change of it starts the next file.
    #[serde(rename = "fileNameInField")]
    is_named_by_field: bool,
    /// That field.
    #[serde(rename = "fileNameField")]
    name_field: String,
    /// The file, without its extension.
    #[serde(rename = "file/name")]
    name: String,
    /// Its extension.
    #[serde(alias = "file/extention")]
    #[serde(rename = "file/extension")]
    extension: String,
    /// Keeps the other keys of a file that exists.
    #[serde(rename = "file/append")]
    appends: bool,
    /// Creates its folder.
    #[serde(rename = "file/create_parent_folder")]
    creates_folders: bool,
    /// Adds the copy's number to its name.
    #[serde(rename = "file/split")]
    add_copy: bool,
    /// Adds the date.
    #[serde(rename = "file/add_date")]
    add_date: bool,
    /// Adds the time.
    #[serde(rename = "file/add_time")]
    add_time: bool,
    /// Adds it to the result files.
    #[serde(rename = "file/addtoresult")]
    adds_results: bool,
}

impl Transform for PropertyOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let names = [&self.keyfield, &self.valuefield]
            .into_iter()
            .chain(self.is_named_by_field.then_some(&self.name_field));
        let suffix = NameSuffix {
            date: self.add_date,
            time: self.add_time,
            copy: self.add_copy,
            ..NO_SUFFIX
        };
        let mut files = Files::new(
            cx,
            if self.is_named_by_field { &self.name_field } else { &self.name },
            &suffix,
            &self.extension,
            self.adds_results,
        )?;
        files.creates_folders = self.creates_folders;
        let comments =
            cx.resolve(&self.comment) + "\n" + &start_time(cx, "EEE MMM dd HH:mm:ss zzz yyyy")?;
        let writer = Writer {
            columns: names.map(|name| Written::named(cx, name)).collect::<Result<_>>()?,
            heading: comments
                .trim_start()
                .lines()
                .map(|line| format!("#{}\n", line.chars().map(ascii).collect::<String>()))
                .collect(),
            appends: self.appends,
            files,
            name: None,
            entries: BTreeMap::new(),
            seen: HashSet::new(),
        };
        Ok(Step::new(cx.input().clone(), Task::stateful(writer)).with_effects())
    }
}

struct Writer {
    /// The key, the value and maybe the file.
    columns: Vec<Written>,
    heading: String,
    appends: bool,
    files: Files,
    name: Option<String>,
    entries: BTreeMap<String, String>,
    seen: HashSet<String>,
}

impl Stateful for Writer {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let (columns, mut is_new) = (Written::read_all(&self.columns, &batch)?, Vec::new());
        let fixed = self.files.path("")?.display().to_string();
        for row in 0..batch.len() {
            let name = columns.get(2).map_or(Some(&*fixed), |own| own.text(row));
            let (Some(name), Some(key)) = (name, columns[0].text(row)) else {
                return Err(Error::bad_value("a row lacks its key or its file name")
                    .in_data(batch.position(row)));
            };
            if self.name.as_deref() != Some(name) {
                self.finish(out)?;
                self.name = Some(name.to_owned());
            }
            is_new.push(self.seen.insert(key.to_owned()));
            self.entries
                .entry(key.to_owned())
                .or_insert_with(|| columns[1].text(row).unwrap_or_default().to_owned());
        }
        out.emit(batch.filter(&is_new.into())?)
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        let (Some(name), mut entries) = (self.name.take(), BTreeMap::new()) else { return Ok(()) };
        let old = input_files::settled(&name, out.cx())?;
        if self.appends && old.metadata()?.is_some() {
            let bytes = input_files::load(&old, &mut out.cx().reserve_memory())?;
            entries.extend(penstock_files::properties::parse(
                &Charset::named("ISO-8859-1")?.decode(&bytes),
            )?);
        }
        out.cx().counters().output.add(self.entries.len());
        entries.append(&mut self.entries);
        self.seen.clear();
        let lines = String::from_iter(
            entries
                .iter()
                .map(|(key, value)| format!("{}={}\n", escaped(key, true), escaped(value, false))),
        );
        self.files.write_whole(
            &data_path(&name)?,
            (self.heading.clone() + &lines).as_bytes(),
            out.cx(),
        )
    }
}

fn ascii(letter: char) -> String {
    if (' '..='~').contains(&letter) {
        letter.into()
    } else {
        letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect()
    }
}

fn escaped(text: &str, is_key: bool) -> String {
    let escape = |(at, letter): (usize, char)| match "\t\n\r\x0c".find(letter) {
        Some(control) => format!("\\{}", &"tnrf"[control..=control]),
        None if "\\=:#!".contains(letter) || letter == ' ' && (is_key || at == 0) => {
            format!("\\{letter}")
        }
        None => ascii(letter),
    };
    text.char_indices().map(escape).collect()
}
