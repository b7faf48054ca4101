//! Hop's values as those of a statement.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use penstock_core::{Batch, Result};
use penstock_databases::{Cells, Datum, Kind, Param, Rows};
use penstock_hop_pipeline::{Column, Stream};
use penstock_hop_values::{Decimal, Field, Rounding, ValueType, Zone, decimal_at};

use crate::profile::Profile;
use crate::values::moment;

/// The fields that a transform sends. Its statements name them by their index here.
#[derive(Clone, Default)]
pub struct Sent(pub Vec<Column>);

impl Sent {
    pub fn add(&mut self, stream: &Stream, name: &str) -> Result<usize> {
        self.0.push(stream.column(name)?);
        Ok(self.0.len() - 1)
    }

    pub fn kinds(&self, profile: &Profile) -> Vec<Kind> {
        self.0.iter().map(|column| kind_of(profile, column.field())).collect()
    }

    pub fn bind(&self, profile: &Profile, batch: &Batch) -> Result<Bound> {
        let mut bound = Bound::new(profile);
        for column in &self.0 {
            bound.push(profile, column.field(), column.values(batch)?);
        }
        Ok(bound)
    }
}

fn kind_of(profile: &Profile, field: &Field) -> Kind {
    match field.kind {
        ValueType::Number | ValueType::Boolean if profile.spells_numbers => Kind::Text,
        ValueType::Integer => Kind::Integer,
        ValueType::Number => Kind::Float,
        ValueType::BigNumber => Kind::Decimal,
        ValueType::Boolean if profile.has_booleans => Kind::Boolean,
        // Hop marks a date without a time so.
        ValueType::Date if field.precision == 1 => Kind::Date,
        ValueType::Date | ValueType::Timestamp => Kind::Timestamp,
        ValueType::Binary => Kind::Binary,
        ValueType::Json => Kind::Json,
        ValueType::Uuid => Kind::Uuid,
        ValueType::Inet => Kind::Inet,
        _ => Kind::Text,
    }
}

/// The columns of one batch.
pub struct Bound {
    columns: Vec<(Field, Kind, ArrayRef)>,
    pub zone: Zone,
    empty_is_null: bool,
}

impl Bound {
    pub fn new(profile: &Profile) -> Self {
        Self {
            columns: Vec::new(),
            zone: profile.rules.zone,
            empty_is_null: !profile.rules.empty_differs_from_null,
        }
    }

    pub fn push(&mut self, profile: &Profile, field: &Field, values: ArrayRef) {
        self.columns.push((field.clone(), kind_of(profile, field), values));
    }

    pub fn array(&self, column: usize) -> (&Field, &ArrayRef) {
        (&self.columns[column].0, &self.columns[column].2)
    }

    pub fn cells<'a>(&'a self, rows: &'a [usize], columns: &'a [usize]) -> Cells<'a> {
        Cells { of: self, rows, columns }
    }

    pub fn params(&self, row: usize, columns: &[usize]) -> Vec<Param<'_>> {
        columns
            .iter()
            .map(|&column| Param { kind: self.kind(column), value: self.datum(row, column) })
            .collect()
    }

    pub fn all_columns(&self) -> Vec<usize> {
        (0..self.columns.len()).collect()
    }
}

fn rounded(number: f64, digits: i32) -> f64 {
    let exact = (digits >= 0)
        .then(|| Decimal::from_f64(number).ok()?.set_scale(digits, Rounding::HalfEven).ok());
    exact.flatten().map_or(number, |own| own.to_f64())
}

impl Rows for Bound {
    fn kind(&self, column: usize) -> Kind {
        self.columns[column].1
    }

    fn datum(&self, row: usize, column: usize) -> Datum<'_> {
        let (field, kind, array) = &self.columns[column];
        if array.is_null(row) {
            return Datum::Null;
        }
        let found = match field.kind {
            ValueType::Integer => {
                array.as_primitive_opt::<Int64Type>().map(|own| Datum::Integer(own.value(row)))
            }
            ValueType::Number => array
                .as_primitive_opt::<Float64Type>()
                .map(|own| Datum::Float(rounded(own.value(row), field.precision))),
            ValueType::BigNumber => {
                (array.as_binary_view_opt().and_then(|own| decimal_at(own, row)))
                    .map(|own| Datum::Decimal(own.to_plain_string().into()))
            }
            ValueType::Boolean => array.as_boolean_opt().map(|own| match (kind, own.value(row)) {
                (Kind::Boolean, own) => Datum::Boolean(own),
                (_, own) => Datum::Text(if own { "Y" } else { "N" }.into()),
            }),
            ValueType::Date => (array.as_primitive_opt::<TimestampMillisecondType>())
                .map(|own| moment(i128::from(own.value(row)) * 1_000_000, self.zone)),
            ValueType::Timestamp => array
                .as_primitive_opt::<Decimal128Type>()
                .map(|own| moment(own.value(row), self.zone)),
            ValueType::Binary => {
                array.as_binary_view_opt().map(|own| Datum::Bytes(own.value(row).into()))
            }
            _ => (array.as_string_view_opt().map(|own| own.value(row)))
                .filter(|text| !(text.is_empty() && self.empty_is_null))
                .map(|text| Datum::Text(field.trim.apply(text).into())),
        };
        match found {
            Some(Datum::Moment(time, offset)) if *kind == Kind::Date => {
                Datum::Moment(time.date().into(), offset)
            }
            Some(number @ Datum::Float(_)) if *kind == Kind::Text => {
                Datum::Text(number.to_text().into())
            }
            found => found.unwrap_or(Datum::Null),
        }
    }
}
