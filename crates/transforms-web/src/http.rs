//! HTTP client

use penstock_core::Result;
use penstock_files::charset::Charset;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{Call, Part, Retries, part};
use crate::client::Access;

/// Sends a GET for each row, or one if no hop comes in, and adds the reply. Status 401 fails the row.
///
/// # Differences from Hop
///
/// - Four calls are in flight at once, or as many as the variable `PENSTOCK_HTTP_CALLS` says.
/// - The names of the reply's headers are in lower case.
///
/// # Limits
///
/// - A reply may take up to 256 MB.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Http {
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
    /// The replies' character set.
    #[schemars(extend("inject" = "ENCODING"))]
    encoding: String,
    #[serde(rename = ".")]
    access: Access,
    /// Milliseconds that the server may be silent.
    #[serde(rename = "socketTimeout")]
    #[schemars(extend("inject" = "SOCKET_TIMEOUT"))]
    read_timeout: Option<String>,
    /// The query's parameters.
    #[serde(rename = "lookup/arg")]
    arguments: Vec<Argument>,
    /// The headers.
    #[serde(rename = "lookup/header")]
    headers: Vec<Header>,
    /// Adds this field with the reply.
    #[serde(rename = "result/name")]
    #[schemars(extend("inject" = "RESULT_FIELD_NAME"))]
    body: String,
    /// Adds this field with its status.
    #[serde(rename = "result/code")]
    #[schemars(extend("inject" = "RESULT_CODE_FIELD_NAME"))]
    status: String,
    /// Adds this field with its milliseconds.
    #[serde(rename = "result/response_time")]
    #[schemars(extend("inject" = "RESPONSE_TIME_FIELD_NAME"))]
    time: String,
    /// Adds this field with its headers, as JSON.
    #[serde(rename = "result/response_header")]
    #[schemars(extend("inject" = "RESPONSE_HEADER_FIELD_NAME"))]
    reply_headers: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "HttpArgument")]
struct Argument {
    /// The incoming field.
    #[schemars(extend("inject" = "ARGUMENT_FIELD"))]
    name: String,
    /// Its name in the query.
    #[schemars(extend("inject" = "ARGUMENT_PARAMETER"))]
    parameter: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "HttpHeader")]
struct Header {
    /// The incoming field.
    #[schemars(extend("inject" = "HEADER_FIELD"))]
    name: String,
    /// The header's name.
    #[schemars(extend("inject" = "HEADER_PARAMETER"))]
    parameter: String,
}

impl Transform for Http {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let connection = self.access.connection(&self.read_timeout);
        let parts = (self.is_url_in_field.then_some((Part::Url, &self.url_field)).into_iter())
            .chain(
                self.arguments
                    .iter()
                    .filter(|own| !own.parameter.is_empty())
                    .map(|own| (Part::Query(cx.resolve(&own.parameter)), &own.name)),
            )
            .chain(
                self.headers
                    .iter()
                    .map(|own| (Part::Header(cx.resolve(&own.parameter)), &own.name)),
            );
        let call = Call {
            server: connection.server(cx, !self.headers.is_empty())?,
            url: cx.resolve(&self.url),
            method: "GET".to_owned(),
            media_type: None,
            parts: parts.map(|(kind, field)| part(cx, kind, field)).collect::<Result<_>>()?,
            retries: Retries::default(),
            charset: (!self.encoding.is_empty())
                .then(|| Charset::named(&cx.resolve(&self.encoding)))
                .transpose()?,
            is_binary: false,
            fails_on_401: true,
            code: "HTTP001",
        };
        call.step(cx, [&self.body, &self.status, &self.time, &self.reply_headers])
    }
}
