//! Functions that tell about the session.

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Expr, Function};

use crate::scalar;

const CATALOG: &str = "spark_catalog";

/// The Spark release whose SQL this is, and in the place of its revision, what runs it.
const VERSION: &str = concat!("4.3.0 penstock-", env!("CARGO_PKG_VERSION"));

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["current_catalog"], |call| text(&call, CATALOG)),
        scalar(&["current_database", "current_schema"], |call| {
            text(&call, &call.settings.database)
        }),
        scalar(&["current_path"], |call| {
            let database = &call.settings.database;
            text(&call, &format!("system.builtin,system.session,{CATALOG}.{database}"))
        }),
        scalar(&["current_user", "session_user", "user"], |call| text(&call, &user()?)),
        scalar(&["version"], |call| text(&call, VERSION)),
    ]
}

fn text(call: &Arguments<'_>, value: &str) -> Result<Expr> {
    call.expect(0..=0)?;
    Ok(Expr::string(value))
}

fn user() -> Result<String> {
    let variable = |name| std::env::var(name).ok().filter(|user: &String| !user.is_empty());
    let named = variable("SPARK_USER").or_else(account).or_else(|| variable("USER"));
    named.ok_or_else(|| Error::invalid("the current user has no name").hint("set SPARK_USER"))
}

fn account() -> Option<String> {
    let id = rustix::process::getuid().as_raw().to_string();
    let accounts = std::fs::read_to_string("/etc/passwd").ok()?;
    let account = accounts.lines().find(|line| line.split(':').nth(2) == Some(&id))?;
    account.split(':').next().map(str::to_owned)
}
