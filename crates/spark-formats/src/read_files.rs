//! Databricks' `read_files`.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Field, Settings};
use penstock_sql_syntax::parse_schema;

use crate::listing::{self, Listing};
use crate::scan::without_codec;
use crate::{Declared, FileSet, Format, Options, schema};

impl FileSet {
    /// `read_files(location, name => value, ...)`, whose named arguments are `options`.
    /// `seen` is as in [`Declared`].
    pub fn read_files(
        location: &str,
        mut options: Options,
        seen: &[Field],
        settings: &Settings,
    ) -> Result<Self> {
        if let Some(pattern) = options.take("fileNamePattern") {
            options.set_default("pathGlobFilter", &pattern);
        }
        let found = listing::list(location, &options, true, settings)?;
        let format = match options.take("format") {
            Some(name) => Format::named(&name).ok_or_else(|| {
                Error::unsupported(format!("the format {}", quoted(&name))).hint(FORMAT_HINT)
            })?,
            None => detect(location, &found, &mut options)?,
        };
        let fields = take_fields(&mut options, "schema")?;
        let declared = Declared { fields, seen: seen.to_vec(), ..Declared::default() };
        let hints = take_fields(&mut options, "schemaHints")?;
        let infers_types = options.flag("inferColumnTypes", true)?;
        options.take("inferColumnTypes");
        match format {
            Format::Csv => {
                options.set_default("header", "true");
                options.set_default("inferSchema", &infers_types.to_string());
                options.set_default("matchHeaders", &declared.fields.is_empty().to_string());
            }
            Format::Json if !infers_types => options.set_default("primitivesAsString", "true"),
            Format::Parquet => options.set_default("mergeSchema", "true"),
            _ => {}
        }
        let mut set = Self::describe(location, format, options, &declared, found, settings)?;
        if declared.fields.is_empty() {
            hints.into_iter().try_for_each(|hint| set.apply_hint(hint))?;
            set.decoder(settings)?;
        }
        Ok(set)
    }

    fn apply_hint(&mut self, hint: Field) -> Result<()> {
        if let Some(index) = schema::find(&self.fields, &hint.name) {
            self.doubts.of_codes.remove(&self.fields[index].name);
            self.fields[index].data_type = hint.data_type;
            return Ok(());
        }
        if self.format == Format::Csv {
            let names = self.fields.iter().map(|field| field.name.as_str());
            let message = format!("schemaHints names {}, which the files lack", hint.name);
            let hint = format!("they have {}", Vec::from_iter(names).join(", "));
            return Err(Error::invalid(message).hint(hint));
        }
        let at = self.data_fields().len();
        self.fields.insert(at, hint);
        Ok(())
    }
}

const FORMAT_HINT: &str =
    "set format => 'csv', 'json', 'parquet', 'text', 'avro', 'excel' or 'xml'";

fn take_fields(options: &mut Options, name: &str) -> Result<Vec<Field>> {
    let fields = options.take(name).map_or(Ok(Vec::new()), |text| parse_schema(&text));
    fields.map_err(|error| error.context(format!("the option {name}")))
}

/// By the files' extensions or, without files, by that of the location.
fn detect(location: &str, found: &Listing, options: &mut Options) -> Result<Format> {
    let extension = |path: &str| Some(without_codec(path).rsplit_once('.')?.1.to_lowercase());
    let format = |path: &str| match extension(path)?.as_str() {
        "tsv" => Some(Format::Csv),
        "jsonl" | "ndjson" => Some(Format::Json),
        "txt" => Some(Format::Text),
        "xlsx" | "xls" | "xlsb" | "ods" => Some(Format::Excel),
        other => Format::named(other),
    };
    let first = found.paths().next().unwrap_or(location);
    if extension(first).is_some_and(|own| own == "tsv") && options.get("delimiter").is_none() {
        options.set_default("sep", "\t");
    }
    let common = format(first).filter(|own| found.paths().all(|path| format(path) == Some(*own)));
    common.ok_or_else(|| {
        Error::invalid(format!("the names of the files in {location} do not tell one format"))
            .hint(FORMAT_HINT)
    })
}
