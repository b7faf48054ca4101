//! Avro, Excel and XML files, whose records are read by way of JSON.

mod avro;
mod excel;
mod names;
mod xml;

use std::borrow::Cow;
use std::io::{self, Read};

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use penstock_core::{Error, Position, Result};
use penstock_documents::json::{Json, Style};
use penstock_masks::Decimal;
use penstock_spark_values::{Field, Type};

use crate::malformed::CORRUPT_COLUMN;
use crate::scan::{unpack, without_codec};
use crate::{Doubts, Format, ListedFile, Options, numbers, schema};

const LARGEST: u64 = 1 << 30;
const MILLIS_PER_DAY: i64 = 86_400_000;
const VALUE_TAG: &str = "_VALUE";

type Visit<'a> = &'a mut dyn FnMut(Json) -> Result<()>;

pub struct Documents {
    format: Format,
    options: Options,
    row: Type,
    /// The columns that each file should have.
    expected: Vec<Field>,
}

impl Documents {
    pub fn new(format: Format, options: &Options, fields: &[Field]) -> Result<Self> {
        if format == Format::Xml && options.get("rowTag").is_none() {
            return Err(Error::invalid(
                "XML needs the option rowTag, which names the element of a row",
            )
            .condition("XML_ROW_TAG_MISSING"));
        }
        Ok(Self {
            format,
            options: options.clone(),
            row: Type::structure(fields.to_vec()),
            expected: Vec::new(),
        })
    }

    pub fn expecting(self, fields: &[Field]) -> Self {
        let is_data = |field: &&Field| field.name != CORRUPT_COLUMN;
        Self { expected: fields.iter().filter(is_data).cloned().collect(), ..self }
    }

    /// Gives the columns, if the file declares them.
    fn read(
        &self,
        path: &str,
        size: u64,
        doubts: &mut Vec<Error>,
        visit: Visit,
    ) -> Result<Option<Type>> {
        refuse_large(path, size)?;
        let (mut input, mut bytes) = (unpack(path, size)?, Vec::new());
        let read = match self.format {
            Format::Avro => avro::read(input, visit).map(Some),
            Format::Xml => xml::read(input, self, path, doubts, visit).map(|()| None),
            _ => input
                .read_to_end(&mut bytes)
                .map_err(|cause| Error::io("read", path, cause))
                .and_then(|_| excel::read(bytes, self, path, doubts, visit))
                .map(|()| None),
        };
        read.map_err(|error| error.in_data(Some(Position::file(path))))
    }

    pub fn lines(&self, path: &str, size: u64, doubts: &mut Vec<Error>) -> Result<Vec<u8>> {
        let (mut lines, value_tag) = (String::new(), self.options.text("valueTag", VALUE_TAG));
        self.read(path, size, doubts, &mut |record| {
            if self.format == Format::Excel && record == Json::Null {
                // A blank line, so that a message's line is the sheet's row.
                lines.push('\n');
                return Ok(());
            }
            lines.extend([&fit(record, &self.row, &value_tag).spelled(Style::Compact), "\n"]);
            Ok(())
        })?;
        Ok(lines.into())
    }

    pub fn infer(
        &self,
        files: &[ListedFile],
        seen: Vec<Field>,
        found: &mut Doubts,
    ) -> Result<Vec<Field>> {
        let (mut row, value_tag) =
            (Type::structure(seen), self.options.text("valueTag", VALUE_TAG));
        let infers = self.options.flag("inferSchema", true)?;
        let mut doubts = Vec::new();
        for file in files {
            let declared = self.read(&file.path, file.size, &mut doubts, &mut |record| {
                if self.format == Format::Xml {
                    xml::observe_codes(&record, &file.path, found);
                }
                if self.format != Format::Avro {
                    row = merge(&row, &self.type_of(&record, infers, &value_tag), &value_tag);
                }
                Ok(())
            })?;
            row = merge(&row, &declared.unwrap_or(Type::Null), &value_tag);
        }
        // Reading warns of these again, but without a column it does not come to that.
        found.of_files.extend(doubts.into_iter().filter(|_| row == Type::structure([])));
        Ok(if let Type::Struct(fields) = settled(&row, self.format == Format::Xml) {
            fields.to_vec()
        } else {
            Vec::new()
        })
    }

    fn type_of(&self, value: &Json, infers: bool, value_tag: &str) -> Type {
        match value {
            Json::Null => Type::Null,
            Json::Array(items) => Type::array(items.iter().fold(Type::Null, |all, own| {
                merge(&all, &self.type_of(own, infers, value_tag), value_tag)
            })),
            Json::Object(members) => Type::structure(
                members
                    .iter()
                    .map(|(name, own)| Field::new(&**name, self.type_of(own, infers, value_tag))),
            ),
            _ if !infers => Type::String,
            Json::Boolean(_) => Type::Boolean,
            Json::Time(millis) if millis % MILLIS_PER_DAY == 0 => Type::Date,
            Json::Time(_) => Type::TimestampNtz,
            Json::Text(_) if self.format != Format::Xml => Type::String,
            Json::Number(text) | Json::Text(text) => type_of_text(text),
        }
    }
}

fn type_of_text(text: &str) -> Type {
    match text {
        "true" | "false" => Type::Boolean,
        _ if text.parse::<i64>().is_ok() => Type::Long,
        _ if text.trim_start_matches('-').bytes().all(|own| own.is_ascii_digit()) => {
            numbers::decimal_type(text).unwrap_or(Type::String)
        }
        _ if text.ends_with(|own: char| own.is_ascii_digit()) && text.parse::<f64>().is_ok() => {
            Type::Double
        }
        _ if text.len() == 10 && text.parse::<NaiveDate>().is_ok() => Type::Date,
        _ if text.parse::<NaiveDateTime>().is_ok()
            || DateTime::parse_from_rfc3339(text).is_ok() =>
        {
            Type::Timestamp
        }
        _ => Type::String,
    }
}

/// Its rows are held whole, so a packed file counts at its full size. Unpacking it twice is cheap
/// beside parsing it.
fn refuse_large(path: &str, size: u64) -> Result<()> {
    let (size, state) = match without_codec(path) == path {
        true => (size, ""),
        false => {
            let size = io::copy(&mut unpack(path, size)?.take(LARGEST + 1), &mut io::sink());
            (size.map_err(|cause| Error::io("read", path, cause))?, " when unpacked")
        }
    };
    if size <= LARGEST || size == u64::MAX {
        return Ok(());
    }
    let message = format!("{path} is larger than 1 GB{state}, the most for a file of this format");
    Err(Error::limit(message))
}

/// One value goes with an array of such, and a text with an element that also has attributes.
fn merge(known: &Type, new: &Type, value_tag: &str) -> Type {
    match (known, new) {
        (Type::Null, own) | (own, Type::Null) => own.clone(),
        _ if known == new => known.clone(),
        (Type::Array(one), Type::Array(other)) => Type::array(merge(one, other, value_tag)),
        (Type::Array(item), own) | (own, Type::Array(item)) => {
            Type::array(merge(item, own, value_tag))
        }
        (Type::Struct(known), Type::Struct(new)) => {
            let mut all = known.to_vec();
            for field in new.iter() {
                match schema::find(&all, &field.name) {
                    Some(at) => {
                        all[at].data_type = merge(&all[at].data_type, &field.data_type, value_tag)
                    }
                    None => all.push(field.clone()),
                }
            }
            Type::structure(all)
        }
        (parts @ Type::Struct(_), own) | (own, parts @ Type::Struct(_)) => {
            merge(parts, &Type::structure([Field::new(value_tag, own.clone())]), value_tag)
        }
        (Type::Date, time @ (Type::Timestamp | Type::TimestampNtz))
        | (time @ (Type::Timestamp | Type::TimestampNtz), Type::Date) => time.clone(),
        _ => schema::widen(known, new),
    }
}

/// What has only been null is text.
fn settled(found: &Type, sorts: bool) -> Type {
    match found {
        Type::Null => Type::String,
        Type::Array(item) => Type::array(settled(item, sorts)),
        Type::Struct(fields) => {
            let mut fields = Vec::from_iter(
                fields.iter().map(|own| Field::new(&own.name, settled(&own.data_type, sorts))),
            );
            fields.sort_by_key(|own| sorts.then(|| own.name.clone()));
            Type::structure(fields)
        }
        other => other.clone(),
    }
}

/// Spells a value as the JSON reader expects it for `wanted`.
fn fit<'a>(value: Json<'a>, wanted: &'a Type, value_tag: &'a str) -> Json<'a> {
    match (value, wanted) {
        (Json::Null, _) => Json::Null,
        (Json::Array(items), Type::Array(item)) => {
            Json::Array(items.into_iter().map(|own| fit(own, item, value_tag)).collect())
        }
        (own, Type::Array(item)) => Json::Array(vec![fit(own, item, value_tag)]),
        (Json::Object(members), Type::Struct(fields)) => {
            let member = |(name, own): (Cow<str>, _)| {
                schema::find(fields, &name).map(|at| {
                    ((&*fields[at].name).into(), fit(own, &fields[at].data_type, value_tag))
                })
            };
            Json::Object(members.into_iter().filter_map(member).collect())
        }
        (own, Type::Struct(_)) => {
            fit(Json::Object(vec![(value_tag.into(), own)]), wanted, value_tag)
        }
        (Json::Object(members), Type::Map(_, item)) => Json::Object(
            members.into_iter().map(|(name, own)| (name, fit(own, item, value_tag))).collect(),
        ),
        (Json::Object(members), _) if members.iter().any(|(name, _)| name == value_tag) => members
            .into_iter()
            .find(|(name, _)| name == value_tag)
            .map_or(Json::Null, |(_, own)| fit(own, wanted, value_tag)),
        (Json::Time(millis), _) => {
            let is_date =
                *wanted == Type::Date || *wanted == Type::String && millis % MILLIS_PER_DAY == 0;
            let mask = if is_date { "%F" } else { "%FT%T%.f" };
            DateTime::from_timestamp_millis(millis)
                .map_or(Json::Null, |own| Json::Text(own.format(mask).to_string().into()))
        }
        (Json::Text(text), Type::Boolean) if text == "true" || text == "false" => {
            Json::Boolean(text == "true")
        }
        (Json::Text(text), _) if wanted.is_numeric() => {
            Decimal::parse(&text).map_or(Json::Text(text), Json::number)
        }
        (own, _) => own,
    }
}
