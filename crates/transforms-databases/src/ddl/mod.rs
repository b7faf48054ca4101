//! DDL

mod sql_file;
pub mod text;

use penstock_core::{Batch, Error, Output, Result, Stateful, Task, quoted};
use penstock_databases::Connection;
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Value, ValueType, strings};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::sql_file::SqlFileOutput;
use self::text::{add_column, create_table, drop_column, retype_column, type_for};
use crate::session::Session;
use crate::table::Named;
use crate::values::field_of;

/// Makes the statements that give a table one column for each row, and may run them.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ddl {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The table's schema.
    #[serde(rename = "schemaName")]
    #[schemars(extend("inject" = "schemaName"))]
    schema: String,
    /// The table.
    #[serde(rename = "tableName")]
    #[schemars(extend("inject" = "tableName"))]
    table: String,
    /// The field with a column's name.
    #[serde(rename = "fieldNameField")]
    #[schemars(extend("inject" = "fieldNameField"))]
    name_field: String,
    /// The one with its Hop type.
    #[serde(rename = "fieldTypeField")]
    #[schemars(extend("inject" = "fieldTypeField"))]
    type_field: String,
    /// The one with its length.
    #[serde(rename = "fieldLengthField")]
    #[schemars(extend("inject" = "fieldLengthField"))]
    length_field: String,
    /// The one with its precision.
    #[serde(rename = "fieldPrecisionField")]
    #[schemars(extend("inject" = "fieldPrecisionField"))]
    precision_field: String,
    /// Runs the statements. Columns that are not listed are dropped.
    #[serde(rename = "executingDdl")]
    #[schemars(extend("inject" = "executingDdl"))]
    executes: bool,
    /// Drops the table first.
    #[serde(rename = "droppingTable")]
    #[schemars(extend("inject" = "droppingTable"))]
    drops: bool,
    /// The one field of the output, with the statements.
    #[serde(rename = "ddlOutputField")]
    #[schemars(extend("inject" = "ddlOutputField"))]
    output_field: String,
}

impl Transform for Ddl {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let names = [&self.name_field, &self.type_field, &self.length_field, &self.precision_field];
        let text = |name: &str| {
            cx.main().column(&cx.resolve(name))?.as_type(cx.rules(), ValueType::String)
        };
        let columns = names
            .map(|name| (!name.is_empty()).then(|| text(name)).transpose())
            .into_iter()
            .collect::<Result<_>>()?;
        let name = Some(cx.resolve(&self.output_field)).filter(|name| !name.is_empty());
        let output = name.map(|name| {
            Field::new(name, ValueType::String).with_length(65535, -1).with_origin(cx.name())
        });
        let named =
            Named::new(|text| cx.resolve(text), &self.schema, &self.table).require_name()?;
        let defining = Defining {
            settings: self.clone(),
            session: Session::of(cx, &self.connection)?,
            named,
            columns,
            fields: Vec::new(),
        };
        let step = Step::new(output.into_iter().collect(), Task::stateful(defining));
        Ok(if self.executes { step.with_effects() } else { step })
    }
}

struct Defining {
    settings: Ddl,
    session: Session,
    named: Named,
    columns: Vec<Option<Column>>,
    fields: Vec<Field>,
}

impl Defining {
    fn statements(&self, connection: &mut Connection) -> Result<Vec<String>> {
        let profile = &*self.session.profile;
        let mut found = self.named.find(profile, connection)?;
        if let Some(old) = found.take_if(|_| self.settings.executes && self.settings.drops) {
            connection.script(&format!("DROP TABLE {}", old.quoted))?;
        }
        let Some(table) = found else {
            return Ok(vec![create_table(profile, &self.named, &self.fields)]);
        };
        let changes = self.fields.iter().filter_map(|field| match table.find_column(&field.name) {
            None => Some(add_column(profile, &table, field)),
            Some(column)
                if type_for(profile, &field_of(profile, column)) == type_for(profile, field) =>
            {
                None
            }
            Some(column) => retype_column(profile, &table, column, field),
        });
        let spare = table.columns.iter().filter(|own| {
            self.fields.iter().all(|field| table.find_column(&field.name) != Some(own))
        });
        Ok(changes
            .chain(spare.map(|column| drop_column(profile, &table, column)))
            .map(|own| own + ";\n")
            .collect())
    }
}

impl Stateful for Defining {
    const LAGS: bool = true;

    fn push(&mut self, batch: Batch, _: &mut Output<'_>) -> Result<()> {
        let arrays = self
            .columns
            .iter()
            .map(|own| own.as_ref().map(|own| own.values(&batch)).transpose())
            .collect::<Result<Vec<_>>>()?;
        for row in 0..batch.len() {
            let text = |at: usize| {
                arrays[at]
                    .as_ref()
                    .and_then(|own| strings(own).ok()?.iter().nth(row)?)
                    .unwrap_or_default()
                    .trim()
            };
            let kind = ValueType::parse(text(1))
                .filter(|kind| *kind != ValueType::None && !text(0).is_empty());
            let kind = kind.ok_or_else(|| {
                Error::bad_value(format!(
                    "the column {} needs a name and a Hop type",
                    quoted(text(0))
                ))
            })?;
            self.fields.push(
                Field::new(text(0), kind)
                    .with_length(text(2).parse().unwrap_or(-1), text(3).parse().unwrap_or(-1)),
            );
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        if self.fields.is_empty() {
            return Ok(());
        }
        let text = self.session.with(out.cx().run(), |connection| {
            let statements = self.statements(connection)?;
            statements
                .iter()
                .filter(|_| self.settings.executes)
                .try_for_each(|own| connection.script(own).map(drop))?;
            Ok(statements.concat())
        })?;
        if text.is_empty() || self.settings.output_field.is_empty() {
            return Ok(());
        }
        out.emit(Batch::new(vec![Value::String(text).repeat(ValueType::String, 1)?], 1))
    }
}
