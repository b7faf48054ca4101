//! Who may do what.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Refusal, Result, Time, word};

/// Each role may do all that those before it may.
#[derive(
    Clone, Copy, Debug, Deserialize, Eq, JsonSchema, Ord, PartialEq, PartialOrd, Serialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Viewer,
    Operator,
    Deployer,
    Admin,
}

impl Role {
    pub fn require(self, needed: Role) -> Result<()> {
        let message = || format!("this needs the role {}, not {}", word(needed), word(self));
        (self >= needed).then_some(()).ok_or_else(|| Refusal::new(403, "forbidden", message()))
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    pub id: Uuid,
    pub name: String,
    pub role: Role,
    pub created_at: Time,
    pub expires_at: Option<Time>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NewToken {
    pub name: String,
    pub role: Role,
    pub expires_at: Option<Time>,
}

impl NewToken {
    pub fn create(self, id: Uuid, now: Time) -> Result<Token> {
        Refusal::unless_name("name", &self.name, 1..=64)?;
        if self.expires_at.is_some_and(|time| time <= now) {
            return Err(Refusal::invalid("expiresAt", "it must lie in the future"));
        }
        Ok(Token {
            id,
            name: self.name,
            role: self.role,
            created_at: now,
            expires_at: self.expires_at,
        })
    }
}
