//! Dimension lookup/update: its settings.

use std::time::UNIX_EPOCH;

use penstock_core::{Error, Result, quoted};
use penstock_databases::{Datum, Param};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use penstock_masks::Civil;
use schemars::JsonSchema;
use serde::Deserialize;

use super::versions::{Attribute, Start, Treatment, Versions};
use super::{KeySource, time_param};
use crate::bound::Sent;
use crate::keys::{Condition, Conditions};
use crate::session::Session;
use crate::table::Named;
use crate::values::field_of;
use crate::writer::{Commits, Writing};

/// Adds the technical key of the dimension's version that was valid at a date. It may also keep the
/// dimension, with a new version for each change.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DimensionLookup {
    /// The connection.
    #[schemars(extend("inject" = "CONNECTION_NAME"))]
    connection: String,
    /// The table's schema.
    #[schemars(extend("inject" = "TARGET_SCHEMA"))]
    schema: String,
    /// The table.
    #[schemars(extend("inject" = "TARGET_TABLE"))]
    table: String,
    /// Keeps the dimension. Otherwise it adds the listed columns as fields.
    #[schemars(extend("inject" = "UPDATE_DIMENSION"))]
    update: bool,
    /// After a failure, whole multiples of this many rows stay.
    #[schemars(extend("inject" = "COMMIT_SIZE"))]
    commit: String,
    /// The natural key.
    #[serde(rename = "fields/key")]
    keys: Vec<Key>,
    /// The other columns.
    #[serde(rename = "fields/field")]
    fields: Vec<Column>,
    /// The field with the date. Without one, it is the run's start.
    #[serde(rename = "fields/date/name")]
    #[schemars(extend("inject" = "STREAM_DATE_FIELD"))]
    date_field: String,
    /// The column at which a version starts.
    #[serde(rename = "fields/date/from")]
    #[schemars(extend("inject" = "DATE_RANGE_START_FIELD"))]
    from: String,
    /// The column before which it ends.
    #[serde(rename = "fields/date/to")]
    #[schemars(extend("inject" = "DATE_RANGE_END_FIELD"))]
    to: String,
    /// The key's column.
    #[serde(rename = "fields/return/name")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_FIELD"))]
    technical_key: String,
    /// The new field's name, if it is another.
    #[serde(rename = "fields/return/rename")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_NEW_NAME"))]
    key_name: String,
    /// `tablemax`, `autoinc` or `sequence`.
    #[serde(rename = "fields/return/creation_method")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_CREATION"))]
    method: String,
    /// The column that numbers the versions.
    #[serde(rename = "fields/return/version")]
    #[schemars(extend("inject" = "VERSION_FIELD"))]
    version: String,
    /// The sequence.
    #[schemars(extend("inject" = "TECHNICAL_KEY_SEQUENCE"))]
    sequence: String,
    /// The year in which a first version starts; 1900 by default.
    #[schemars(extend("inject" = "MIN_YEAR"))]
    min_year: Option<i32>,
    /// The year with which a last version ends; 2199 by default.
    #[schemars(extend("inject" = "MAX_YEAR"))]
    max_year: Option<i32>,
    /// Versions start at another date.
    #[schemars(extend("inject" = "USE_ALTERNATIVE_START_DATE"))]
    use_start_date_alternative: bool,
    /// `sysdate`, `pipeline_start`, `null` or `column_value`.
    #[schemars(extend("inject" = "ALTERNATIVE_START_OPTION"))]
    start_date_alternative: String,
    /// The field for `column_value`.
    #[schemars(extend("inject" = "ALTERNATIVE_START_COLUMN"))]
    start_date_field_name: String,
    /// Does not add the row for what is unknown.
    unknown_row_check_disabled: bool,
    /// Has no effect, as keys are looked up by the batch.
    #[schemars(extend("inject" = "CACHE_SIZE"))]
    cache_size: i64,
    /// Has no effect either.
    #[schemars(extend("inject" = "PRELOAD_CACHE"))]
    preload_cache: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Key {
    /// The input's field.
    #[schemars(extend("inject" = "KEY_STREAM_FIELDNAME"))]
    name: String,
    /// The table's column.
    #[schemars(extend("inject" = "KEY_DATABASE_FIELDNAME"))]
    lookup: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Column {
    /// The input's field, or the new field's name.
    #[schemars(extend("inject" = "STREAM_FIELDNAME"))]
    name: String,
    /// The table's column.
    #[schemars(extend("inject" = "DATABASE_FIELDNAME"))]
    lookup: String,
    /// `Insert`, `Update`, `Punch through`, `DateInsertedOrUpdated`, `DateInserted`, `DateUpdated`
    /// or `LastVersion`.
    #[schemars(extend("inject" = "UPDATE_TYPE"))]
    update: String,
    /// Has no effect: a new field has its column's type.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "TYPE_OF_RETURN_FIELD"))]
    kind: String,
}

impl Transform for DimensionLookup {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (session, mut sent) = (Session::of(cx, &self.connection)?, Sent::default());
        let (profile, zone) = (session.profile.clone(), cx.rules().zone);
        let named =
            Named::new(|text| cx.resolve(text), &self.schema, &self.table).require_name()?;
        let keys = self
            .keys
            .iter()
            .map(|own| Condition::new(cx, &mut sent, &own.lookup, "=", [&own.name, ""]));
        let keys = Conditions(keys.collect::<Result<_>>()?);
        let mut add_date = |name: &str| {
            sent.0.push(cx.main().column(name)?.as_type(cx.rules(), ValueType::Timestamp)?);
            Ok::<_, Error>(sent.0.len() - 1)
        };
        let started =
            cx.execution().started.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis()
                as i64;
        let started = time_param(&profile, started);
        let start = match self.start_date_alternative.to_lowercase().as_str() {
            _ if !self.use_start_date_alternative => Start::Usual,
            "sysdate" => Start::Now,
            "pipeline_start" => Start::Fixed(started.clone()),
            "null" => Start::Fixed(Param { value: Datum::Null, ..started.clone() }),
            "column_value" => Start::Field(add_date(&self.start_date_field_name)?),
            _ => Start::Usual,
        };
        let date = (!self.date_field.is_empty()).then(|| add_date(&self.date_field)).transpose()?;
        let key_name = if self.key_name.is_empty() { &self.technical_key } else { &self.key_name };
        let mut added = vec![Field::new(key_name, ValueType::Integer).with_length(9, 0)];
        if !self.update && !self.fields.is_empty() {
            let table = session.ask(cx, |connection| named.open(&profile, connection))?;
            for own in &self.fields {
                let field = field_of(&profile, table.column(&own.lookup)?);
                added.push(if own.name.is_empty() { field } else { field.with_name(&own.name) });
            }
        }
        let year_start = |year: i32| Civil::date(year, 1, 1).to_millis(zone);
        let versions = Versions {
            attributes: self
                .fields
                .iter()
                .map(|own| self.attribute(cx, own, &mut sent))
                .collect::<Result<_>>()?,
            source: KeySource::new(
                cx,
                &profile,
                if self.update { &self.method } else { "autoinc" },
                &named.schema,
                &self.sequence,
            )?,
            earliest: time_param(&profile, year_start(self.min_year.unwrap_or(1900))),
            latest: time_param(
                &profile,
                year_start(self.max_year.unwrap_or(2199).saturating_add(1)) - 1,
            ),
            columns: [&self.technical_key, &self.version, &self.from, &self.to].map(String::clone),
            unknown_key: i64::from(
                profile.dialect() == penstock_databases::Dialect::MySql && self.method == "autoinc",
            ),
            adds_unknown_row: self.update
                && !self.unknown_row_check_disabled
                && cx.lane().copy == 0,
            updates: self.update,
            table: None,
            profile,
            named,
            keys,
            date,
            started,
            start,
        };
        let mut writing = Writing::new(
            cx,
            session,
            sent,
            Commits::of(cx, &self.commit, Commits::Every(1))?,
            versions,
        );
        writing.added = added;
        writing.only_reads = !self.update;
        Ok(writing.step(cx))
    }
}

impl DimensionLookup {
    fn attribute(&self, cx: &PlanContext, own: &Column, sent: &mut Sent) -> Result<Attribute> {
        let mut field = || sent.add(&cx.main(), &own.name);
        let treatment = match own.update.to_lowercase().as_str() {
            _ if !self.update => Treatment::Returned,
            "insert" | "" => Treatment::Versioned(field()?),
            "update" => Treatment::Overwritten(field()?),
            "punch through" => Treatment::Punched(field()?),
            "dateinsertedorupdated" => Treatment::Stamped { on_insert: true, on_update: true },
            "dateinserted" => Treatment::Stamped { on_insert: true, on_update: false },
            "dateupdated" => Treatment::Stamped { on_insert: false, on_update: true },
            "lastversion" => Treatment::LastVersion,
            other => {
                return Err(Error::invalid(format!(
                    "there is no kind of update {}",
                    quoted(other)
                )));
            }
        };
        Ok(Attribute { column: own.lookup.clone(), treatment })
    }
}
