//! Where the databases' SQL differs.

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Dialect {
    Postgres,
    /// MariaDB too.
    MySql,
    Sqlite,
    SqlServer,
}

impl Dialect {
    pub fn quote(self, name: &str) -> String {
        let (start, end) = match self {
            Self::Postgres => ("\"", "\""),
            // SQLite would take an unknown name in double quotes for a text.
            Self::MySql | Self::Sqlite => ("`", "`"),
            Self::SqlServer => ("[", "]"),
        };
        format!("{start}{}{end}", name.replace(end, &end.repeat(2)))
    }

    /// What the server makes of a name that is typed without quotes, if it could be.
    pub fn fold(self, name: &str) -> String {
        let is_plain = !name.starts_with(|first: char| first.is_ascii_digit())
            && name.chars().all(|own| own.is_alphanumeric() || own == '_');
        if self == Self::Postgres && is_plain { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    pub fn literal(self, text: &str) -> String {
        let escaped = text.replace('\'', "''");
        match self {
            Self::MySql => format!("'{}'", escaped.replace('\\', "\\\\")),
            Self::SqlServer => format!("N'{escaped}'"),
            Self::Postgres if text.contains('\\') => {
                format!("E'{}'", escaped.replace('\\', "\\\\"))
            }
            Self::Postgres | Self::Sqlite => format!("'{escaped}'"),
        }
    }

    /// `rest` starts at the columns of a `SELECT`.
    pub fn select_first(self, count: usize, rest: &str) -> String {
        match self {
            Self::SqlServer => format!("SELECT TOP {count} {rest}"),
            _ => format!("SELECT {rest} LIMIT {count}"),
        }
    }

    pub fn truncate(self, table: &str) -> String {
        format!("{} {table}", if self == Self::Sqlite { "DELETE FROM" } else { "TRUNCATE TABLE" })
    }
}
