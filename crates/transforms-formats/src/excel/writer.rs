//! Excel writer

use indexmap::IndexMap;
use penstock_core::{Batch, Error, NodeContext, Output, Result, Stateful, Task, quoted};
use penstock_documents::workbook::place;
use penstock_hop_model::{data_path, password};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Value, Zone, non_empty};
use penstock_transforms_files::{NameSuffix, SchemaDefinition};

use super::settings::{ExcelWriter, Member};
use super::workbook::{Book, Entry};
use crate::writing::{Files, NO_SUFFIX, Written};

impl Transform for ExcelWriter {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut settings = Self {
            password: password(cx.variables(), &self.password)?.expose().to_owned(),
            ..self.clone()
        };
        for text in [
            &mut settings.sheet,
            &mut settings.template,
            &mut settings.template_sheet,
            &mut settings.first_cell,
            &mut settings.extension,
        ] {
            *text = cx.resolve(text);
        }
        let is_rich = |own: &Member| {
            own.formula || !own.link_field.is_empty() || !own.comment_field.is_empty()
        };
        let needs_xlsx = self.has_template
            || self.if_file_exists == "reuse"
            || self.protects
            || self.fields.iter().any(is_rich);
        if needs_xlsx && ["xls", "ods"].contains(&&*settings.extension.to_lowercase()) {
            let message = format!(
                "templates, appending, protection, formulas, links and comments in .{} files",
                settings.extension
            );
            return Err(Error::unsupported(message).hint("choose xlsx"));
        }
        if settings.sheet.chars().count() > 31
            || settings.sheet.contains(['/', '\\', '?', '*', '[', ']', ':'])
        {
            return Err(Error::invalid(format!(
                "{} cannot be the name of a sheet",
                quoted(&settings.sheet)
            )));
        }
        settings.sheet = non_empty(&settings.sheet).unwrap_or("Sheet1".into());
        settings.first_cell = non_empty(&settings.first_cell).unwrap_or("A1".into());
        place(&settings.first_cell)?;
        let plain = |name: &String| Member { name: name.clone(), ..Member::default() };
        if self.ignore_fields && !self.schema_definition.is_empty() {
            settings.fields = SchemaDefinition::load(cx, &self.schema_definition)?
                .field_definitions
                .iter()
                .map(|own| plain(&own.name))
                .collect();
        } else if self.fields.is_empty() {
            settings.fields = cx.input().iter().map(|own| plain(&own.name)).collect();
        }
        let optional =
            |name: &String| (!name.is_empty()).then(|| Written::named(cx, name)).transpose();
        let names = settings
            .fields
            .iter()
            .flat_map(|own| [&own.name, &own.link_field, &own.comment_field, &own.author_field]);
        let suffix = NameSuffix {
            date_mask: if self.has_date_mask { &self.date_mask } else { "" },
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
        let writer = Writer {
            columns: names.map(optional).collect::<Result<_>>()?,
            names: self
                .is_named_by_field
                .then(|| Written::named(cx, &self.name_field))
                .transpose()?,
            suffix: suffix.text(cx)?,
            settings,
            files,
            books: IndexMap::new(),
            zone: cx.rules().zone,
            rows: 0,
        };
        Ok(Step::new(cx.input().clone(), Task::stateful(writer)).with_effects())
    }
}

struct Writer {
    settings: ExcelWriter,
    /// For each field, its value, link, comment and author.
    columns: Vec<Option<Written>>,
    names: Option<Written>,
    suffix: String,
    files: Files,
    books: IndexMap<String, Book>,
    zone: Zone,
    rows: usize,
}

fn titles(settings: &ExcelWriter) -> Vec<Entry<'_>> {
    let title =
        |own: &Member| Value::String(non_empty(&own.title).unwrap_or_else(|| own.name.clone()));
    settings
        .fields
        .iter()
        .map(|own| Entry {
            value: Some(title(own)),
            style_cell: &own.title_style_cell,
            ..Entry::default()
        })
        .collect()
}

impl Writer {
    /// Where the book for the next row is among the open ones.
    fn book(&mut self, stem: Option<&str>, cx: &NodeContext) -> Result<usize> {
        let part = self
            .rows
            .checked_div(self.settings.split_every)
            .map(|own| format!("_{own}"))
            .unwrap_or_default();
        let name = stem
            .map_or_else(|| self.files.stem.clone(), |own| own.to_owned() + &self.suffix)
            + &part
            + &self.files.extension;
        if let Some(index) = self.books.get_index_of(&name) {
            return Ok(index);
        }
        let mut book = Book::open(&self.settings, &name, cx)?;
        if self.settings.header
            && (book.is_sheet_new || !self.settings.appends || !self.settings.omits_header)
        {
            book.write_row(&self.settings, titles(&self.settings), self.zone)?;
            cx.counters().output.add(1);
        }
        Ok(self.books.insert_full(name, book).0)
    }

    fn close_all(&mut self, cx: &NodeContext) -> Result<()> {
        for (name, mut book) in self.books.drain(..) {
            if self.settings.footer {
                book.write_row(&self.settings, titles(&self.settings), self.zone)?;
            }
            self.files.write_whole(&data_path(&name)?, &book.finish(&self.settings)?, cx)?;
        }
        Ok(())
    }
}

impl Stateful for Writer {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let read = |own: &Option<Written>| own.as_ref().map(|own| own.read(&batch)).transpose();
        let (columns, names) =
            (self.columns.iter().map(read).collect::<Result<Vec<_>>>()?, read(&self.names)?);
        for row in 0..batch.len() {
            if self.rows.is_multiple_of(self.settings.split_every) {
                self.close_all(out.cx())?;
            }
            let name = names.as_ref().map(|own| {
                own.text(row).ok_or_else(|| {
                    Error::bad_value("a row lacks its file name").in_data(batch.position(row))
                })
            });
            let book = self.book(name.transpose()?, out.cx())?;
            let entries = self.settings.fields.iter().zip(columns.chunks(4)).map(|(field, own)| {
                let (value, extras) = (
                    own[0].as_ref().map(|own| own.value(row)).transpose()?,
                    [1, 2, 3].map(|at| own[at].as_ref()?.text(row)),
                );
                Ok(Entry {
                    value,
                    is_formula: field.formula,
                    format: &field.format,
                    style_cell: &field.style_cell,
                    extras,
                })
            });
            self.books[book]
                .write_row(&self.settings, entries.collect::<Result<_>>()?, self.zone)
                .map_err(|error| error.in_data(batch.position(row)))?;
            self.rows += 1;
        }
        out.cx().counters().output.add(batch.len());
        out.emit(batch)
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        if self.rows == 0 && !self.settings.only_with_rows && self.names.is_none() {
            self.book(None, out.cx())?;
        }
        self.close_all(out.cx())
    }
}
