//! The workflow actions on databases.

mod checks;
mod counts;
mod statements;

use penstock_core::{Code, Result};
use penstock_hop_workflow::{ActionContext, InspectContext};

pub use self::checks::{CheckConnections, ColumnsExist, TableExists};
pub use self::counts::{EvalTableContent, WaitForSql};
pub use self::statements::{Sql, TruncateTables};
use crate::profile::Profile;
use crate::table::Named;

/// Finds a connection that is missing or of a kind that is not implemented.
fn inspect(cx: &InspectContext, connection: &str) -> Result<()> {
    match cx.known(connection).map(|name| Profile::load(&cx.host.project, &cx.variables, &name)) {
        Some(Err(error)) if matches!(error.code, Code::Unsupported | Code::MissingFile) => {
            Err(error)
        }
        _ => Ok(()),
    }
}

fn named(cx: &ActionContext, schema: &str, table: &str) -> Result<Named> {
    Named::new(|text| cx.variables.resolve(text), schema, table).require_name()
}
