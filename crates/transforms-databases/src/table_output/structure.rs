//! Fits a table to the fields that come in.

use penstock_core::Result;
use penstock_databases::Connection;
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ddl::text::{add_column, create_table, drop_column};
use crate::profile::Profile;
use crate::table::Named;
use crate::values::field_of;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Structure {
    /// Creates the table if it is missing, and allows the next four.
    auto_update_table_structure: bool,
    /// Drops the table first.
    always_drop_and_recreate: bool,
    /// Adds a column for each field that has none.
    add_columns: bool,
    /// Drops each column that has no field.
    drop_columns: bool,
    /// Drops a column whose type does not fit, with its values, and adds it again.
    change_column_types: bool,
}

impl Structure {
    pub fn is_kept(&self) -> bool {
        self.auto_update_table_structure
    }

    pub fn apply(
        &self,
        profile: &Profile,
        connection: &mut Connection,
        named: &Named,
        fields: &[Field],
    ) -> Result<()> {
        let mut found = named.find(profile, connection)?;
        if let Some(old) = found.take_if(|_| self.always_drop_and_recreate) {
            connection.script(&format!("DROP TABLE {}", old.quoted))?;
        }
        let Some(table) = found else {
            return connection.script(&create_table(profile, named, fields)).map(drop);
        };
        let mut statements = Vec::new();
        for field in fields {
            match table.find_column(&field.name) {
                None if self.add_columns => statements.push(add_column(profile, &table, field)),
                Some(column)
                    if self.change_column_types && !fits(field, &field_of(profile, column)) =>
                {
                    statements.extend([
                        drop_column(profile, &table, column),
                        add_column(profile, &table, field),
                    ]);
                }
                _ => {}
            }
        }
        let spare = table
            .columns
            .iter()
            .filter(|own| fields.iter().all(|field| table.find_column(&field.name) != Some(own)));
        statements.extend(
            spare.filter(|_| self.drop_columns).map(|column| drop_column(profile, &table, column)),
        );
        statements.iter().try_for_each(|statement| connection.script(statement).map(drop))
    }
}

/// In doubt it fits, as the column's values would be lost.
fn fits(field: &Field, stored: &Field) -> bool {
    match (field.kind, stored.kind) {
        (ValueType::String, ValueType::String) => {
            stored.length < 0 || (0..=stored.length).contains(&field.length)
        }
        (ValueType::Number | ValueType::BigNumber, ValueType::Number | ValueType::BigNumber) => {
            stored.length < 0
                || (field.length <= stored.length && field.precision <= stored.precision)
        }
        (own, other) => own == other || (own.is_date() && other.is_date()),
    }
}
