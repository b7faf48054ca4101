//! Requests to change a version's state. They are the audit log too.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{CatalogVersions, Role, Time};

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OperationType {
    Activate,
    Deactivate,
    Pause,
    Resume,
    Cancel,
    Upgrade,
    Trigger,
}

impl OperationType {
    pub const ALL: [Self; 7] = [
        Self::Activate,
        Self::Deactivate,
        Self::Pause,
        Self::Resume,
        Self::Cancel,
        Self::Upgrade,
        Self::Trigger,
    ];
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OperationState {
    Accepted,
    BeingProcessed,
    Succeeded,
    Failed,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Arguments {
    /// For activate: run once on these.
    pub catalog_versions: Option<CatalogVersions>,
    /// For Run Now and trigger: Java properties text. It needs the role deployer.
    pub runtime_configuration: Option<String>,
    /// For activate and trigger: rebuild the output from all rows.
    pub full_refresh: bool,
    /// For activate and trigger.
    pub allow_inconsistent: bool,
    /// For upgrade.
    pub to_version_id: Option<Uuid>,
    /// For cancel: do not wait for the runner to confirm that the job has stopped.
    pub force: bool,
}

impl Arguments {
    /// Runtime configuration ends up in SQL and in paths.
    pub fn role(&self) -> Role {
        if self.runtime_configuration.is_some() { Role::Deployer } else { Role::Operator }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    pub id: Uuid,
    pub pipeline_id: Uuid,
    pub version_id: Uuid,
    #[serde(rename = "type")]
    pub kind: OperationType,
    pub arguments: Arguments,
    /// The name of the token that sent it.
    pub token: String,
    pub state: OperationState,
    pub message: Option<String>,
    pub created_at: Time,
    pub ended_at: Option<Time>,
}

impl Operation {
    pub fn is_pending(&self) -> bool {
        matches!(self.state, OperationState::Accepted | OperationState::BeingProcessed)
    }
}
