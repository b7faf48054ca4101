//! One method on one path.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use penstock_control::{Result, Role};
use schemars::SchemaGenerator;
use serde_json::Value;
use std::sync::Arc;

use crate::{Call, Input, Reply};

/// An endpoint that still lacks its handler.
pub struct Route {
    pub(crate) method: Method,
    /// Below `/v1`.
    pub(crate) path: String,
    pub(crate) summary: String,
    /// Without one, it needs no token.
    pub(crate) role: Option<Role>,
    pub(crate) status: StatusCode,
    /// It asks [`crate::Access::token_to_trade`] who the caller is.
    pub(crate) signs_in: bool,
}

type Handler<S> = dyn Fn(&Arc<S>, &mut Call) -> Result<Response> + Send + Sync;

pub struct Endpoint<S> {
    pub description: Description,
    pub(crate) handler: Box<Handler<S>>,
}

/// What the OpenAPI document says of an endpoint.
pub struct Description {
    pub(crate) route: Route,
    pub(crate) describe_input: fn(&mut Value, &mut SchemaGenerator),
    pub(crate) describe_reply: fn(&mut SchemaGenerator) -> Option<Value>,
}

fn route(method: Method, path: &str, summary: &str, role: Role, status: StatusCode) -> Route {
    let (path, summary) = (path.to_owned(), summary.to_owned());
    Route { method, path, summary, role: Some(role), status, signs_in: false }
}

pub fn get(path: &str, summary: &str) -> Route {
    route(Method::GET, path, summary, Role::Viewer, StatusCode::OK)
}

pub fn post(path: &str, summary: &str) -> Route {
    route(Method::POST, path, summary, Role::Deployer, StatusCode::CREATED)
}

pub fn put(path: &str, summary: &str) -> Route {
    route(Method::PUT, path, summary, Role::Deployer, StatusCode::OK)
}

pub fn patch(path: &str, summary: &str) -> Route {
    route(Method::PATCH, path, summary, Role::Deployer, StatusCode::OK)
}

pub fn delete(path: &str, summary: &str) -> Route {
    route(Method::DELETE, path, summary, Role::Deployer, StatusCode::NO_CONTENT)
}

impl Route {
    /// Otherwise, viewers read and deployers write.
    pub fn needs(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    pub fn open(self) -> Self {
        Self { role: None, ..self }
    }

    pub(crate) fn signing_in(self) -> Self {
        Self { signs_in: true, ..self }
    }

    pub fn answers(self, status: u16) -> Self {
        Self { status: StatusCode::from_u16(status).unwrap_or(self.status), ..self }
    }

    /// The handler runs on a thread that may block.
    pub fn to<S, I: Input, R: Reply>(
        self,
        handler: impl Fn(&Arc<S>, &mut Call, I) -> Result<R> + Send + Sync + 'static,
    ) -> Endpoint<S> {
        let handler = move |state: &Arc<S>, call: &mut Call| {
            let input = I::take(call)?;
            handler(state, call, input).map(R::respond)
        };
        let description =
            Description { route: self, describe_input: I::describe, describe_reply: R::describe };
        Endpoint { description, handler: Box::new(handler) }
    }
}
