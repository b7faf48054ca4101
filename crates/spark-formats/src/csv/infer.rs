//! Finds the names and types of a CSV file's columns.

use std::collections::HashMap;

use penstock_core::{Error, Failures, Position, Result};
use penstock_spark_values::{Field, Type};

use super::Csv;
use super::by_name::{refuse_stranger, respelled};
use super::columns::boolean;
use crate::times::iso_date;
use crate::{Doubts, ListedFile, numbers, schema};

/// As in Spark.
const MOST_COLUMNS: usize = 20_480;

/// A column of dates in one of these can be read as timestamps too.
const ISO_PATTERNS: [&str; 7] =
    ["yyyy-MM-dd", "yyyy-M-d", "yyyy-M-dd", "yyyy-MM-d", "yyyy-MM", "yyyy-M", "yyyy"];

pub struct Inference<'a> {
    csv: &'a Csv,
    takes_dates: bool,
    dates_are_timestamps: bool,
}

impl Csv {
    /// Widens `fields`, and adds to them. Empty if there are none and no file has a line.
    pub fn infer(
        &self,
        files: &[ListedFile],
        mut fields: Vec<Field>,
        found: &mut Doubts,
    ) -> Result<Vec<Field>> {
        let (infers_types, inference) =
            (self.options.flag("inferSchema", false)?, self.inference()?);
        let matches_headers = self.matches_headers()?;
        for file in files {
            let mut records = self.layout.open(&file.path, file.size)?;
            let first = records.next().transpose()?;
            if fields.is_empty() {
                found.of_files.extend(self.doubt_header(&records, first.as_ref()));
            }
            // For each column of the file, its place in `fields`.
            let mut places = Vec::from_iter(0..fields.len());
            if fields.is_empty() || matches_headers {
                let data = first.as_ref().map(|chunk| chunk.bytes(&chunk.records[0]));
                let line = records.header.as_ref().map(|header| header.0.as_slice()).or(data);
                self.refuse_wide(line.unwrap_or_default(), Some(&file.path))?;
                let names = line.map(|line| self.names(line)).unwrap_or_default();
                let names = respelled(names, &fields);
                refuse_stranger(&names, &fields, &file.path)?;
                places = places_of(names, &mut fields);
            }
            if !infers_types && !matches_headers && !fields.is_empty() {
                break;
            }
            if !infers_types {
                continue;
            }
            let (positions, doubts) = (Vec::from_iter(0..places.len()), &mut Failures::new());
            for chunk in first.map(Ok).into_iter().chain(records) {
                let mut columns = self.fields_of_chunk(chunk?, &positions, doubts);
                for (column, &place) in places.iter().enumerate() {
                    let Field { name, data_type } = &mut fields[place];
                    if *data_type != Type::String {
                        let cells = columns.take(column, "", doubts);
                        let texts = (0..columns.counts.len()).filter_map(|row| cells.get(row));
                        let texts = texts.inspect(|text| found.observe(name, text, &file.path));
                        texts.for_each(|text| inference.observe(data_type, text));
                    }
                }
            }
        }
        for field in fields.iter_mut().filter(|field| field.data_type == Type::Null) {
            field.data_type = Type::String;
        }
        Ok(fields)
    }

    /// Call it before a line's values become [`names`](Self::names).
    pub(super) fn refuse_wide(&self, line: &[u8], path: Option<&str>) -> Result<()> {
        let most = self.options.get("maxColumns").map_or(Ok(MOST_COLUMNS), str::parse);
        let most = most.map_err(|_| self.options.invalid("maxColumns", "a number of columns"))?;
        let mut count = 0_usize;
        self.syntax.split(line, &mut Vec::new(), &mut |_| count += 1);
        if count <= most {
            return Ok(());
        }
        let message = format!("the first line has {count} columns, and at most {most} are read");
        Err(Error::limit(message)
            .in_data(path.map(Position::file))
            .hint("check the separator and the line ends, or raise maxColumns"))
    }

    /// A column without a name is `_c` and its place, and one whose name repeats gets its place.
    pub(super) fn names(&self, first_line: &[u8]) -> Vec<String> {
        let mut titles = self.values(first_line);
        for title in &mut titles {
            title.take_if(|title| title.is_empty() || !self.layout.has_header);
        }
        let mut counts = HashMap::<String, usize>::new();
        titles.iter().flatten().for_each(|own| *counts.entry(own.to_lowercase()).or_default() += 1);
        let name = |(index, title): (usize, Option<String>)| match title {
            None => format!("_c{index}"),
            Some(title) if counts.get(&title.to_lowercase()) > Some(&1) => {
                format!("{title}{index}")
            }
            Some(title) => title,
        };
        titles.into_iter().enumerate().map(name).collect()
    }

    pub(super) fn inference(&self) -> Result<Inference<'_>> {
        let options = &self.options;
        Ok(Inference {
            csv: self,
            takes_dates: options.flag("preferDate", true)?,
            dates_are_timestamps: options.get("timestampFormat").is_none()
                && options.get("dateFormat").is_none_or(|own| ISO_PATTERNS.contains(&own)),
        })
    }
}

/// Adds those that are new.
fn places_of(names: Vec<String>, fields: &mut Vec<Field>) -> Vec<usize> {
    let mut places = schema::Places::of(fields);
    let place_of = |name: String| {
        places.find(&name).unwrap_or_else(|| {
            places.add(&name, fields.len());
            fields.push(Field::new(name, Type::Null));
            fields.len() - 1
        })
    };
    names.into_iter().map(place_of).collect()
}

impl Inference<'_> {
    /// Widens `known` to hold `text` too.
    pub fn observe(&self, known: &mut Type, text: &str) {
        if text.is_empty() || *known == Type::String {
            return;
        }
        *known = match (&*known, self.type_of(text, known)) {
            (Type::Date, Type::Timestamp) if self.dates_are_timestamps => Type::Timestamp,
            (known, found) => schema::widen(known, &found),
        };
    }

    /// Tries the types in Spark's order, from `known` on.
    fn type_of(&self, text: &str, known: &Type) -> Type {
        let times = &self.csv.times;
        let may_be_number = *known == Type::Null || known.is_numeric();
        let is_date = || match times.has_date_pattern() {
            true => times.date(text.as_bytes()).is_some(),
            false => iso_date(text.as_bytes()).is_some(),
        };
        if may_be_number
            && *known != Type::Double
            && let Some(whole) = numbers::whole_type(text)
        {
            whole
        } else if may_be_number && self.csv.double(text).is_some() {
            Type::Double
        } else if self.takes_dates && (may_be_number || *known == Type::Date) && is_date() {
            Type::Date
        } else if *known != Type::Boolean && times.timestamp(text).is_some() {
            Type::Timestamp
        } else if boolean(text.as_bytes()).is_some() {
            Type::Boolean
        } else {
            Type::String
        }
    }
}
