//! A request, and the typed inputs that a handler takes from it.

use std::collections::HashMap;
use std::io::Write;
use std::time::Duration;

use axum::body::Body;
use axum::http::request::Parts;
use futures::StreamExt;
use penstock_control::{Refusal, Result, Token};
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const MOST_JSON_BYTES: u64 = 1 << 20;
const MOST_DOCUMENT_BYTES: u64 = 32_000_000;
/// A sender that is silent for longer has gone.
const BODY_PATIENCE: Duration = Duration::from_secs(60);

pub struct Call {
    pub(crate) head: Parts,
    pub(crate) body: Body,
    pub(crate) path: HashMap<String, String>,
    pub(crate) token: Option<Token>,
    pub(crate) digest: Sha256,
    pub(crate) cookie_name: String,
    pub(crate) is_secure: bool,
}

impl Call {
    /// The part of the path that the route calls `{name}`.
    pub fn path(&self, name: &str) -> &str {
        self.path.get(name).map_or("", String::as_str)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    pub fn token(&self) -> Result<&Token> {
        self.token.as_ref().ok_or_else(crate::guard::unauthenticated)
    }

    /// Of the address and of what has been read of the body.
    pub fn digest(&self) -> String {
        hex::encode(self.digest.clone().chain_update(self.head.uri.to_string()).finalize())
    }

    /// Returns the body's length and SHA-256.
    pub fn copy_body(&mut self, limit: u64, to: &mut impl Write) -> Result<(u64, String)> {
        let too_large = || {
            let message = format!("it is larger than {} MB", limit / 1_000_000);
            Refusal::new(413, "too_large", message).at("body")
        };
        if self.header("content-length").and_then(|own| own.parse().ok()) > Some(limit) {
            return Err(too_large());
        }
        let (mut parts, mut length) = (std::mem::take(&mut self.body).into_data_stream(), 0);
        let runtime = tokio::runtime::Handle::current();
        loop {
            let next =
                runtime.block_on(async { tokio::time::timeout(BODY_PATIENCE, parts.next()).await });
            let part = match next {
                Ok(Some(Ok(part))) => part,
                Ok(None) => return Ok((length, hex::encode(self.digest.clone().finalize()))),
                _ => return Err(Refusal::invalid("body", "it broke off")),
            };
            length += part.len() as u64;
            if length > limit {
                return Err(too_large());
            }
            self.digest.update(&part);
            to.write_all(&part)?;
        }
    }

    fn json<T: DeserializeOwned>(&mut self, limit: u64, if_empty: &[u8]) -> Result<T> {
        let mut bytes = Vec::new();
        self.copy_body(limit, &mut bytes)?;
        let mut reader =
            serde_json::Deserializer::from_slice(if bytes.is_empty() { if_empty } else { &bytes });
        let value =
            serde_path_to_error::deserialize(&mut reader).map_err(|e| misread(e, "body"))?;
        reader.end().map_err(|cause| Refusal::invalid("body", cause)).map(|()| value)
    }
}

fn misread(error: serde_path_to_error::Error<impl std::fmt::Display>, whole: &str) -> Refusal {
    let (path, message) = (error.path().to_string(), error.inner().to_string());
    let missing = message.strip_prefix("missing field `").and_then(|rest| rest.split('`').next());
    let parts = [Some(path.as_str()).filter(|path| ![".", "?"].contains(path)), missing];
    let field = Vec::from_iter(parts.into_iter().flatten()).join(".");
    Refusal::invalid(if field.is_empty() { whole } else { &field }, message)
}

pub trait Input: Sized {
    fn take(call: &mut Call) -> Result<Self>;

    /// Adds its parameters or its body to an OpenAPI operation.
    fn describe(_operation: &mut Value, _schemas: &mut SchemaGenerator) {}
}

impl Input for () {
    fn take(_: &mut Call) -> Result<Self> {
        Ok(())
    }
}

impl<A: Input, B: Input> Input for (A, B) {
    fn take(call: &mut Call) -> Result<Self> {
        Ok((A::take(call)?, B::take(call)?))
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        A::describe(operation, schemas);
        B::describe(operation, schemas);
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned + JsonSchema> Input for Query<T> {
    fn take(call: &mut Call) -> Result<Self> {
        let pairs =
            url::form_urlencoded::parse(call.head.uri.query().unwrap_or_default().as_bytes());
        let value = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        value.map(Self).map_err(|error| misread(error, "query"))
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let all = T::json_schema(schemas).to_value();
        let parameter = |(name, schema): (&String, &Value)| {
            let required = all["required"].as_array().is_some_and(|own| own.contains(&json!(name)));
            // A parameter is left out, and never null.
            let mut schema = schema["anyOf"].get(0).unwrap_or(schema).clone();
            if let Some(kind) = schema["type"].get(0).cloned() {
                schema["type"] = kind;
            }
            json!({ "name": name, "in": "query", "required": required, "schema": schema })
        };
        if let Some(parameters) = operation["parameters"].as_array_mut() {
            parameters.extend(all["properties"].as_object().into_iter().flatten().map(parameter));
        }
    }
}

pub struct Json<T>(pub T);

impl<T: DeserializeOwned + JsonSchema> Input for Json<T> {
    fn take(call: &mut Call) -> Result<Self> {
        call.json(MOST_JSON_BYTES, b"").map(Self)
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let content = json!({ "application/json": { "schema": schemas.subschema_for::<T>() } });
        operation["requestBody"] = json!({ "required": true, "content": content });
    }
}

/// For a body that holds a whole file.
pub struct LargeJson<T>(pub T);

impl<T: DeserializeOwned + JsonSchema> Input for LargeJson<T> {
    fn take(call: &mut Call) -> Result<Self> {
        call.json(MOST_DOCUMENT_BYTES, b"").map(Self)
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        Json::<T>::describe(operation, schemas);
    }
}

/// No body counts as an empty object.
pub struct OptionalJson<T>(pub T);

impl<T: DeserializeOwned + JsonSchema> Input for OptionalJson<T> {
    fn take(call: &mut Call) -> Result<Self> {
        call.json(MOST_JSON_BYTES, b"{}").map(Self)
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        Json::<T>::describe(operation, schemas);
        operation["requestBody"]["required"] = false.into();
    }
}

/// A ZIP, which the handler reads with [`Call::copy_body`].
pub struct Upload;

impl Input for Upload {
    fn take(_: &mut Call) -> Result<Self> {
        Ok(Self)
    }

    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        let content = json!({ "application/octet-stream": { "schema": crate::reply::binary() } });
        operation["requestBody"] = json!({ "required": true, "content": content });
    }
}
