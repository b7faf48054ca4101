//! Tokens, and the server itself.

use penstock_control::{NewToken, Result, Role, Token};
use penstock_rest::{Call, Download, Json, delete, get, new_secret, post};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Endpoints, State, list, metrics};

#[derive(JsonSchema, Serialize)]
struct IssuedToken {
    #[serde(flatten)]
    token: Token,
    /// It is shown once, so a repeated request does not get it.
    secret: Option<String>,
}

#[derive(JsonSchema, Serialize)]
struct Health {
    status: &'static str,
}

pub fn all() -> Endpoints {
    let token = |server: State, call: &Call| {
        server.read(|records| records.named::<Token>(call.path("token")))
    };
    vec![
        get("/tokens", "Lists tokens").needs(Role::Admin).to(list::<Token>),
        post("/tokens", "Creates a token").needs(Role::Admin).to(issue),
        get("/tokens/{token}", "Shows a token")
            .needs(Role::Admin)
            .to(move |server, call, ()| token(server, call).map(Json)),
        delete("/tokens/{token}", "Revokes a token").needs(Role::Admin).to(
            move |server, call, ()| {
                let token = token(server, call)?;
                server.write(|records| records.revoke(&token))
            },
        ),
        get("/runners", "Lists runners")
            .to(|server: State, _, ()| Ok(Json(server.configuration.runners.clone()))),
        get("/usage", "Lists CPU time and rows, by billing tag and month")
            .to(|server: State, _, ()| server.show(|own| own.usage())),
        get("/metrics", "Metrics for Prometheus")
            .to(|server: State, _, ()| metrics::gather(server)),
        get("/backup", "Downloads the database and the packages")
            .needs(Role::Admin)
            .to(|server: State, _, ()| server.back_up().map(Download)),
        get("/health", "Says that the server can read its database").open().to(
            |server: State, _, ()| {
                server.show(|records| records.last_event().map(|_| Health { status: "ok" }))
            },
        ),
    ]
}

fn issue(server: State, call: &mut Call, Json(new): Json<NewToken>) -> Result<Json<IssuedToken>> {
    let mut secret = None;
    let Json(token) =
        server.once(call, |records| records.add_token(new, secret.insert(new_secret())))?;
    Ok(Json(IssuedToken { token, secret }))
}
