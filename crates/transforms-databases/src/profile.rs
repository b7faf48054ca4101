//! A connection of the project's metadata.

use std::collections::BTreeMap;

use penstock_core::{Error, Result, quoted};
use penstock_databases::{Address, Dialect, TableName};
use penstock_hop_model::{Project, Variables, local_path, password};
use penstock_hop_values::Rules;
use penstock_hop_values::text::is_true;
use serde::Deserialize;

const KIND: &str = "rdbms";

#[derive(Deserialize)]
struct File {
    rdbms: BTreeMap<String, Stored>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stored {
    hostname: String,
    port: String,
    database_name: String,
    username: String,
    password: String,
    manual_url: String,
    instance_name: String,
    using_integrated_security: bool,
    ssh_tunnel_enabled: bool,
    attributes: BTreeMap<String, String>,
}

pub struct Profile {
    pub name: String,
    pub address: Address,
    pub rules: Rules,
    /// Otherwise a Boolean is stored as `Y` or `N`.
    pub has_booleans: bool,
    /// Otherwise a timestamp is read as a Date.
    pub has_timestamps: bool,
    /// Numbers and Booleans are sent as Java's text of them.
    pub spells_numbers: bool,
    /// Statements for the start of each session.
    pub greeting: String,
    quotes_all: bool,
    respell: fn(&str) -> String,
    usual_schema: String,
}

impl Profile {
    pub fn load(project: &Project, variables: &Variables, name: &str) -> Result<Self> {
        let name = variables.resolve(name);
        if name.trim().is_empty() {
            return Err(Error::invalid("no connection is chosen"));
        }
        let file: File =
            project.metadata(KIND, &name)?.ok_or_else(|| project.missing_metadata(KIND, &name))?;
        let (kind, stored) = file.rdbms.into_iter().next().unwrap_or_default();
        let rules = Rules::new(&|name| variables.get(name).map(str::to_owned))?;
        let address = address(&kind, &stored, variables);
        let mut address =
            address.map_err(|error| error.context(format!("the connection {}", quoted(&name))))?;
        address.zone = rules.zone;
        let text =
            |key: &str| variables.resolve(stored.attributes.get(key).map_or("", String::as_str));
        let is_on = |key: &str| is_true(&text(key));
        Ok(Self {
            has_booleans: is_on("SUPPORTS_BOOLEAN_DATA_TYPE"),
            has_timestamps: is_on("SUPPORTS_TIMESTAMP_DATA_TYPE"),
            spells_numbers: false,
            greeting: text("SQL_CONNECT"),
            quotes_all: is_on("QUOTE_ALL_FIELDS"),
            respell: match (
                is_on("FORCE_IDENTIFIERS_TO_LOWERCASE"),
                is_on("FORCE_IDENTIFIERS_TO_UPPERCASE"),
            ) {
                (true, _) => str::to_lowercase,
                (_, true) => str::to_uppercase,
                _ => str::to_owned,
            },
            usual_schema: text("PREFERRED_SCHEMA_NAME"),
            name,
            address,
            rules,
        })
    }

    pub fn dialect(&self) -> Dialect {
        self.address.dialect
    }

    /// The name that the server gets from Hop, which quotes one only where it must.
    pub fn identifier(&self, name: &str) -> String {
        let name = (self.respell)(name);
        match unquoted(&name) {
            Some(inner) => inner.to_owned(),
            None if self.quotes_all => name,
            None => self.dialect().fold(&name),
        }
    }

    /// A dot parts a name only beside a quote, as in `shop."Orders"`.
    pub fn table_name(&self, schema: &str, table: &str) -> TableName {
        let is_parted = |&(at, _): &(usize, &str)| {
            table[..at].ends_with(['"', '`', ']']) || table[at + 1..].starts_with(['"', '`', '['])
        };
        let (schema, table) = match table.match_indices('.').find(is_parted) {
            Some((at, _)) if schema.is_empty() => (&table[..at], &table[at + 1..]),
            _ => (if schema.is_empty() { self.usual_schema.as_str() } else { schema }, table),
        };
        TableName {
            schema: (!schema.is_empty()).then(|| self.identifier(schema)),
            name: self.identifier(table),
        }
    }

    pub fn quote_table(&self, schema: &str, table: &str) -> String {
        self.table_name(schema, table).quoted(self.dialect())
    }
}

fn unquoted(name: &str) -> Option<&str> {
    [('"', '"'), ('`', '`'), ('[', ']')]
        .into_iter()
        .find_map(|(start, end)| name.strip_prefix(start)?.strip_suffix(end))
}

fn address(kind: &str, stored: &Stored, variables: &Variables) -> Result<Address> {
    let resolve = |text: &str| variables.resolve(text).trim().to_owned();
    if stored.ssh_tunnel_enabled {
        return Err(Error::unsupported("an SSH tunnel is not implemented"));
    }
    let mut address = match resolve(&stored.manual_url) {
        url if url.is_empty() => {
            let mut own = Address::new(match kind {
                "POSTGRESQL" => Dialect::Postgres,
                "MYSQL" | "MARIADB" => Dialect::MySql,
                "SQLITE" => Dialect::Sqlite,
                "MSSQL" | "MSSQLNATIVE" => Dialect::SqlServer,
                other => return Err(Address::unsupported(other)),
            });
            (own.host, own.database) = (resolve(&stored.hostname), resolve(&stored.database_name));
            own.set("instanceName", &resolve(&stored.instance_name));
            // jTDS does not encrypt unless it is asked to.
            own.set("encrypt", if kind == "MSSQL" { "false" } else { "" });
            own.set_port(&resolve(&stored.port)).map(|()| own)?
        }
        url => Address::from_jdbc(&url)?,
    };
    let prefix = format!("EXTRA_OPTION_{kind}.");
    for (key, value) in stored
        .attributes
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix(&prefix)?, value)))
    {
        address.set(key, &resolve(value));
    }
    address.set("integratedSecurity", if stored.using_integrated_security { "true" } else { "" });
    address.set("user", &resolve(&stored.username));
    address.set("password", password(variables, &stored.password)?.expose());
    if address.dialect == Dialect::Sqlite && !["", ":memory:"].contains(&address.database.as_str())
    {
        address.database = local_path(&address.database)?.to_string_lossy().into_owned();
    }
    Ok(address)
}
