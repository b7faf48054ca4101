//! `penstock describe`

use clap::Args;
use penstock_core::{Error, Result, closest};

use crate::exit::Exit;
use crate::reference::{Entry, function_page, page};
use crate::{session, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  penstock describe SortRows
  penstock describe actions")]
pub struct DescribeCommand {
    /// A transform's or an action's plugin id, or `transforms`, `actions` or `functions` for all of them
    what: String,
}

impl DescribeCommand {
    pub fn execute(self) -> Result<Exit> {
        let registry = session::registry();
        let transforms = registry.plugins().iter().map(|p| Entry { ids: p.ids, schema: p.schema });
        let actions =
            session::actions().into_iter().map(|p| Entry { ids: p.ids, schema: p.schema });
        let text = match self.what.as_str() {
            "transforms" => page("Transforms", transforms.collect()),
            "actions" => page("Actions", actions.collect()),
            "functions" => function_page(&session::functions()),
            id => sections(id, &transforms.chain(actions).collect::<Vec<_>>())?,
        };
        terminal::print(&text).map(|()| Exit::Success)
    }
}

/// A transform and an action may share an id.
fn sections(id: &str, entries: &[Entry]) -> Result<String> {
    let is_named = |entry: &&Entry| entry.ids.iter().any(|own| own.eq_ignore_ascii_case(id));
    let found: Vec<_> = entries.iter().filter(is_named).map(Entry::section).collect();
    if !found.is_empty() {
        return Ok(found.join("\n"));
    }
    let error = Error::unsupported(format!("there is no transform or action {id}"));
    Err(match closest(id, entries.iter().flat_map(|entry| entry.ids).copied()) {
        Some(similar) => error.hint(format!("did you mean {similar}?")),
        None => error.hint("`penstock describe transforms` lists them"),
    })
}
