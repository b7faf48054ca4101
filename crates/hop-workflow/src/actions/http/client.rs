//! How an HTTP request reaches its server: the login, the headers and the proxy.

use std::fs::File;
use std::time::Duration;

use penstock_core::{Error, Result, quoted};
use penstock_hop_model::password;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Proxy, Url};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ActionContext;
use crate::network::root_cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);

/// How to reach the server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClientSettings {
    /// The user to log in as.
    username: String,
    /// That user's password.
    password: String,
    /// A header without a value is left out, and one with a line break fails.
    #[serde(rename = "headers/header")]
    headers: Vec<Header>,
    /// Accepts any certificate.
    ignore_ssl: bool,
    /// The proxy; empty for none.
    proxy_host: String,
    /// Its port; empty for 8080.
    proxy_port: String,
    /// The user to log in to it as.
    proxy_username: String,
    /// That user's password.
    proxy_password: String,
    /// The hosts to reach directly, between `|`. Each may start or end with `*`.
    non_proxy_hosts: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Header {
    /// The header.
    header_name: String,
    /// Its value.
    header_value: String,
}

impl ClientSettings {
    pub fn request(
        &self,
        cx: &ActionContext,
        url: Url,
        upload: Option<File>,
        timeout: Option<Duration>,
    ) -> Result<RequestBuilder> {
        let builder = Client::builder()
            .user_agent(concat!("penstock/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(timeout)
            .danger_accept_invalid_certs(self.ignore_ssl)
            .no_proxy();
        let client = self
            .proxy(cx)?
            .into_iter()
            .fold(builder, |builder, proxy| builder.proxy(proxy))
            .build();
        let client = client.map_err(|cause| {
            Error::failed(format!("cannot set up HTTP: {}", root_cause(&cause)))
        })?;
        let mut request = match upload {
            Some(file) => client.post(url).body(file),
            None => client.get(url),
        };
        let user = cx.resolve(&self.username)?;
        if !user.is_empty() {
            request =
                request.basic_auth(user, Some(password(&cx.variables, &self.password)?.expose()));
        }
        Ok(request.headers(self.headers(cx)?))
    }

    fn headers(&self, cx: &ActionContext) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for header in self.headers.iter().filter(|header| !header.header_value.is_empty()) {
            let (name, value) =
                (cx.resolve(&header.header_name)?, cx.resolve(&header.header_value)?);
            let invalid =
                |problem| Error::invalid(format!("the header {} {problem}", quoted(&name)));
            headers.insert(
                HeaderName::try_from(name.trim()).map_err(|_| invalid("has no valid name"))?,
                HeaderValue::from_bytes(value.trim().as_bytes())
                    .map_err(|_| invalid("has a line break or a control character in its value"))?,
            );
        }
        Ok(headers)
    }

    fn proxy(&self, cx: &ActionContext) -> Result<Option<Proxy>> {
        let host = cx.resolve(&self.proxy_host)?;
        if host.is_empty() {
            return Ok(None);
        }
        let port: u16 = cx.number("the proxy's port", &self.proxy_port)?.unwrap_or(8080);
        let address =
            Url::parse(&format!("http://{}:{port}", host.trim().trim_start_matches("http://")))
                .map_err(|cause| {
                    Error::invalid(format!("the proxy's host cannot be read: {cause}"))
                })?;
        let direct = cx.resolve(&self.non_proxy_hosts)?.to_ascii_lowercase();
        let proxy = Proxy::custom(move |url| {
            (!is_listed(&direct, url.host_str().unwrap_or_default())).then(|| address.clone())
        });
        Ok(Some(match cx.resolve(&self.proxy_username)?.as_str() {
            "" => proxy,
            user => proxy.basic_auth(user, password(&cx.variables, &self.proxy_password)?.expose()),
        }))
    }
}

fn is_listed(patterns: &str, host: &str) -> bool {
    patterns.split(['|', ',']).map(str::trim).any(|pattern| {
        match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
            (Some(end), _) => host.ends_with(end),
            (_, Some(start)) => host.starts_with(start),
            _ => host == pattern,
        }
    })
}
