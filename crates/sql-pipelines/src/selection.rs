//! Which tables a run refreshes.

use penstock_core::{Error, Result};

use crate::Project;
use crate::dataset::RESET_ALLOWED;

/// If it names nothing, every table is refreshed.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub refresh: Vec<String>,
    pub full_refresh: Vec<String>,
    pub full_refresh_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    Nothing,
    Refresh,
    FullRefresh,
}

impl Selection {
    /// For each dataset.
    pub(crate) fn apply(&self, project: &Project) -> Result<Vec<Wanted>> {
        let conflict = |message: String| {
            Err(Error::invalid(message).condition("CONFLICTING_PIPELINE_REFRESH_OPTIONS"))
        };
        let names_tables = !self.refresh.is_empty() || !self.full_refresh.is_empty();
        if self.full_refresh_all && names_tables {
            return conflict("--full-refresh-all takes no --refresh or --full-refresh".into());
        }
        let mut wanted = Vec::from_iter(project.datasets.iter().map(|dataset| match dataset {
            _ if !dataset.kind.is_table() => Wanted::Refresh,
            _ if names_tables => Wanted::Nothing,
            _ if self.full_refresh_all && dataset.can_be_reset() => Wanted::FullRefresh,
            _ => Wanted::Refresh,
        }));
        for (names, how) in
            [(&self.refresh, Wanted::Refresh), (&self.full_refresh, Wanted::FullRefresh)]
        {
            for name in names {
                let index = project.index_of(name)?;
                let dataset = &project.datasets[index];
                if !dataset.kind.is_table() {
                    let message = format!("it is a {}, which holds no rows", dataset.kind);
                    return Err(dataset.blame(Error::invalid(message).hint("name a table")));
                }
                if ![Wanted::Nothing, how].contains(&wanted[index]) {
                    return conflict(format!("both --refresh and --full-refresh name {name}"));
                }
                if how == Wanted::FullRefresh && !dataset.can_be_reset() {
                    let error = Error::invalid(format!("{RESET_ALLOWED} forbids a full refresh"));
                    let error = error.condition("TABLE_NOT_RESETTABLE");
                    return Err(dataset.blame(error.hint("remove that property first")));
                }
                wanted[index] = how;
            }
        }
        Ok(wanted)
    }
}
