//! Who is asking, and from where.

use std::net::IpAddr;
use std::sync::Arc;

use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::response::Response;
use penstock_control::{Refusal, Result, Role, Token};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;

use crate::{Call, Endpoint, Json, Reply, delete, get, post};

pub trait Access: Send + Sync + 'static {
    /// Tells the console which program it talks to.
    const KIND: &str;

    fn token_of(&self, secret: &str) -> Result<Option<Token>>;

    /// Signing in may take a token that is good for nothing else.
    fn token_to_trade(&self, secret: &str) -> Result<Option<Token>> {
        self.token_of(secret)
    }

    /// What a browser keeps in its cookie, in exchange for a token.
    fn session_for(&self, secret: &str) -> String {
        secret.to_owned()
    }
}

/// 256 random bits.
pub fn new_secret() -> String {
    format!("pst_{}", hex::encode(rand::random::<[u8; 32]>()))
}

pub(crate) fn unauthenticated() -> Refusal {
    let message = "the token is missing, revoked or expired";
    Refusal::new(401, "unauthenticated", message).at("Authorization")
}

/// Another site can point its own name at this address, but cannot make a browser send ours.
pub(crate) fn check_origin(head: &Parts, names: &[String]) -> Result<()> {
    let host = head.headers.get(HOST).and_then(|own| own.to_str().ok());
    let host = host.or(head.uri.authority().map(Authority::as_str)).unwrap_or_default();
    let is_ours = host.parse::<Authority>().is_ok_and(|own| {
        let (name, mut known) = (own.host(), names.iter().map(String::as_str).chain(["localhost"]));
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || known.any(|own| own.eq_ignore_ascii_case(name))
    });
    if !is_ours {
        let message = "this server does not go by that name; `serve --host-name` adds one";
        return Err(Refusal::new(403, "wrong_host", message).at("Host"));
    }
    let is_same = |origin: &str| {
        origin.split_once("://").is_some_and(|(_, own)| own.eq_ignore_ascii_case(host))
    };
    match head.headers.get(ORIGIN).is_none_or(|origin| origin.to_str().is_ok_and(is_same)) {
        true => Ok(()),
        false => Err(Refusal::new(403, "cross_origin", "other sites may not call").at("Origin")),
    }
}

impl Call {
    /// The bearer token, or else the session's cookie.
    pub fn secret(&self) -> Option<&str> {
        if let Some(given) = self.header(AUTHORIZATION.as_str()) {
            let (scheme, secret) = given.split_once(' ')?;
            return scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim());
        }
        let cookies = self.head.headers.get_all(COOKIE).iter().filter_map(|own| own.to_str().ok());
        let mut pairs =
            cookies.flat_map(|own| own.split(';')).filter_map(|own| own.trim().split_once('='));
        pairs.find(|(name, _)| *name == self.cookie_name).map(|(_, value)| value)
    }

    fn cookie(&self, value: &str) -> SetCookie {
        let secure = if self.is_secure { "; Secure" } else { "" };
        let age = if value.is_empty() { "; Max-Age=0" } else { "" };
        SetCookie(format!(
            "{}={value}; HttpOnly; SameSite=Strict; Path=/v1{secure}{age}",
            self.cookie_name
        ))
    }
}

struct SetCookie(String);

impl Reply for SetCookie {
    fn respond(self) -> Response {
        axum::response::IntoResponse::into_response([(SET_COOKIE, self.0)])
    }

    fn describe(_: &mut SchemaGenerator) -> Option<serde_json::Value> {
        None
    }
}

#[derive(JsonSchema, Serialize)]
struct Session {
    /// `server` or `project`.
    kind: &'static str,
    token: Token,
}

#[derive(JsonSchema, Serialize)]
struct Visitor {
    /// `server` or `project`.
    kind: &'static str,
    /// There is none for a caller who is not signed in.
    token: Option<Token>,
}

pub fn session_endpoints<S: Access>() -> Vec<Endpoint<S>> {
    vec![
        get("/visitor", "Says whether the caller is signed in").open().to(
            |state: &Arc<S>, call, ()| {
                let token = call.secret().map_or(Ok(None), |own| state.token_to_trade(own))?;
                Ok(Json(Visitor { kind: S::KIND, token }))
            },
        ),
        get("/session", "Shows the caller's token")
            .to(|_, call, ()| Ok(Json(Session { kind: S::KIND, token: call.token()?.clone() }))),
        post("/session", "Trades the token for a cookie")
            .needs(Role::Viewer)
            .signing_in()
            .answers(204)
            .to(|state: &Arc<S>, call, ()| {
                Ok(call.cookie(&state.session_for(call.secret().unwrap_or_default())))
            }),
        delete("/session", "Drops the cookie")
            .needs(Role::Viewer)
            .to(|_, call, ()| Ok(call.cookie(""))),
    ]
}
