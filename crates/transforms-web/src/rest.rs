//! REST client

use std::time::Duration;

use penstock_core::{Error, Result};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{Call, Part, Retries, part};
use crate::client::{Access, Connection};

/// Calls a web service for each row, or once if no hop comes in, and adds the reply, whatever its status.
///
/// # Differences from Hop
///
/// - Four `GET`, `HEAD` or `OPTIONS` calls are in flight at once, and one of any other method. The
///   variable `PENSTOCK_HTTP_CALLS` sets that number for all.
/// - A call with headers of its own follows no redirect to another server.
/// - The names of the reply's headers are in lower case.
///
/// # Limits
///
/// - A reply may take up to 256 MB.
/// - Paging, streamed replies, split paths, OAuth and Java's key stores are not implemented.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rest {
    /// A REST connection, with the base URL, the login, the proxy and the time-outs.
    #[schemars(extend("inject" = "CONNECTION_NAME"))]
    connection_name: String,
    /// The URL.
    #[schemars(extend("inject" = "URL"))]
    url: String,
    /// Takes it from a field.
    #[serde(rename = "urlInField")]
    #[schemars(extend("inject" = "URL_IN_FIELD"))]
    is_url_in_field: bool,
    /// That field.
    #[serde(rename = "urlField")]
    #[schemars(extend("inject" = "URL_FIELD"))]
    url_field: String,
    /// The method; `GET` by default.
    #[schemars(extend("inject" = "METHOD"))]
    method: String,
    /// Takes it from a field.
    #[serde(rename = "dynamicMethod")]
    #[schemars(extend("inject" = "DYMAMIC_METHOD"))]
    is_method_in_field: bool,
    /// That field.
    #[serde(rename = "methodFieldName")]
    #[schemars(extend("inject" = "METHOD_FIELD_NAME"))]
    method_field: String,
    /// The field with the request's body.
    #[serde(rename = "bodyField")]
    #[schemars(extend("inject" = "BODY_FIELD"))]
    body_field: String,
    /// What is sent and accepted, such as `JSON`, `XML` or `TEXT PLAIN`.
    #[serde(rename = "applicationType")]
    #[schemars(extend("inject" = "APPLICATION_TYPE"))]
    media: String,
    /// The headers.
    #[serde(rename = "headers/header")]
    headers: Vec<Header>,
    /// The query's parameters.
    #[serde(rename = "parameters/parameter")]
    parameters: Vec<Parameter>,
    /// The path's parameters.
    #[serde(rename = "matrixParameters/matrixParameter")]
    matrix: Vec<MatrixParameter>,
    #[serde(rename = ".")]
    access: Access,
    /// Not implemented.
    #[serde(rename = "trustStoreFile")]
    #[schemars(extend("inject" = "TRUSTSTORE_FILE"))]
    trust_store: Option<String>,
    /// Milliseconds that the server may be silent.
    #[serde(rename = "readTimeout")]
    #[schemars(extend("inject" = "READ_TIMEOUT"))]
    read_timeout: Option<String>,
    /// How often a call is repeated before its row fails.
    #[serde(rename = "retryTimes")]
    #[schemars(extend("inject" = "RETRY_TIMES"))]
    retry_times: u32,
    /// Milliseconds before the first repeat, doubled for each further one.
    #[serde(rename = "retryDelayMs")]
    #[schemars(extend("inject" = "RETRY_DELAY_MS"))]
    retry_delay: Option<u64>,
    /// The statuses that count as a failure.
    #[serde(rename = "retryStatusCodes/retryStatusCode")]
    retry_statuses: Vec<u16>,
    /// The methods that are repeated.
    #[serde(rename = "retryMethods/retryMethod")]
    retry_methods: Vec<String>,
    /// Not implemented.
    #[serde(rename = "paginationEnabled")]
    pages: bool,
    /// Not implemented.
    #[serde(rename = "streamingEnabled")]
    streams: bool,
    /// Not implemented.
    #[serde(rename = "resultSplitPath")]
    split_path: String,
    /// Adds this field with the reply.
    #[serde(rename = "result/name")]
    #[schemars(extend("inject" = "RESULT_FIELD_NAME"))]
    body: String,
    /// That field is Binary.
    #[serde(rename = "result/binary")]
    #[schemars(extend("inject" = "RESULT_BINARY"))]
    is_binary: bool,
    /// Adds this field with its status.
    #[serde(rename = "result/code")]
    #[schemars(extend("inject" = "RESULT_CODE"))]
    status: String,
    /// Adds this field with its milliseconds.
    #[serde(rename = "result/response_time")]
    #[schemars(extend("inject" = "RESPONSE_TIME"))]
    time: String,
    /// Adds this field with its headers, as JSON.
    #[serde(rename = "result/response_header")]
    #[schemars(extend("inject" = "RESPONSE_HEADER"))]
    reply_headers: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "RestHeader")]
struct Header {
    /// The incoming field.
    #[schemars(extend("inject" = "HEADER_FIELD_FIELD"))]
    field: String,
    /// The header's name.
    #[schemars(extend("inject" = "HEADER_FIELD_NAME"))]
    name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "RestParameter")]
struct Parameter {
    /// The incoming field.
    #[schemars(extend("inject" = "PARAMETER_FIELD"))]
    field: String,
    /// Its name in the query.
    #[schemars(extend("inject" = "PARAMETER_NAME"))]
    name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MatrixParameter {
    /// The incoming field.
    #[schemars(extend("inject" = "MATRIX_PARAMETER_FIELD"))]
    field: String,
    /// Its name in the path.
    #[schemars(extend("inject" = "MATRIX_PARAMETER_NAME"))]
    name: String,
}

impl Transform for Rest {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let lacking = [
            (self.pages, "paging"),
            (self.streams, "streamed replies"),
            (!self.split_path.is_empty(), "a split path"),
        ];
        if let Some((_, what)) = lacking.into_iter().find(|own| own.0) {
            return Err(Error::unsupported(format!("the REST client's {what}")));
        }
        let single = [
            (self.is_url_in_field, Part::Url, &self.url_field),
            (self.is_method_in_field, Part::Method, &self.method_field),
            (!self.body_field.is_empty(), Part::Body, &self.body_field),
        ];
        let parts = (single.into_iter().filter(|own| own.0).map(|(_, kind, field)| (kind, field)))
            .chain(self.headers.iter().map(|own| (Part::Header(cx.resolve(&own.name)), &own.field)))
            .chain(self.matrix.iter().map(|own| (Part::Matrix(cx.resolve(&own.name)), &own.field)))
            .chain(
                self.parameters.iter().map(|own| (Part::Query(cx.resolve(&own.name)), &own.field)),
            );
        let call = Call {
            server: self.connection(cx)?.server(cx, !self.headers.is_empty())?,
            url: cx.resolve(&self.url),
            method: if self.method.is_empty() {
                "GET".to_owned()
            } else {
                cx.resolve(&self.method).to_uppercase()
            },
            media_type: Some(media_type(&self.media)),
            parts: parts.map(|(kind, field)| part(cx, kind, field)).collect::<Result<_>>()?,
            retries: Retries {
                times: self.retry_times,
                delay: Duration::from_millis(self.retry_delay.unwrap_or(200)),
                statuses: self.retry_statuses.clone(),
                methods: self.retry_methods.clone(),
            },
            charset: None,
            is_binary: self.is_binary,
            fails_on_401: false,
            code: "Rest001",
        };
        call.step(cx, [&self.body, &self.status, &self.time, &self.reply_headers])
    }
}

impl Rest {
    fn connection(&self, cx: &PlanContext) -> Result<Connection> {
        if !self.connection_name.is_empty() {
            return Connection::load(cx, &self.connection_name);
        }
        Ok(Connection {
            trust_store: self.trust_store.clone(),
            ..self.access.connection(&self.read_timeout)
        })
    }
}

fn media_type(name: &str) -> &'static str {
    match name {
        "XML" => "application/xml",
        "JSON" => "application/json",
        "OCTET STREAM" => "application/octet-stream",
        "XHTML" => "application/xhtml+xml",
        "FORM URLENCODED" => "application/x-www-form-urlencoded",
        "ATOM XML" => "application/atom+xml",
        "SVG XML" => "application/svg+xml",
        "TEXT XML" => "text/xml",
        _ => "text/plain",
    }
}
