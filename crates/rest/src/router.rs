//! Takes each request through the guards to its handler.

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, RawPathParams, Request};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use penstock_control::{Refusal, Result};

use crate::guard::{check_origin, unauthenticated};
use crate::{Access, Assets, Call, Endpoint};

/// Components set styles of their own, which run no script and can load nothing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
                      img-src 'self' data:; font-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub struct Api<S> {
    pub state: Arc<S>,
    pub endpoints: Vec<Endpoint<S>>,
    /// Beyond `localhost` and addresses.
    pub host_names: Vec<String>,
    /// Browsers reach it by HTTPS.
    pub is_secure: bool,
    pub assets: Assets,
}

fn refuse(refusal: Refusal) -> Response {
    let status = StatusCode::from_u16(refusal.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, axum::Json(refusal)).into_response()
}

impl<S: Access> Api<S> {
    pub(crate) fn router(self, port: u16) -> Router {
        let Self { state, endpoints, host_names, is_secure, assets } = self;
        let mut router = Router::new();
        for endpoint in endpoints {
            let route = &endpoint.description.route;
            let Ok(method) = MethodFilter::try_from(route.method.clone()) else {
                continue;
            };
            let path = format!("/v1{}", route.path);
            let served = Arc::new(Served { state: state.clone(), endpoint, port, is_secure });
            let handler =
                move |request| async move { served.answer(request).await.unwrap_or_else(refuse) };
            router = router.route(&path, on(method, handler));
        }
        let elsewhere = move |request: Request| async move {
            match request.uri().path() {
                path if request.method() == Method::GET && !path.starts_with("/v1") => {
                    assets.respond(path)
                }
                path => refuse(Refusal::missing("route", path)),
            }
        };
        let wrong_method =
            || async { refuse(Refusal::new(405, "wrong_method", "the route has no such method")) };
        let names: Arc<[String]> = host_names.into();
        let guard = from_fn(move |request, next| guard(names.clone(), request, next));
        router.fallback(elsewhere).method_not_allowed_fallback(wrong_method).layer(guard)
    }
}

async fn guard(names: Arc<[String]>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let mut response = match check_origin(&head, &names) {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(refusal) => refuse(refusal),
    };
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

struct Served<S> {
    state: Arc<S>,
    endpoint: Endpoint<S>,
    port: u16,
    is_secure: bool,
}

impl<S: Access> Served<S> {
    async fn answer(self: Arc<Self>, request: Request) -> Result<Response> {
        let (mut head, body) = request.into_parts();
        let path = RawPathParams::from_request_parts(&mut head, &()).await;
        let path = path.map_err(|cause| Refusal::invalid("path", cause))?;
        let call = Call {
            head,
            body,
            path: path.iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            token: None,
            digest: Default::default(),
            // Browsers share cookies between the ports of a host.
            cookie_name: format!("penstock-{}", self.port),
            is_secure: self.is_secure,
        };
        tokio::task::spawn_blocking(move || self.handle(call)).await.map_err(Refusal::internal)?
    }

    fn handle(&self, mut call: Call) -> Result<Response> {
        let (route, handler) = (&self.endpoint.description.route, &self.endpoint.handler);
        if let Some(role) = route.role {
            let secret = call.secret().ok_or_else(unauthenticated)?;
            let token = match route.signs_in {
                true => self.state.token_to_trade(secret)?,
                false => self.state.token_of(secret)?,
            };
            call.token.insert(token.ok_or_else(unauthenticated)?).role.require(role)?;
        }
        let mut response = handler(&self.state, &mut call)?;
        *response.status_mut() = route.status;
        Ok(response)
    }
}
