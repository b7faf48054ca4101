//! A token that works once, and the cookie that it is traded for.

use parking_lot::Mutex;
use penstock_control::{Result, Role, Token};
use penstock_rest::{Access, new_secret};
use sha2::{Digest, Sha256};

use crate::Studio;

pub struct Keys {
    ticket: Mutex<Option<String>>,
    session: String,
    token: Token,
}

impl Default for Keys {
    fn default() -> Self {
        let (id, created_at) = (uuid::Uuid::new_v4(), chrono::Utc::now());
        let token =
            Token { id, name: "owner".into(), role: Role::Admin, created_at, expires_at: None };
        Self { ticket: Mutex::default(), session: new_secret(), token }
    }
}

/// The time that it takes says nothing of the secret.
fn is_same(known: &str, given: &str) -> bool {
    Sha256::digest(known) == Sha256::digest(given)
}

impl Studio {
    /// It takes the place of one that has not been used.
    pub fn new_ticket(&self) -> String {
        self.keys.ticket.lock().insert(new_secret()).clone()
    }
}

impl Access for Studio {
    const KIND: &str = "project";

    fn token_of(&self, secret: &str) -> Result<Option<Token>> {
        Ok(is_same(&self.keys.session, secret).then(|| self.keys.token.clone()))
    }

    fn token_to_trade(&self, secret: &str) -> Result<Option<Token>> {
        let Keys { ticket, session, token } = &self.keys;
        let is_known = ticket.lock().iter().chain([session]).any(|own| is_same(own, secret));
        Ok(is_known.then(|| token.clone()))
    }

    fn session_for(&self, secret: &str) -> String {
        let Keys { ticket, session, .. } = &self.keys;
        let is_traded = ticket.lock().take_if(|own| is_same(own, secret)).is_some();
        if is_traded || is_same(session, secret) { session.clone() } else { String::new() }
    }
}
