//! Get table names

use penstock_core::{Error, Result};
use penstock_databases::{Connection, Datum, Dialect, Listed, Row};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, Argument, Questions, every_column};
use crate::ddl::text::{create_table, shown, shown_table};
use crate::profile::Profile;
use crate::session::Session;
use crate::table::Named;
use crate::values::field_of;

/// Lists a database's catalogs, schemas, tables, views, procedures and synonyms.
///
/// # Differences from Hop
///
/// - Each kind is sorted by schema and name.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetTableNames {
    /// The connection.
    #[schemars(extend("inject" = "CONNECTIONNAME"))]
    connection: String,
    /// Lists only this schema.
    #[schemars(extend("inject" = "SCHEMANAME"))]
    schemaname: String,
    /// Each row names a schema.
    #[serde(rename = "dynamicSchema")]
    #[schemars(extend("inject" = "DYNAMICSCHEMA"))]
    is_schema_in_field: bool,
    /// The field that does.
    #[serde(rename = "schemaNameField")]
    #[schemars(extend("inject" = "SCHEMANAMEFIELD"))]
    schema_field: String,
    /// Puts the schema before each name.
    #[serde(rename = "addSchemaInOutput")]
    #[schemars(extend("inject" = "ADDSCHEMAINOUTPUT"))]
    adds_schema: bool,
    /// Lists catalogs.
    #[serde(rename = "includeCatalog")]
    #[schemars(extend("inject" = "INCLUDECATALOG"))]
    catalogs: bool,
    /// Lists schemas.
    #[serde(rename = "includeSchema")]
    #[schemars(extend("inject" = "INCLUDESCHEMA"))]
    schemas: bool,
    /// Lists tables.
    #[serde(rename = "includeTable")]
    #[schemars(extend("inject" = "INCLUDETABLE"))]
    tables: bool,
    /// Lists views.
    #[serde(rename = "includeView")]
    #[schemars(extend("inject" = "INCLUDEVIEW"))]
    views: bool,
    /// Lists procedures.
    #[serde(rename = "includeProcedure")]
    #[schemars(extend("inject" = "INCLUDEPROCEDURE"))]
    procedures: bool,
    /// Lists synonyms.
    #[serde(rename = "includeSynonym")]
    #[schemars(extend("inject" = "INCLUDESYNONYM"))]
    synonyms: bool,
    /// The new field for the name.
    #[schemars(extend("inject" = "TABLENAMEFIELDNAME"))]
    tablenamefieldname: String,
    /// One for the kind.
    #[schemars(extend("inject" = "OBJECTTYPEFIELDNAME"))]
    objecttypefieldname: String,
    /// One that says whether it is the system's.
    #[schemars(extend("inject" = "ISSYSTEMOBJECTFIELDNAME"))]
    issystemobjectfieldname: String,
    /// One for a table's `CREATE` statement.
    #[schemars(extend("inject" = "SQLCREATIONFIELDNAME"))]
    sqlcreationfieldname: String,
}

impl Transform for GetTableNames {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.tablenamefieldname.is_empty()
            || !(self.catalogs || self.schemas || self.kinds().next().is_some())
        {
            return Err(Error::invalid("it needs a field for the name, and something to list"));
        }
        let names = [
            &self.tablenamefieldname,
            &self.objecttypefieldname,
            &self.issystemobjectfieldname,
            &self.sqlcreationfieldname,
        ];
        let field = |(at, name): (usize, &String)| match at {
            2 => Field::new(cx.resolve(name), ValueType::Boolean),
            _ => Field::new(cx.resolve(name), ValueType::String).with_length(500, -1),
        };
        let (is_named, own) = (names.map(|name| !name.is_empty()), self.clone());
        let answer: Answer = Box::new(move |profile, connection, arguments| {
            let rows = own.list(profile, connection, arguments[0].as_deref())?.into_iter();
            Ok(rows
                .map(|row| {
                    row.into_iter()
                        .zip(is_named)
                        .filter_map(|(own, is_named)| is_named.then_some(own))
                        .collect()
                })
                .collect())
        });
        let schema = if self.is_schema_in_field {
            Argument::field(cx, &self.schema_field)?
        } else {
            Argument::fixed(cx, &self.schemaname)
        };
        let added =
            names.into_iter().enumerate().filter(|(_, name)| !name.is_empty()).map(field).collect();
        let kept = every_column(cx).filter(|_| self.is_schema_in_field);
        Ok(Questions {
            session: Session::of(cx, &self.connection)?,
            arguments: vec![schema],
            kept,
            added,
            answer,
        }
        .step(cx))
    }
}

impl GetTableNames {
    fn kinds(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            ("TABLE", self.tables),
            ("VIEW", self.views),
            ("PROCEDURE", self.procedures),
            ("SYNONYM", self.synonyms),
        ];
        all.into_iter().filter_map(|(kind, is_wanted)| is_wanted.then_some(kind))
    }

    fn list(
        &self,
        profile: &Profile,
        connection: &mut Connection,
        schema: Option<&str>,
    ) -> Result<Vec<Row>> {
        let row = |name: String, kind: &'static str, sql: Option<String>| {
            vec![
                Datum::Text(name.into()),
                Datum::Text(kind.into()),
                Datum::Boolean(false),
                sql.map_or(Datum::Null, |own| Datum::Text(own.into())),
            ]
        };
        let catalogs = if self.catalogs { connection.catalogs()? } else { Vec::new() };
        let schemas = if self.schemas {
            schema.map_or_else(|| connection.schemas(), |own| Ok(vec![own.to_owned()]))?
        } else {
            Vec::new()
        };
        let mut rows = Vec::from_iter(catalogs.into_iter().map(|name| row(name, "CATALOG", None)));
        rows.extend(schemas.into_iter().map(|name| row(name, "SCHEMA", None)));
        let wanted =
            schema.or((profile.dialect() == Dialect::MySql).then_some(&profile.address.database));
        let objects = connection.objects()?;
        for kind in self.kinds() {
            for Listed { catalog, schema, name, .. } in
                objects.iter().filter(|own| own.kind == kind)
            {
                let home = schema.as_ref().or(catalog.as_ref());
                if wanted.zip(home).is_some_and(|(wanted, home)| wanted != home) {
                    continue;
                }
                let named = Named {
                    schema: home.map(|own| format!("\"{own}\"")).unwrap_or_default(),
                    table: format!("\"{name}\""),
                };
                let sql = (kind == "TABLE" && !self.sqlcreationfieldname.is_empty())
                    .then(|| creation(profile, connection, &named));
                let name = if self.adds_schema {
                    shown_table(profile, &named)
                } else {
                    shown(profile, &named.table)
                };
                rows.push(row(name, kind, sql.transpose()?));
            }
        }
        Ok(rows)
    }
}

fn creation(profile: &Profile, connection: &mut Connection, named: &Named) -> Result<String> {
    let (table, exact) = (named.open(profile, connection)?, |name: &str| format!("\"{name}\""));
    let fields = Vec::from_iter(
        table.columns.iter().map(|own| field_of(profile, own).with_name(exact(&own.name))),
    );
    let key = Vec::from_iter(
        connection.primary_key(&table.name)?.iter().map(|own| shown(profile, &exact(own))),
    );
    let sql = create_table(profile, named, &fields);
    Ok(if key.is_empty() {
        sql
    } else {
        format!("{}, PRIMARY KEY ({})\n)\n;", sql.trim_end_matches(")\n;"), key.join(", "))
    })
}
