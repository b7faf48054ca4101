//! Reads files whose headers differ, by the names of their columns.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::array::new_null_array;
use penstock_core::{Batch, Error, Output, Position, Result, quoted};
use penstock_files::text::Chunk;
use penstock_spark_values::{Field, Settings, Type};

use super::Csv;
use super::reader::Reader;
use crate::scan::{Decoder, Layout};
use crate::schema::Places;

struct ByName {
    reader: Reader,
    /// The table's, each with its place among the reader's if the file has it.
    fields: Vec<(Field, Option<usize>)>,
    settings: Settings,
}

impl Csv {
    pub(super) fn matches_headers(&self) -> Result<bool> {
        Ok(self.options.flag("matchHeaders", false)? && self.layout.has_header)
    }

    pub(crate) fn decoder(self, fields: &[Field], settings: &Settings) -> Result<Box<dyn Decoder>> {
        Ok(match self.matches_headers()? {
            true => Box::new(ByName::new(self.reader(fields)?, fields, fields, settings)),
            false => Box::new(self.reader(fields)?),
        })
    }
}

/// A header that shares no name with the others is rather a title, a row or another separator.
pub(super) fn refuse_stranger(names: &[String], fields: &[Field], path: &str) -> Result<()> {
    let places = Places::of(fields);
    let is_stranger = names.iter().all(|name| places.find(name).is_none());
    match names.first().zip(fields.first()).filter(|_| is_stranger) {
        None => Ok(()),
        Some((name, field)) => {
            let (name, known) = (quoted(name), quoted(&field.name));
            let message = format!("the header has {name}, and none of the columns such as {known}");
            Err(Error::bad_value(message)
                .condition("FAILED_READ_FILE")
                .in_data(Some(Position::file(path)))
                .hint("all files need a header on the same line, and the same separator"))
        }
    }
}

impl ByName {
    /// `reader` reads `own`.
    fn new(reader: Reader, own: &[Field], table: &[Field], settings: &Settings) -> Self {
        let places = Places::of(own);
        let fields = table.iter().map(|field| (field.clone(), places.find(&field.name)));
        Self { reader, fields: fields.collect(), settings: settings.clone() }
    }
}

impl Decoder for ByName {
    fn layout(&self) -> &Layout {
        self.reader.layout()
    }

    fn for_file(&self, path: &str, size: u64) -> Result<Option<Arc<dyn Decoder>>> {
        let (csv, mut records) = (&self.reader.csv, self.layout().open(path, size)?);
        records.next().transpose()?;
        let Some((header, _)) = &records.header else { return Ok(None) };
        let table = Vec::from_iter(self.fields.iter().map(|(field, _)| field.clone()));
        csv.refuse_wide(header, Some(path))?;
        let (names, places) = (respelled(csv.names(header), &table), Places::of(&table));
        refuse_stranger(&names, &table, path)?;
        let field = |name: String| match places.find(&name) {
            Some(index) => table[index].clone(),
            None => Field::new(name, Type::String),
        };
        let mut own = Vec::from_iter(names.into_iter().map(field));
        own.extend(csv.policy.corrupt_index(&table)?.map(|index| table[index].clone()));
        let reader = Csv::new(&csv.options, &self.settings)?.reader(&own)?;
        Ok(Some(Arc::new(Self::new(reader, &own, &table, &self.settings))))
    }

    fn check_start(&self, header: Option<&[u8]>, first: &Chunk) -> Result<Option<Error>> {
        self.reader.check_start(header, first)
    }

    fn decode(&self, chunk: Chunk, wanted: &[usize], out: &mut Output<'_>) -> Result<Batch> {
        let fields = || wanted.iter().map(|&index| &self.fields[index]);
        let present = Vec::from_iter(fields().filter_map(|(_, place)| *place));
        let rows = self.reader.decode(chunk, &present, out)?;
        let mut read = rows.columns().iter().cloned();
        let columns = fields().map(|(field, place)| {
            let found = place.and_then(|_| read.next());
            found.unwrap_or_else(|| new_null_array(&field.data_type.arrow(), rows.len()))
        });
        Ok(rows.with_columns(columns.collect()))
    }
}

/// Gives a name that differs from a column's only by the spaces around it that column's name.
pub(super) fn respelled(mut names: Vec<String>, fields: &[Field]) -> Vec<String> {
    let is_padded = |name: &String| name.trim().len() < name.len();
    if names.iter().chain(fields.iter().map(|field| &field.name)).any(is_padded) {
        let own: HashSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
        let known: HashSet<_> = fields.iter().map(|field| field.name.to_lowercase()).collect();
        let lacking = fields.iter().filter(|field| !own.contains(&field.name.to_lowercase()));
        let mut lacking: HashMap<_, _> =
            lacking.map(|field| (field.name.trim().to_lowercase(), &field.name)).collect();
        for name in names.iter_mut().filter(|name| !known.contains(&name.to_lowercase())) {
            if let Some(column) = lacking.remove(&name.trim().to_lowercase()) {
                name.clone_from(column);
            }
        }
    }
    names
}
