//! How a server is reached.

use std::time::Duration;

use penstock_core::{Error, Result, quoted};
use penstock_hop_model::password;
use penstock_hop_pipeline::PlanContext;
use penstock_hop_workflow::root_cause;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::{NoProxy, Proxy, Url};
use serde::Deserialize;

const KIND: &str = "restconnection";

/// A REST connection of the project's metadata, or a transform's own settings.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Connection {
    pub base_url: Option<String>,
    pub auth_type: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub bearer_token: Option<String>,
    pub auth_header_name: Option<String>,
    pub auth_header_prefix: Option<String>,
    pub auth_header_value: Option<String>,
    pub connect_timeout: Option<String>,
    pub read_timeout: Option<String>,
    pub proxy_host: Option<String>,
    pub proxy_port: Option<String>,
    pub proxy_username: Option<String>,
    pub proxy_password: Option<String>,
    pub non_proxy_hosts: Option<String>,
    #[serde(rename = "ignoreSsl")]
    pub ignores_ssl: bool,
    #[serde(rename = "trustStoreFile")]
    pub trust_store: Option<String>,
    #[serde(rename = "keyStoreFile")]
    pub key_store: Option<String>,
}

enum Login {
    None,
    Basic(String, String),
    Header(String, String),
}

pub struct Server {
    client: Client,
    base: String,
    login: Login,
}

impl Connection {
    pub fn load(cx: &PlanContext, name: &str) -> Result<Self> {
        let (project, name) = (&cx.host().project, cx.resolve(name));
        project.metadata(KIND, &name)?.ok_or_else(|| project.missing_metadata(KIND, &name))
    }

    pub fn server(&self, cx: &PlanContext, has_headers: bool) -> Result<Server> {
        let text =
            |own: &Option<String>| cx.resolve(own.as_deref().unwrap_or_default()).trim().to_owned();
        let secret = |own: &Option<String>| {
            password(cx.variables(), own.as_deref().unwrap_or_default())
                .map(|own| own.expose().to_owned())
        };
        let millis = |own: &Option<String>| {
            text(own).parse().ok().filter(|own| *own > 0).map(Duration::from_millis)
        };
        if !text(&self.trust_store).is_empty() || !text(&self.key_store).is_empty() {
            return Err(Error::unsupported("Java's trust stores and key stores")
                .hint("name a PEM file of certificates in SSL_CERT_FILE"));
        }
        let login = match &*text(&self.auth_type) {
            "Basic" if !text(&self.username).is_empty() => {
                Login::Basic(text(&self.username), secret(&self.password)?)
            }
            "Bearer" => Login::Header(
                "Authorization".to_owned(),
                format!("Bearer {}", secret(&self.bearer_token)?),
            ),
            "API Key" | "" if !text(&self.auth_header_name).is_empty() => Login::Header(
                text(&self.auth_header_name),
                format!("{} {}", text(&self.auth_header_prefix), secret(&self.auth_header_value)?)
                    .trim()
                    .to_owned(),
            ),
            "Basic" | "API Key" | "No Auth" | "" => Login::None,
            other => {
                return Err(Error::unsupported(format!(
                    "the REST authentication {}",
                    quoted(other)
                )));
            }
        };
        let mut builder = Client::builder()
            .user_agent(concat!("penstock/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(millis(&self.connect_timeout))
            .timeout(millis(&self.read_timeout))
            .danger_accept_invalid_certs(self.ignores_ssl)
            .no_proxy();
        // A redirect must not carry a key to another server.
        builder = builder.referer(false);
        if has_headers || matches!(login, Login::Header(..)) {
            builder = builder.redirect(reqwest::redirect::Policy::custom(|step| {
                if step.previous().len() < 10
                    && step.previous().iter().all(|own| own.origin() == step.url().origin())
                {
                    step.follow()
                } else {
                    step.stop()
                }
            }));
        }
        if !text(&self.proxy_host).is_empty() {
            let proxy = Proxy::all(format!(
                "http://{}:{}",
                text(&self.proxy_host),
                text(&self.proxy_port).parse().unwrap_or(8080)
            ))
            .map_err(|_| Error::invalid("the proxy's host is no host name"))?;
            let proxy = proxy.no_proxy(NoProxy::from_string(
                &text(&self.non_proxy_hosts).replace('|', ",").replace("*.", "."),
            ));
            builder = builder.proxy(if text(&self.proxy_username).is_empty() {
                proxy
            } else {
                proxy.basic_auth(&text(&self.proxy_username), &secret(&self.proxy_password)?)
            });
        }
        let client = builder.build().map_err(|cause| {
            Error::failed(format!("cannot set up HTTP: {}", root_cause(&cause)))
        })?;
        Ok(Server { client, base: text(&self.base_url), login })
    }
}

impl Server {
    pub fn url(&self, text: &str) -> Result<Url> {
        let whole = match text.trim() {
            "" => self.base.clone(),
            text if self.base.is_empty() || text.contains("://") => text.to_owned(),
            text => format!("{}/{}", self.base.trim_end_matches('/'), text.trim_start_matches('/')),
        };
        let url = Url::parse(&whole).ok().filter(|own| ["http", "https"].contains(&own.scheme()));
        url.ok_or_else(|| {
            Error::bad_value(format!(
                "{} is no http or https URL",
                quoted(
                    whole
                        .split('?')
                        .next()
                        .and_then(|own| own.rsplit('@').next())
                        .unwrap_or_default()
                )
            ))
        })
    }

    /// A connection's login goes to the server of its base URL alone.
    pub fn request(&self, method: reqwest::Method, url: Url) -> RequestBuilder {
        let is_trusted = self.base.is_empty()
            || Url::parse(&self.base).is_ok_and(|base| base.origin() == url.origin());
        let request = self.client.request(method, url);
        match &self.login {
            Login::Basic(name, password) if is_trusted => request.basic_auth(name, Some(password)),
            Login::Header(name, value) if is_trusted => request.header(name, value),
            _ => request,
        }
    }
}

/// What both transforms can say about their server.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Access {
    /// The user for basic authentication.
    #[serde(rename = "httpLogin")]
    #[schemars(extend("inject" = "HTTP_LOGIN"))]
    login: Option<String>,
    /// The password.
    #[serde(rename = "httpPassword")]
    #[schemars(extend("inject" = "HTTP_PASSWORD"))]
    password: Option<String>,
    /// A proxy.
    #[serde(rename = "proxyHost")]
    #[schemars(extend("inject" = "PROXY_HOST"))]
    proxy_host: Option<String>,
    /// Its port.
    #[serde(rename = "proxyPort")]
    #[schemars(extend("inject" = "PROXY_PORT"))]
    proxy_port: Option<String>,
    /// Accepts any certificate.
    #[serde(rename = "ignoreSsl")]
    #[schemars(extend("inject" = "IGNORE_SSL"))]
    ignores_ssl: bool,
    /// Milliseconds to connect in.
    #[serde(rename = "connectionTimeout")]
    #[schemars(extend("inject" = "CONNECTION_TIMEOUT"))]
    connect_timeout: Option<String>,
}

impl Access {
    pub fn connection(&self, read_timeout: &Option<String>) -> Connection {
        Connection {
            auth_type: Some("Basic".to_owned()),
            username: self.login.clone(),
            password: self.password.clone(),
            proxy_host: self.proxy_host.clone(),
            proxy_port: self.proxy_port.clone(),
            connect_timeout: self.connect_timeout.clone(),
            read_timeout: read_timeout.clone(),
            ignores_ssl: self.ignores_ssl,
            ..Connection::default()
        }
    }
}
