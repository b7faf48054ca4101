//! `DROP`

use penstock_core::{Error, Result};
use penstock_sql_syntax::ast::Name;

use super::Session;
use crate::{DEFAULT_DATABASE, Stored, database_of};

impl Session {
    pub(super) fn drop_database(&self, name: &Name, if_exists: bool, cascades: bool) -> Result<()> {
        let database = database_of(name)?;
        if database == DEFAULT_DATABASE {
            let error = Error::invalid("the default database cannot be dropped");
            return Err(error.condition("UNSUPPORTED_FEATURE.DROP_DATABASE"));
        }
        if if_exists && !self.warehouse.has_database(&database)? {
            return Ok(());
        }
        self.warehouse.require_database(&database)?;
        if let Some(table) = self.warehouse.tables(&database)?.first().filter(|_| !cascades) {
            let error = Error::invalid(format!("the database {name} still holds {table}"));
            return Err(error
                .condition("SCHEMA_NOT_EMPTY")
                .hint("add CASCADE to drop its tables too"));
        }
        self.warehouse.drop_database(&database)
    }

    pub(super) fn drop_entry(&mut self, name: &Name, if_exists: bool, as_view: bool) -> Result<()> {
        if self.temporary_view(name).is_some() {
            self.temporary_views.remove(&name.last().to_lowercase());
            return Ok(());
        }
        let full = self.table_name(name)?;
        if !self.warehouse.has_entry(&full)? {
            return if if_exists { Ok(()) } else { Err(self.missing(name)) };
        }
        let is_view = matches!(self.warehouse.stored(&full)?, Some(Stored::View(_)));
        if is_view != as_view {
            let kind = if is_view { "view" } else { "table" };
            let error = Error::invalid(format!("{full} is a {kind}"));
            let error = error.condition("WRONG_COMMAND_FOR_OBJECT_TYPE");
            return Err(error.hint(format!("write DROP {}", kind.to_uppercase())));
        }
        self.warehouse.drop_entry(&full)
    }
}
