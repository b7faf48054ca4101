//! What a database has.

use penstock_core::Result;

use crate::{Column, Connection, Datum, Dialect};

/// Both parts as the server has them.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

impl TableName {
    pub fn quoted(&self, dialect: Dialect) -> String {
        Vec::from_iter(self.schema.iter().chain([&self.name]).map(|part| dialect.quote(part)))
            .join(".")
    }
}

pub struct Listed {
    pub catalog: Option<String>,
    pub schema: Option<String>,
    pub name: String,
    /// As JDBC says: `TABLE`, `VIEW`, `SYSTEM TABLE`, `SYSTEM VIEW`, `SYNONYM` or `PROCEDURE`.
    pub kind: String,
}

impl Connection {
    pub fn columns_of(&mut self, quoted_table: &str) -> Result<Vec<Column>> {
        self.describe(&format!("SELECT * FROM {quoted_table} WHERE 1 = 0"), &[])
    }

    /// Tables, views, synonyms and procedures, by schema and name. MySQL's databases are catalogs.
    pub fn objects(&mut self) -> Result<Vec<Listed>> {
        let sql = match self.dialect {
            Dialect::Postgres => {
                "SELECT current_database(), nspname, relname,
                   CASE WHEN nspname ~ '^pg_|^information_schema$' THEN 'SYSTEM ' ELSE '' END
                   || CASE WHEN relkind IN ('v', 'm') THEN 'VIEW' ELSE 'TABLE' END
                 FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'f', 'v', 'm')
                 UNION SELECT current_database(), nspname, proname, 'PROCEDURE'
                 FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace WHERE prokind = 'p' ORDER BY 2, 3"
            }
            Dialect::MySql => {
                "SELECT table_schema, NULL, table_name, REPLACE(table_type, 'BASE ', '') FROM information_schema.tables
                 UNION SELECT routine_schema, NULL, routine_name, 'PROCEDURE' FROM information_schema.routines ORDER BY 1, 3"
            }
            Dialect::Sqlite => {
                "SELECT NULL, NULL, name, iif(name LIKE 'sqlite!_%' ESCAPE '!', 'SYSTEM TABLE', upper(type))
                 FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY 3"
            }
            Dialect::SqlServer => {
                "SELECT DB_NAME(), SCHEMA_NAME(schema_id), name,
                   CASE type WHEN 'U' THEN 'TABLE' WHEN 'V' THEN 'VIEW' WHEN 'SN' THEN 'SYNONYM' ELSE 'PROCEDURE' END
                 FROM sys.objects WHERE type IN ('U', 'V', 'SN', 'P') ORDER BY 2, 3"
            }
        };
        let listed = |row: Vec<Datum>| {
            let text =
                |at: usize| row.get(at).filter(|own| **own != Datum::Null).map(Datum::to_text);
            Some(Listed { catalog: text(0), schema: text(1), name: text(2)?, kind: text(3)? })
        };
        Ok(self.fetch(sql, &[], None)?.1.into_iter().filter_map(listed).collect())
    }

    pub fn catalogs(&mut self) -> Result<Vec<String>> {
        self.names(match self.dialect {
            Dialect::Postgres => "SELECT datname FROM pg_database WHERE datallowconn AND NOT datistemplate ORDER BY 1",
            Dialect::MySql => "SELECT schema_name FROM information_schema.schemata ORDER BY 1",
            Dialect::SqlServer => "SELECT name FROM sys.databases ORDER BY 1",
            Dialect::Sqlite => return Ok(Vec::new()),
        })
    }

    pub fn schemas(&mut self) -> Result<Vec<String>> {
        self.names(match self.dialect {
            Dialect::Postgres => {
                "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_(toast|temp)' ORDER BY 1"
            }
            Dialect::SqlServer => "SELECT name FROM sys.schemas ORDER BY 1",
            Dialect::MySql | Dialect::Sqlite => return Ok(Vec::new()),
        })
    }

    /// In the key's order.
    pub fn primary_key(&mut self, table: &TableName) -> Result<Vec<String>> {
        let (name, schema) =
            (self.dialect.literal(&table.name), table.schema.as_deref().unwrap_or_default());
        let schema = self.dialect.literal(schema);
        self.names(&match self.dialect {
            Dialect::Sqlite => format!("SELECT name FROM pragma_table_info({name}) WHERE pk > 0 ORDER BY pk"),
            _ => format!(
                "SELECT k.column_name FROM information_schema.table_constraints c
                 JOIN information_schema.key_column_usage k ON k.constraint_name = c.constraint_name
                   AND k.table_schema = c.table_schema AND k.table_name = c.table_name
                 WHERE c.constraint_type = 'PRIMARY KEY' AND c.table_name = {name} AND c.table_schema = {schema}
                 ORDER BY k.ordinal_position"
            ),
        })
    }

    fn names(&mut self, sql: &str) -> Result<Vec<String>> {
        Ok(self.fetch(sql, &[], None)?.1.iter().flatten().map(Datum::to_text).collect())
    }
}
