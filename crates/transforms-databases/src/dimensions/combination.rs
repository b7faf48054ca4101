//! Combination lookup/update

use penstock_core::{Error, Result};
use penstock_databases::{Connection, Datum, Param};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{KeySource, now};
use crate::bound::{Bound, Sent};
use crate::keys::{Condition, Conditions, runs};
use crate::session::Session;
use crate::table::{Named, Table};
use crate::writer::{Commits, Write, Writing, Written};

/// Adds the technical key that a table has for a combination of values, which it inserts if need be.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CombinationLookup {
    /// The connection.
    #[schemars(extend("inject" = "CONNECTIONNAME"))]
    connection: String,
    /// The table's schema.
    #[schemars(extend("inject" = "SCHEMA_NAME"))]
    schema: String,
    /// The table.
    #[schemars(extend("inject" = "TABLE_NAME"))]
    table: String,
    /// After a failure, whole multiples of this many rows stay.
    #[schemars(extend("inject" = "COMMIT_SIZE"))]
    commit: String,
    /// Removes the fields of the combination from the row.
    #[schemars(extend("inject" = "REPLACE_FIELDS"))]
    replace: bool,
    /// Stores a hash of the values.
    #[schemars(extend("inject" = "USE_HASH"))]
    crc: bool,
    /// The column for that hash.
    #[schemars(extend("inject" = "HASH_FIELD"))]
    crcfield: String,
    /// A column for the time of the insert.
    #[schemars(extend("inject" = "LAST_UPDATE_FIELD"))]
    last_update_field: String,
    /// Has no effect, as keys are looked up by the batch.
    #[schemars(extend("inject" = "CACHE_SIZE"))]
    cache_size: i64,
    /// Has no effect either.
    #[serde(rename = "preloadCache")]
    #[schemars(extend("inject" = "PRELOAD_CACHE"))]
    preloads: bool,
    /// The combination.
    #[serde(rename = "fields/key")]
    keys: Vec<Key>,
    /// The key's column, and the new field.
    #[serde(rename = "fields/return/name")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_FIELD"))]
    technical_key: String,
    /// `tablemax`, `autoinc` or `sequence`.
    #[serde(rename = "fields/return/creation_method")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_CREATION"))]
    method: String,
    /// Without a method: the database generates the key.
    #[serde(rename = "fields/return/use_autoinc")]
    #[schemars(extend("inject" = "AUTO_INC"))]
    is_generated: bool,
    /// The sequence.
    #[serde(alias = "sequence")]
    #[serde(rename = "fields/sequence")]
    #[schemars(extend("inject" = "SEQUENCE_FROM"))]
    sequence: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Key {
    /// The input's field.
    #[schemars(extend("inject" = "KEY_FIELD"))]
    name: String,
    /// The table's column.
    #[schemars(extend("inject" = "KEY_LOOKUP"))]
    lookup: String,
}

impl Transform for CombinationLookup {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (session, mut sent) = (Session::of(cx, &self.connection)?, Sent::default());
        let named =
            Named::new(|text| cx.resolve(text), &self.schema, &self.table).require_name()?;
        let conditions = self
            .keys
            .iter()
            .map(|own| Condition::new(cx, &mut sent, &own.lookup, "= ~NULL", [&own.name, ""]));
        let conditions = Conditions(conditions.collect::<Result<_>>()?);
        let method =
            if self.method.is_empty() && self.is_generated { "autoinc" } else { &self.method };
        let combining = Combining {
            source: KeySource::new(cx, &session.profile, method, &named.schema, &self.sequence)?,
            session: session.clone(),
            named,
            table: None,
            conditions,
            technical_key: self.technical_key.clone(),
            hash: self.crc.then(|| self.crcfield.clone()),
            inserted_at: Some(self.last_update_field.clone()).filter(|name| !name.is_empty()),
        };
        let kept = (0..cx.input().len())
            .filter(|index| sent.0.iter().all(|own| own.index() != *index))
            .collect();
        let mut writing = Writing::new(
            cx,
            session,
            sent,
            Commits::of(cx, &self.commit, Commits::Every(1))?,
            combining,
        );
        writing.added.push(Field::new(&self.technical_key, ValueType::Integer).with_length(10, 0));
        writing.kept = self.replace.then_some(kept);
        Ok(writing.step(cx))
    }
}

struct Combining {
    session: Session,
    named: Named,
    table: Option<Table>,
    conditions: Conditions,
    technical_key: String,
    source: KeySource,
    hash: Option<String>,
    inserted_at: Option<String>,
}

impl Combining {
    fn values<'a>(
        &self,
        table: &Table,
        bound: &'a Bound,
        row: usize,
        fields: &[usize],
    ) -> Result<Vec<(String, Param<'a>)>> {
        let columns = table.quote_all(self.conditions.0.iter().map(|own| &own.column))?;
        let mut values = Vec::from_iter(columns.into_iter().zip(bound.params(row, fields)));
        if let Some(column) = &self.hash {
            let hashes = fields
                .iter()
                .map(|&field| bound.array(field))
                .map(|(field, array)| Value::at(array, field.kind, row));
            let hash = hashes.into_iter().try_fold(1i32, |hash, own| {
                own.map(|own| hash.wrapping_mul(31).wrapping_add(own.java_hash()))
            })?;
            values.push((table.quote(column)?, Param::integer(hash.into())));
        }
        if let Some(column) = &self.inserted_at {
            values.push((table.quote(column)?, now(&self.session.profile)));
        }
        Ok(values)
    }
}

impl Write for Combining {
    const CODE: &str = "CBL001";

    fn start(&mut self, connection: &mut Connection, has_rows: bool) -> Result<()> {
        self.table =
            has_rows.then(|| self.named.open(&self.session.profile, connection)).transpose()?;
        Ok(())
    }

    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written> {
        let table = self.table.as_ref().ok_or_else(Error::cancelled)?;
        let (key, mut source, mut written) =
            (table.quote(&self.technical_key)?, self.source.clone(), Written::default());
        let sql = connection.dialect.select_first(
            1,
            &format!("{key} FROM {} WHERE {}", table.quoted, self.conditions.sql(table)?),
        );
        let (sent, fields) = (
            self.conditions.fields(),
            Vec::from_iter(self.conditions.0.iter().map(|own| own.fields[0])),
        );
        // Most rows find their key at once. The others may find that of a row before them.
        let known = connection.query_each(&sql, bound.cells(rows, &sent), Some(1))?;
        let missing = Vec::from_iter(
            rows.iter().zip(&known).filter(|(_, found)| found.is_empty()).map(|(row, _)| *row),
        );
        let (is_new, mut missing) = (runs(bound, &missing, &fields)[0].len(), 0..);
        for (&row, mut found) in rows.iter().zip(known) {
            if found.is_empty() && missing.next() >= Some(is_new) {
                found = connection.fetch(&sql, &bound.params(row, &sent), Some(1))?.1;
            }
            if found.is_empty() {
                let values = self.values(table, bound, row, &fields)?;
                found.push(vec![Datum::Integer(source.insert(
                    connection,
                    &table.quoted,
                    &key,
                    values,
                )?)]);
                written.inserted += 1;
            }
            written.added.extend(found.pop());
        }
        self.source = source;
        Ok(written)
    }
}
