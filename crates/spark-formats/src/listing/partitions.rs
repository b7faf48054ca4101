//! Columns that come from folders named `column=value`.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use penstock_core::{Error, Result, quoted};
use penstock_masks::java::parse_double;
use penstock_spark_time::Pattern;
use penstock_spark_values::{CastMode, Field, Settings, Type, Value, cast_array};
use percent_encoding::percent_decode_str;

use super::{Found, Listing};
use crate::{Declared, ListedFile, numbers, schema};

const NULL_FOLDER: &str = "__HIVE_DEFAULT_PARTITION__";

pub struct Partitioning {
    pub columns: Vec<Field>,
    pub files: Vec<ListedFile>,
    pub passed_over: Option<String>,
}

impl Listing {
    pub fn partition(self, declared: &Declared) -> Result<Partitioning> {
        let folders = |found| if self.has_partitions { folders(found) } else { Vec::new() };
        let all: Vec<_> = self.files.iter().map(folders).collect();
        let names: Vec<String> = match all.iter().find(|pairs| !pairs.is_empty()) {
            Some(pairs) if declared.partitioned_by.is_empty() => {
                pairs.iter().map(|(name, _)| name.clone()).collect()
            }
            _ => declared.partitioned_by.clone(),
        };
        let (mut files, mut passed_over) = (Vec::new(), None);
        for (Found { mut file, is_nested, .. }, pairs) in self.files.into_iter().zip(all) {
            let is_outside = !names.is_empty() || (is_nested && !self.is_recursive);
            if pairs.is_empty() && is_outside {
                passed_over.get_or_insert(file.path);
                continue;
            }
            let own = pairs.iter().map(|(name, _)| name.to_lowercase());
            if !own.eq(names.iter().map(|name| name.to_lowercase())) {
                let (path, names) = (&file.path, names.join(", "));
                return Err(Error::invalid(format!("{path} is not partitioned by {names}"))
                    .condition("CONFLICTING_PARTITION_COLUMN_NAMES")
                    .hint("give all files the same folders, or set recursiveFileLookup to true"));
            }
            file.partition = pairs;
            files.push(file);
        }
        let column = |(index, name): (usize, String)| match schema::find(&declared.fields, &name) {
            Some(at) => Ok(declared.fields[at].clone()),
            None => {
                let values = files.iter().filter_map(|file| file.partition[index].1.as_deref());
                Ok(Field::new(name, infer(values)?))
            }
        };
        let columns = names.into_iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Partitioning { columns, files, passed_over })
    }
}

/// The names and values of the last run of partition folders above a file.
fn folders(found: &Found) -> Vec<(String, Option<String>)> {
    let below = found.file.path.get(found.base..).unwrap_or_default();
    let pairs = below.rsplit('/').skip(1).map(|folder| folder.split_once('='));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = pairs.skip_while(Option::is_none).map_while(|pair| pair).map(|(name, value)| {
        (decode(name), (!value.is_empty() && value != NULL_FOLDER).then(|| decode(value)))
    });
    let mut pairs: Vec<_> = pairs.collect();
    pairs.reverse();
    pairs
}

fn infer<'a>(values: impl Iterator<Item = &'a str>) -> Result<Type> {
    let date = Pattern::for_parsing("yyyy-MM-dd")?;
    let timestamp = Pattern::for_parsing("yyyy-MM-dd HH:mm:ss[.S]")?;
    let type_of = |text: &str| match numbers::whole_type(text) {
        Some(whole) => whole,
        None if parse_double(text).is_some() => Type::Double,
        None if timestamp.parse(text).is_some() => Type::Timestamp,
        None if date.parse(text).is_some() => Type::Date,
        None => Type::String,
    };
    let widen = |left: Type, right: Type| match (&left, &right) {
        (Type::Double, Type::Long | Type::Decimal(..))
        | (Type::Long | Type::Decimal(..), Type::Double) => Type::String,
        (Type::Date, Type::Timestamp) | (Type::Timestamp, Type::Date) => Type::Timestamp,
        _ => schema::widen(&left, &right),
    };
    Ok(values.map(type_of).reduce(widen).unwrap_or(Type::String))
}

pub fn partition_value(text: Option<&str>, field: &Field, settings: &Settings) -> Result<Value> {
    let Some(text) = text else { return Ok(Value::Null) };
    let Field { name, data_type } = field;
    let one: ArrayRef = Arc::new(StringViewArray::from_iter_values([text]));
    let one = cast_array(&one, &Type::String, data_type, CastMode::Try, settings)?;
    match Value::at(&one, data_type, 0) {
        Value::Null => {
            let message = format!("the folder's {name}, {}, is no {data_type}", quoted(text));
            Err(Error::bad_value(message).condition("INVALID_PARTITION_VALUE"))
        }
        value => Ok(value),
    }
}
