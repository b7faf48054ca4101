//! A file's statistics for the log, from those of its row groups.

use parquet::file::metadata::ParquetMetaData;
use parquet::file::statistics::Statistics;
use penstock_spark_values::Type;
use serde_json::{Map, Value, json};

use crate::TableColumn;
use crate::partition::time_text;

/// As many as Delta describes by default.
const MOST_COLUMNS: usize = 32;
/// A JSON number with more may be rounded by its reader.
const MOST_DIGITS: u8 = 15;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Bound<'a> {
    Integer(i64),
    Text(&'a str),
}

/// `columns` has, for each of Parquet's columns, the table's column that it is part of.
pub fn summarise<'a>(
    footer: &ParquetMetaData,
    columns: impl Iterator<Item = &'a TableColumn>,
) -> String {
    let (mut least, mut greatest, mut nulls) = (Map::new(), Map::new(), Map::new());
    let flat = columns.enumerate().filter(|(_, column)| !column.data_type.is_nested());
    for (leaf, TableColumn { name, data_type, .. }) in flat.take(MOST_COLUMNS) {
        let groups = footer.row_groups().iter().map(|group| {
            let statistics = group.column(leaf).statistics()?;
            let nulls = statistics.null_count_opt()?;
            Some((statistics, nulls, nulls < group.num_rows().unsigned_abs()))
        });
        let Some(groups) = groups.collect::<Option<Vec<_>>>() else { continue };
        nulls.insert(name.clone(), groups.iter().map(|group| group.1).sum::<u64>().into());
        let with_values = groups.iter().filter(|group| group.2).map(|group| bounds(group.0));
        let Some((lows, highs)) = with_values.collect::<Option<(Vec<_>, Vec<_>)>>() else {
            continue;
        };
        let low = lows.iter().min().and_then(|bound| to_json(bound, data_type, 0));
        let high = highs.iter().max().and_then(|bound| to_json(bound, data_type, 999));
        if let Some((low, high)) = low.zip(high) {
            least.insert(name.clone(), low);
            greatest.insert(name.clone(), high);
        }
    }
    let rows = footer.file_metadata().num_rows();
    json!({ "numRecords": rows, "minValues": least, "maxValues": greatest, "nullCount": nulls })
        .to_string()
}

/// Floats have none: Parquet's leave out NaN, which for Spark is the greatest value.
fn bounds(statistics: &Statistics) -> Option<(Bound<'_>, Bound<'_>)> {
    let (low, high) = match statistics {
        Statistics::Int32(own) => ((*own.min_opt()?).into(), (*own.max_opt()?).into()),
        Statistics::Int64(own) => (*own.min_opt()?, *own.max_opt()?),
        Statistics::ByteArray(own) => {
            let (low, high) = (own.min_opt()?.as_utf8().ok()?, own.max_opt()?.as_utf8().ok()?);
            return Some((Bound::Text(low), Bound::Text(high)));
        }
        _ => return None,
    };
    Some((Bound::Integer(low), Bound::Integer(high)))
}

/// A timestamp is cut to milliseconds after `rounding` has been added.
fn to_json(bound: &Bound<'_>, data_type: &Type, rounding: i64) -> Option<Value> {
    match (bound, data_type) {
        (Bound::Text(text), Type::String) => Some((*text).into()),
        (&Bound::Integer(days), Type::Date) => time_text(days, data_type).map(Value::from),
        (&Bound::Integer(micros), Type::Timestamp | Type::TimestampNtz) => {
            let micros = micros.checked_add(rounding)?.div_euclid(1000).checked_mul(1000)?;
            time_text(micros, data_type).map(|text| text.replace(' ', "T").into())
        }
        (&Bound::Integer(unscaled), &Type::Decimal(..=MOST_DIGITS, scale)) => {
            Some((unscaled as f64 / 10f64.powi(scale.into())).into())
        }
        (&Bound::Integer(value), _) => data_type.is_integral().then(|| value.into()),
        (Bound::Text(_), _) => None,
    }
}
