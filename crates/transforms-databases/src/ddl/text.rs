//! The statements that make a table for Hop's fields.

use penstock_databases::{Column, Dialect};
use penstock_hop_values::{Field, ValueType};

use crate::profile::Profile;
use crate::table::{Named, Table};

/// Hop's length for text without a limit.
const CLOB_LENGTH: i32 = 9_999_999;

pub fn type_for(profile: &Profile, field: &Field) -> String {
    let (dialect, length, precision) =
        (profile.dialect(), field.length, field.effective_precision());
    let pick = |[postgres, mysql, sqlite, server]: [&str; 4]| {
        match dialect {
            Dialect::Postgres => postgres,
            Dialect::MySql => mysql,
            Dialect::Sqlite => sqlite,
            Dialect::SqlServer => server,
        }
        .to_owned()
    };
    let is_sized = (1..CLOB_LENGTH).contains(&length);
    match (field.kind, dialect) {
        (ValueType::Date | ValueType::Timestamp, _) => {
            pick(["TIMESTAMP", "DATETIME", "DATETIME", "DATETIME"])
        }
        (ValueType::Boolean, _) if profile.has_booleans => {
            pick(["BOOLEAN", "BOOLEAN", "CHAR(1)", "BIT"])
        }
        (ValueType::Boolean, _) => "CHAR(1)".to_owned(),
        (ValueType::Binary, _) => pick(["BYTEA", "LONGBLOB", "BLOB", "VARBINARY(MAX)"]),
        (ValueType::Json, _) => pick(["JSONB", "JSON", "TEXT", "NVARCHAR(MAX)"]),
        (ValueType::Uuid, _) => pick(["UUID", "CHAR(36)", "TEXT", "UNIQUEIDENTIFIER"]),
        (ValueType::Inet, _) => pick(["INET", "VARCHAR(45)", "TEXT", "VARCHAR(45)"]),
        (ValueType::Integer, _) if length <= 0 => pick(["BIGINT", "BIGINT", "INTEGER", "BIGINT"]),
        // Hop makes it a double, which would lose digits.
        (ValueType::BigNumber, _) if length <= 0 => {
            pick(["NUMERIC", "DECIMAL(65, 30)", "NUMERIC", "DECIMAL(38, 18)"])
        }
        (kind, _) if kind.is_numeric() => match (dialect, precision) {
            (Dialect::Postgres, 1..) if length > 0 => {
                format!("NUMERIC({}, {precision})", length + precision)
            }
            (Dialect::Sqlite, _) if precision != 0 || !(0..=18).contains(&length) => {
                "NUMERIC".to_owned()
            }
            (Dialect::MySql, 1..) if length > 15 => format!("DECIMAL({length}, {precision})"),
            (Dialect::SqlServer, 1..) if length > 0 => format!("DECIMAL({length},{precision})"),
            (_, 0) if length > 18 => {
                format!("{}({length}, 0)", pick(["NUMERIC", "DECIMAL", "", "DECIMAL"]))
            }
            (_, 0) if length > 9 => pick(["BIGINT", "BIGINT", "INTEGER", "BIGINT"]),
            (_, 0) if length > 0 => {
                pick([if length < 5 { "SMALLINT" } else { "INTEGER" }, "INT", "INTEGER", "INT"])
            }
            _ => pick(["DOUBLE PRECISION", "DOUBLE", "NUMERIC", "FLOAT(53)"]),
        },
        (_, Dialect::Postgres) if is_sized => format!("VARCHAR({length})"),
        (_, Dialect::MySql) if (1..256).contains(&length) => format!("VARCHAR({length})"),
        (_, Dialect::MySql) if length >= 65_536 => "LONGTEXT".to_owned(),
        (_, Dialect::SqlServer) if (1..8000).contains(&length) => format!("VARCHAR({length})"),
        _ => pick(["TEXT", "TEXT", "TEXT", "VARCHAR(MAX)"]),
    }
}

/// For SQL that people read, a plain name goes without quotes.
pub fn shown(profile: &Profile, name: &str) -> String {
    const RESERVED: &str = "all and any array as asc between both by case cast check column constraint create \
        cross current_date current_time current_timestamp current_user default delete desc distinct do drop else \
        end except exists false fetch for foreign from full grant group groups having in index inner insert \
        interval into is join key leading left like limit not null offset on only or order outer primary range \
        rank references right row rows select set some table then to true union unique update user using values \
        when where window with";
    let own = profile.identifier(name);
    let is_plain = own.starts_with(|first: char| first.is_ascii_alphabetic())
        && own.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && own == profile.dialect().fold(&own)
        && !RESERVED.split_whitespace().any(|word| word.eq_ignore_ascii_case(&own));
    if is_plain { own } else { profile.dialect().quote(&own) }
}

pub fn shown_table(profile: &Profile, named: &Named) -> String {
    let name = profile.table_name(&named.schema, &named.table);
    let parts =
        name.schema.iter().chain([&name.name]).map(|part| shown(profile, &format!("\"{part}\"")));
    Vec::from_iter(parts).join(".")
}

fn definition(profile: &Profile, field: &Field) -> String {
    format!("{} {}", shown(profile, &field.name), type_for(profile, field))
}

pub fn create_table(profile: &Profile, named: &Named, fields: &[Field]) -> String {
    let columns = Vec::from_iter(fields.iter().map(|field| definition(profile, field)));
    format!("CREATE TABLE {}\n(\n  {}\n)\n;", shown_table(profile, named), columns.join("\n, "))
}

pub fn add_column(profile: &Profile, table: &Table, field: &Field) -> String {
    format!("ALTER TABLE {} ADD {}", table.quoted, definition(profile, field))
}

pub fn drop_column(profile: &Profile, table: &Table, column: &Column) -> String {
    format!("ALTER TABLE {} DROP COLUMN {}", table.quoted, profile.dialect().quote(&column.name))
}

/// SQLite needs none, as its columns take any value.
pub fn retype_column(
    profile: &Profile,
    table: &Table,
    column: &Column,
    field: &Field,
) -> Option<String> {
    let (name, new) = (profile.dialect().quote(&column.name), type_for(profile, field));
    let change = match profile.dialect() {
        Dialect::Postgres => format!("ALTER COLUMN {name} TYPE {new} USING {name}::{new}"),
        Dialect::MySql => format!("MODIFY {name} {new}"),
        Dialect::SqlServer => format!("ALTER COLUMN {name} {new}"),
        Dialect::Sqlite => return None,
    };
    Some(format!("ALTER TABLE {} {change}", table.quoted))
}
