//! Tokens, of which only a hash is kept.

use penstock_control::{NewToken, Refusal, Result, Role, Token};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::Records;

fn digest(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

impl Records<'_> {
    pub fn add_token(&self, new: NewToken, secret: &str) -> Result<Token> {
        let token = self.add_named(&new.name.clone(), new.create(Uuid::new_v4(), self.now)?)?;
        let values = [digest(secret), token.id.to_string()];
        self.execute("UPDATE tokens SET sha256 = ? WHERE id = ?", values).map(|_| token)
    }

    /// Unless it has expired or was revoked.
    pub fn token_of(&self, secret: &str) -> Result<Option<Token>> {
        let token: Option<Token> = self.find("sha256 = ?", [digest(secret)])?;
        Ok(token.filter(|token| token.expires_at.is_none_or(|time| time > self.now)))
    }

    pub fn revoke(&self, token: &Token) -> Result<()> {
        self.delete(token)?;
        let lasts = |own: &Token| own.role == Role::Admin && own.expires_at.is_none();
        match lasts(token) && !self.every()?.iter().any(lasts) {
            true => {
                Err(Refusal::conflict("in_use", "it is the last admin token that does not expire"))
            }
            false => Ok(()),
        }
    }
}
