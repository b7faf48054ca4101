//! Database lookup

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Scalar};
use arrow::compute::kernels::zip::zip;
use parking_lot::Mutex;
use penstock_core::{Batch, Error, Failure, Failures, Kernel, Output, Result, Task, blocking};
use penstock_databases::{Connection, Datum, Row};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, Trim, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::whole_table::WholeTable;
use super::{Answer, Asking, failure};
use crate::bound::{Bound, Sent};
use crate::keys::{Condition, Conditions};
use crate::session::Session;
use crate::table::Named;
use crate::values::{arrays, field_of};

/// Adds columns of the first row that a table has for each row's key.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DatabaseLookup {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The table's schema.
    #[serde(rename = "lookup/schema")]
    #[schemars(extend("inject" = "schema"))]
    schema: String,
    /// The table.
    #[serde(rename = "lookup/table")]
    #[schemars(extend("inject" = "table"))]
    table: String,
    /// SQL for `ORDER BY`, which picks among several rows.
    #[serde(rename = "lookup/orderby")]
    #[schemars(extend("inject" = "orderby"))]
    order: String,
    /// Several rows are an error.
    #[serde(rename = "lookup/fail_on_multiple")]
    #[schemars(extend("inject" = "fail_on_multiple"))]
    fails_on_several: bool,
    /// Drops a row that finds none.
    #[serde(rename = "lookup/eat_row_on_failure")]
    #[schemars(extend("inject" = "eat_row_on_failure"))]
    drops_unmatched: bool,
    /// Equal keys are asked for once.
    #[schemars(extend("inject" = "cache"))]
    cache: bool,
    /// Has no effect: up to 200,000 answers are kept.
    #[schemars(extend("inject" = "cache_size"))]
    cache_size: i64,
    /// Reads the whole table, and compares as Hop does. Of equal keys the last counts.
    #[schemars(extend("inject" = "cache_load_all"))]
    cache_load_all: bool,
    /// The conditions that find a row.
    #[serde(rename = "lookup/key")]
    keys: Vec<Key>,
    /// The new fields.
    #[serde(rename = "lookup/value")]
    values: Vec<Returned>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Key {
    /// The table's column.
    #[schemars(extend("inject" = "key_table_field"))]
    field: String,
    /// As for Insert / update.
    #[schemars(extend("inject" = "key_condition"))]
    condition: String,
    /// The input's field.
    #[schemars(extend("inject" = "key_input_field1"))]
    name: String,
    /// The upper end for `BETWEEN`.
    #[schemars(extend("inject" = "key_input_field2"))]
    name2: String,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Returned {
    /// The table's column.
    #[schemars(extend("inject" = "return_table_field"))]
    name: String,
    /// The field's name, if it is another.
    #[schemars(extend("inject" = "return_rename"))]
    rename: String,
    /// Its value if no row is found.
    #[schemars(extend("inject" = "return_default_value"))]
    default: String,
    /// Its type, if not the column's.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "return_default_type"))]
    kind: ValueType,
    /// How a text is trimmed.
    #[schemars(extend("inject" = "return_trim_type"))]
    trim_type: Trim,
}

impl Transform for DatabaseLookup {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (session, mut sent) = (Session::of(cx, &self.connection)?, Sent::default());
        let named =
            Named::new(|text| cx.resolve(text), &self.schema, &self.table).require_name()?;
        let conditions = self.keys.iter().map(|own| {
            Condition::new(cx, &mut sent, &own.field, &own.condition, [&own.name, &own.name2])
        });
        let conditions = Conditions(conditions.collect::<Result<_>>()?);
        let (mut output, mut returned) = (cx.input().clone(), Vec::new());
        for own in &self.values {
            let stored = || {
                session.ask(cx, |connection| {
                    Ok(field_of(
                        &session.profile,
                        named.open(&session.profile, connection)?.column(&own.name)?,
                    )
                    .kind)
                })
            };
            let kind = if own.kind == ValueType::None { stored()? } else { own.kind };
            let field =
                Field::new(if own.rename.is_empty() { &own.name } else { &own.rename }, kind)
                    .with_origin(cx.name());
            let text = Some(cx.resolve(&own.default))
                .filter(|text| !text.is_empty())
                .map_or(Value::Null, Value::String);
            let default =
                Converter::new(cx.rules(), &Field::new("default", ValueType::String), &field)?
                    .convert_value(&text)?;
            returned.push((field.clone(), default.repeat(kind, 1)?));
            output.push(field);
        }
        let settings = Self { order: cx.resolve(&self.order), ..self.clone() };
        let (place, has_error_hop) = (session.place(), cx.has_error_hop());
        let lookup = Lookup {
            settings,
            session,
            named,
            sent,
            conditions,
            returned,
            has_error_hop,
            open: Mutex::default(),
        };
        Ok(Step::new(output, Task::kernel(lookup)).placed(place))
    }
}

struct Lookup {
    settings: DatabaseLookup,
    session: Session,
    named: Named,
    sent: Sent,
    conditions: Conditions,
    /// Each with its default.
    returned: Vec<(Field, ArrayRef)>,
    has_error_hop: bool,
    open: Mutex<Option<Open>>,
}

/// What is known once the table has been described.
struct Open {
    /// For each field that is sent, its column, and the way there.
    keys: Vec<(Field, Converter)>,
    stored: Arc<[Field]>,
    source: Source,
}

enum Source {
    Database(Asking),
    Memory(WholeTable),
}

impl Lookup {
    fn open(&self, connection: &mut Connection, out: &Output<'_>) -> Result<Open> {
        let (profile, settings) = (&*self.session.profile, &self.settings);
        let table = self.named.open(profile, connection)?;
        let mut keys = Vec::new();
        for (key, field) in self
            .conditions
            .0
            .iter()
            .flat_map(|key| key.fields.iter().map(move |field| (key, *field)))
        {
            let (own, column) =
                (self.sent.0[field].field(), field_of(profile, table.column(&key.column)?));
            // Only the type changes: a key is not rounded to the column's scale.
            let column = if own.kind == column.kind || key.operator.ends_with("LIKE") {
                own.clone()
            } else {
                column.with_length(-1, -1)
            };
            keys.push((column.clone(), Converter::new(&profile.rules, own, &column)?));
        }
        let stored = settings
            .values
            .iter()
            .map(|own| Ok(field_of(profile, table.column(&own.name)?)))
            .collect::<Result<_>>()?;
        let mut shown = table.quote_all(settings.values.iter().map(|own| &own.name))?;
        shown.extend(shown.is_empty().then(|| "1".to_owned()));
        let order = if settings.order.trim().is_empty() {
            String::new()
        } else {
            format!(" ORDER BY {}", settings.order)
        };
        let source = if settings.cache
            && settings.cache_load_all
            && WholeTable::can_test(&self.conditions)
        {
            let columns =
                [shown, table.quote_all(self.conditions.0.iter().map(|own| &own.column))?]
                    .concat()
                    .join(", ");
            let sql = format!("SELECT {columns} FROM {}{order}", table.quoted);
            Source::Memory(WholeTable::load(
                connection,
                &sql,
                &self.conditions,
                profile.rules.zone,
                out.cx(),
            )?)
        } else {
            let count = if settings.fails_on_several { 2 } else { 1 };
            let rest = format!(
                "{} FROM {} WHERE {}{order}",
                shown.join(", "),
                table.quoted,
                self.conditions.sql(&table)?
            );
            Source::Database(Asking::new(
                connection.dialect.select_first(count, &rest),
                Some(count),
                settings.cache,
            ))
        };
        Ok(Open { keys, stored, source })
    }

    fn answers(
        &self,
        batch: &Batch,
        failures: &mut Failures,
        out: &Output<'_>,
    ) -> Result<(Arc<[Field]>, Vec<Answer>)> {
        let mut open = blocking(|| self.open.lock());
        self.session.with(out.cx().run(), |connection| {
            let Open { keys, stored, source } = match &mut *open {
                Some(open) => open,
                none => none.insert(self.open(connection, out)?),
            };
            let mut bound = Bound::new(&self.session.profile);
            for (column, (field, converter)) in self.sent.0.iter().zip(&*keys) {
                bound.push(
                    &self.session.profile,
                    field,
                    converter.convert(&column.try_values(batch, failures)?, failures)?,
                );
            }
            let answers = match source {
                Source::Database(asking) => asking.answers(connection, &bound, batch.len())?,
                Source::Memory(table) => (0..batch.len())
                    .map(|row| Ok(Vec::from_iter(table.find(&bound, row).cloned())))
                    .collect(),
            };
            Ok((stored.clone(), answers))
        })
    }

    fn trimmed(&self, mut row: Row) -> Row {
        for (datum, own) in row.iter_mut().zip(&self.settings.values) {
            if let (Datum::Text(text), false) = (&*datum, own.trim_type == Trim::None) {
                *datum = Datum::Text(own.trim_type.apply(text).to_owned().into());
            }
        }
        row
    }
}

impl Kernel for Lookup {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        const FAULT: &str = "DBLOOKUPD001";
        let (mut failures, mut rows, rules) =
            (Failures::new(), Vec::new(), &self.session.profile.rules);
        let (stored, answers) = self.answers(&batch, &mut failures, out)?;
        for (row, answer) in answers.into_iter().enumerate() {
            let several = || Error::bad_value("the table has several rows for the key");
            let first = answer
                .and_then(|mut all| if all.len() > 1 { Err(several()) } else { Ok(all.pop()) });
            let first = first
                .map_err(|error| failures.push(failure(&self.session, row, error, FAULT)))
                .unwrap_or_default();
            if first.is_none() && self.has_error_hop && !self.settings.drops_unmatched {
                failures.push(Failure::new(row, "No lookup found").code("DBL001"));
            }
            rows.push(first.map(|row| self.trimmed(row)));
        }
        let is_found = BooleanArray::from_iter(rows.iter().map(|row| Some(row.is_some())));
        out.cx().counters().input.add(is_found.true_count());
        let found =
            arrays(&stored, rows.into_iter().map(Option::unwrap_or_default).collect(), rules.zone)?;
        let mut columns = Vec::new();
        for ((values, from), (to, default)) in found.iter().zip(&*stored).zip(&self.returned) {
            let converted = Converter::new(rules, from, to)?.convert(values, &mut failures)?;
            columns.push(zip(&is_found, &converted, &Scalar::new(default))?);
        }
        failures.default_code(FAULT);
        let mut kept = failures.survivors(batch.len());
        if self.settings.drops_unmatched {
            kept = arrow::compute::and(&kept, &is_found)?;
        }
        out.reject(&batch, failures)?;
        out.emit(batch.append(columns).filter(&kept)?)
    }
}
