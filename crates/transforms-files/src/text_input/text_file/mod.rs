//! Text file input.

mod column;
mod errors;
mod facts;
mod files;
mod filter;
mod lines;
mod ordered;
mod rows;
mod settings;
mod source;

use std::sync::Arc;

use penstock_core::{Error, Place as Placement, Result, Task, quoted};
use penstock_files::charset::Charset;
use penstock_files::compression::Compression;
use penstock_files::text::{Dialect, Unit};
use penstock_hop_model::Element;
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform, file_list};
use penstock_hop_values::{
    Field, Locale, NullTexts, Schema, Trim, ValueType, mask_error, non_empty,
};

use self::column::{Empty, Place, TextColumn};
use self::errors::{BadFiles, Notes};
use self::filter::Filters;
use self::lines::Layout;
use self::rows::{Extra, OnError, Rows};
pub use self::settings::TextFileInput;
use self::source::TextSource;
use super::columns::{Added, Conversion};
use super::field::{TextField, defined_fields};
use super::fit::FitCheck;
use crate::input_files::Fact;
use crate::result_files::ResultFiles;

impl Transform for TextFileInput {
    fn upgrade(element: &mut Element) {
        if element.flag("file/zipped") == Some(true) && element.text("file/compression").is_none() {
            element.set("file/compression", "Zip");
        }
        // An empty tag stands for none, so only an absent one takes Hop's default.
        for (tag, default) in [("separator", ";"), ("enclosure", "\"")] {
            if element.child(tag).is_none() {
                element.set(tag, default);
            }
        }
        if element.text("filter").is_some() {
            let mut filter = Element::new("filter");
            for tag in
                ["filter_string", "filter_position", "filter_is_last_line", "filter_is_positive"]
            {
                element.remove(tag).into_iter().for_each(|setting| filter.push(setting));
            }
            element.ensure("filters").push(filter);
        }
        file_list::upgrade(element, Some("files"));
    }

    fn links(&self) -> Links {
        self.files.links()
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let charset = Charset::named(&cx.resolve(&self.encoding))?;
        let errors = &self.errors;
        let (files, mut output) = self.files.plan(cx)?;
        let prefix =
            if self.prepend_file_name { self.files.name_prefix(cx)? } else { String::new() };
        let fields = match self.ignore_fields && !self.schema_definition.is_empty() {
            true => defined_fields(cx, &self.schema_definition)?,
            false => self.fields.clone(),
        };
        let columns = self.plan_columns(cx, &fields, &charset, &prefix, &mut output)?;
        let rows = Rows {
            dialect: self.dialect(cx)?,
            columns,
            extras: self.plan_extras(cx, &mut output),
            numbers_per_file: self.rownum_by_file,
            on_error: match (errors.error_ignored, errors.error_line_skipped) {
                (false, _) => OnError::Fail,
                (true, false) => OnError::Keep,
                (true, true) => OnError::Skip,
            },
            bad_line_notes: Notes::new(
                cx,
                &errors.line_numbers_folder,
                &errors.line_numbers_extension,
            )?,
        };
        let (bad_files, rejected) = BadFiles::new(cx, errors)?;
        let source = TextSource {
            files,
            charset,
            compression: Compression::named(&self.compression)?,
            is_delimited: !self.is_fixed()?,
            layout: Arc::new(self.layout(cx)?),
            rows: Arc::new(rows),
            bad_files,
            results: ResultFiles::read(cx, self.files.add_to_result_filenames),
            fit: FitCheck::new(fields.into_iter().map(|field| field.name).collect()),
        };
        let step = Step::new(output, Task::source(source)).rejecting(rejected);
        let writes_notes =
            !errors.line_numbers_folder.is_empty() || !errors.missing_folder.is_empty();
        Ok(if writes_notes { step.placed(Placement::Submitter) } else { step })
    }
}

impl TextFileInput {
    fn is_fixed(&self) -> Result<bool> {
        match self.file_type.trim().to_ascii_lowercase().as_str() {
            "csv" => Ok(false),
            "fixed" => Ok(true),
            _ => Err(Error::invalid(format!("there is no file type {}", quoted(&self.file_type)))
                .hint("choose CSV or Fixed")),
        }
    }

    fn dialect(&self, cx: &PlanContext) -> Result<Dialect> {
        if self.is_fixed()? {
            return Ok(Dialect::default());
        }
        let (quote, escape) = (cx.resolve(&self.enclosure), cx.resolve(&self.escapechar));
        Ok(Dialect {
            separator: cx.resolve(&self.separator),
            escape: if escape == quote { String::new() } else { escape },
            quote,
            quoted_breaks: self.enclosure_breaks,
            min_fields: 0,
        })
    }

    fn layout(&self, cx: &PlanContext) -> Result<Layout> {
        let count = |is_on: bool, lines: i32| if is_on { lines.max(0) as usize } else { 0 };
        Ok(Layout {
            preamble: count(self.layout_paged, self.nr_lines_doc_header),
            header: count(self.header, self.nr_headerlines.max(1)),
            footer: count(self.footer, self.nr_footerlines),
            page_rows: self.layout_paged.then_some(self.nr_lines_per_page.max(1) as usize),
            lines_per_row: 1 + count(self.line_wrapped, self.nr_wraps),
            skips_empty: self.noempty.unwrap_or(true),
            filters: Filters::new(cx, &self.filters)?,
            limit: u64::try_from(self.limit).ok().filter(|&limit| limit > 0),
        })
    }

    fn plan_columns(
        &self,
        cx: &PlanContext,
        fields: &[TextField],
        charset: &Charset,
        prefix: &str,
        output: &mut Schema,
    ) -> Result<Vec<TextColumn>> {
        let locale = non_empty(&cx.resolve(&self.date_format_locale));
        let locale = locale.map(|id| Locale::parse(&id).map_err(mask_error)).transpose();
        let has_dates = fields.iter().any(|field| field.kind.is_date());
        let date_locale = if has_dates { locale? } else { locale.unwrap_or_default() };
        let unit = match self.length.eq_ignore_ascii_case("Bytes") && !self.encoding.is_empty() {
            true => Unit::Bytes(charset.clone()),
            false => Unit::Characters,
        };
        let is_fixed = self.is_fixed()?;
        let is_mixed = !["dos", "unix"].contains(&self.format.to_ascii_lowercase().as_str());
        let plan = |(index, settings): (usize, &TextField)| {
            if settings.ignore {
                let message =
                    format!("field {:?} is set to be ignored, but is read", settings.name);
                cx.warn(Error::warning(message).hint("remove it with Select values"));
            }
            let date_lenient = self.date_format_lenient;
            let field = Field { date_lenient, date_locale, ..settings.to_field(cx) }
                .with_name(format!("{prefix}{}", settings.name));
            let is_string = field.kind == ValueType::String;
            let (null_if, if_null) = (settings.null_if.clone(), settings.if_null.clone());
            Ok(TextColumn {
                conversion: Conversion::new(cx, field, output)?,
                place: if is_fixed { Place::fixed(settings, &unit)? } else { Place::Column(index) },
                null_texts: NullTexts { null_if, if_null, trim: Trim::None },
                empty: match (self.null_if_not_enclosed, cx.rules().empty_differs_from_null) {
                    (true, _) if is_string && !is_fixed => Empty::TextIfQuoted,
                    (_, true) if is_string => Empty::Text,
                    _ => Empty::Null,
                },
                drops_returns: is_string && is_mixed && self.enclosure_breaks,
                repeats: settings.repeat,
            })
        };
        fields.iter().enumerate().map(plan).collect()
    }

    fn plan_extras(&self, cx: &PlanContext, output: &mut Schema) -> Vec<Extra> {
        let text = |name: &str| Field::new(name, ValueType::String).with_origin(cx.name());
        let number = |name: &str| {
            Field::new(name, ValueType::Integer).with_length(10, 0).with_origin(cx.name())
        };
        let (errors, mut extras) = (&self.errors, Vec::new());
        let error_fields = [
            (number(&errors.error_count_field), Extra::ErrorCount),
            (text(&errors.error_fields_field), Extra::ErrorFields),
            (text(&errors.error_text_field), Extra::ErrorText),
        ];
        for (field, extra) in error_fields {
            if errors.error_ignored && !field.name.is_empty() {
                output.push(field);
                extras.push(extra);
            }
        }
        let add = |(fact, field): (Fact, Field), output: &mut Schema| {
            Extra::Fact(fact, Added::new(cx, field, output))
        };
        extras.extend(self.facts.name_field().map(|fact| add(fact, output)));
        if self.rownum {
            output.push(number(&self.rownum_field));
            extras.push(Extra::RowNumber);
        }
        extras.extend(self.facts.other_fields(cx).into_iter().map(|fact| add(fact, output)));
        extras
    }
}
