//! Where a database is, and how to log in.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use penstock_core::{Error, Result, Secret};
use penstock_masks::Zone;

use crate::Dialect;

const USUAL_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Debug)]
pub struct Address {
    pub dialect: Dialect,
    pub host: String,
    pub port: Option<u16>,
    /// For SQLite, the file.
    pub database: String,
    pub user: String,
    pub password: Secret,
    /// The JDBC driver's properties, by their names in lower case.
    options: BTreeMap<String, String>,
    /// The session's.
    pub zone: Zone,
    /// A missing SQLite file is created.
    pub may_create: bool,
}

impl Address {
    pub fn new(dialect: Dialect) -> Self {
        let (host, port, database, user, password, options) = Default::default();
        Self {
            dialect,
            host,
            port,
            database,
            user,
            password,
            options,
            zone: Zone::UTC,
            may_create: true,
        }
    }

    pub fn from_jdbc(url: &str) -> Result<Self> {
        let (scheme, rest) = url
            .trim()
            .strip_prefix("jdbc:")
            .and_then(|own| own.split_once(':'))
            .unwrap_or_default();
        let mut own = Self::new(match scheme {
            "postgresql" => Dialect::Postgres,
            "mysql" | "mariadb" => Dialect::MySql,
            "sqlite" => Dialect::Sqlite,
            "sqlserver" => Dialect::SqlServer,
            "" => {
                return Err(Error::invalid("a JDBC URL starts with jdbc: and a kind of database"));
            }
            other => return Err(Self::unsupported(other)),
        });
        let separator = if own.dialect == Dialect::SqlServer { ';' } else { '?' };
        let (place, options) = rest.split_once(separator).unwrap_or((rest, ""));
        match own.dialect {
            Dialect::SqlServer => {
                semicolon_options(options).for_each(|(key, value)| own.set(key, &value))
            }
            _ => url::form_urlencoded::parse(options.as_bytes())
                .for_each(|(key, value)| own.set(&key, &value)),
        }
        let Some(place) = place.strip_prefix("//").filter(|_| own.dialect != Dialect::Sqlite)
        else {
            own.database = place.strip_prefix("file:").unwrap_or(place).to_owned();
            return Ok(own);
        };
        let (server, database) = place.split_once('/').unwrap_or((place, ""));
        if server.contains([',', '@', '(']) {
            return Err(Error::unsupported(
                "a JDBC URL with several hosts, or with a user before its host",
            ));
        }
        // It would be shown as a part of the database's name.
        if database.to_lowercase().contains("password=") {
            return Err(Error::invalid(format!("options in this JDBC URL follow a {separator}")));
        }
        let (host, port) = server
            .rsplit_once(':')
            .filter(|(_, port)| !port.ends_with(']'))
            .unwrap_or((server, ""));
        let (host, instance) = host.split_once('\\').unwrap_or((host, ""));
        own.host =
            if host.is_empty() { own.host } else { host.trim_matches(['[', ']']).to_owned() };
        own.set("instancename", instance);
        own.set(
            "databasename",
            &percent_encoding::percent_decode_str(database).decode_utf8_lossy(),
        );
        // Options after the wrong separator end up in the port, and may hold a password.
        own.set_port(port).map_err(|_| Error::invalid("the port in the JDBC URL is no number"))?;
        Ok(own)
    }

    pub fn unsupported(kind: &str) -> Error {
        Error::unsupported(format!("the database type {kind} is not implemented"))
            .hint("there are PostgreSQL, MySQL, MariaDB, SQLite and SQL Server")
    }

    /// An empty value sets nothing.
    pub fn set(&mut self, key: &str, value: &str) {
        match key.trim().to_lowercase().as_str() {
            _ if value.is_empty() => {}
            "user" | "username" => self.user = value.to_owned(),
            "password" => self.password = Secret::new(value),
            "database" | "databasename" => self.database = value.to_owned(),
            "servername" => self.host = value.to_owned(),
            "portnumber" => self.port = value.parse().ok(),
            key => drop(self.options.insert(key.to_owned(), value.to_owned())),
        }
    }

    /// Hop writes -1 for none.
    pub fn set_port(&mut self, text: &str) -> Result<()> {
        if !["", "-1"].contains(&text.trim()) {
            let port =
                text.trim().parse().map_err(|_| Error::invalid(format!("{text:?} is no port")))?;
            self.port = Some(port);
        }
        Ok(())
    }

    pub fn option(&self, key: &str) -> Option<&str> {
        self.options.get(key).map(String::as_str)
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.option(key)
            .map(|own| ["true", "yes", "on", "1"].contains(&own.to_lowercase().as_str()))
    }

    pub fn server(&self) -> (&str, u16) {
        let usual = match self.dialect {
            Dialect::MySql => 3306,
            Dialect::SqlServer => 1433,
            _ => 5432,
        };
        (if self.host.is_empty() { "localhost" } else { &self.host }, self.port.unwrap_or(usual))
    }

    /// How long connecting may take.
    pub(crate) fn patience(&self) -> Duration {
        let given = self.option("logintimeout").or(self.option("connecttimeout"));
        let unit = if self.dialect == Dialect::MySql {
            Duration::from_millis
        } else {
            Duration::from_secs
        };
        given.and_then(|own| own.parse().ok()).filter(|own| *own > 0).map_or(USUAL_PATIENCE, unit)
    }
}

/// A value in braces may hold semicolons, and doubles each closing brace.
fn semicolon_options(mut rest: &str) -> impl Iterator<Item = (&str, String)> {
    std::iter::from_fn(move || {
        let (key, after) = rest.trim_start_matches(';').split_once('=')?;
        let value;
        let Some(inner) = after.strip_prefix('{') else {
            (value, rest) = after.split_once(';').unwrap_or((after, ""));
            return Some((key, value.to_owned()));
        };
        let (bytes, mut end) = (inner.as_bytes(), 0);
        while !matches!(bytes[end..], [] | [b'}'] | [b'}', b';', ..]) {
            end += if bytes[end..].starts_with(b"}}") { 2 } else { 1 };
        }
        rest = inner.get(end + 1..).unwrap_or_default();
        Some((key, inner[..end].replace("}}", "}")))
    })
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.dialect, self.server()) {
            (Dialect::Sqlite, _) => f.write_str(&self.database),
            (_, (host, port)) => write!(f, "{host}:{port}/{}", self.database),
        }
    }
}
