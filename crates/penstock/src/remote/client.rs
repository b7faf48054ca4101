//! Requests to the server.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use penstock_control::Refusal;
use penstock_core::{Code, Error, Result, Secret};
use reqwest::Method;
use reqwest::blocking::{Body, RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::printer::Format;
use crate::options::DataFlag;

const TOKEN_VARIABLE: &str = "PENSTOCK_TOKEN";
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
pub const POLL_PAUSE: Duration = Duration::from_millis(100);

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct ConnectionFlags {
    /// The server, with its token in PENSTOCK_TOKEN [default: the one of the data folder]
    #[arg(long, value_name = "URL", env = "PENSTOCK_SERVER", global = true)]
    server: Option<String>,
    #[command(flatten)]
    data: DataFlag,
    /// A certificate to trust, as PEM
    #[arg(long, value_name = "FILE", env = "PENSTOCK_CA_FILE", global = true)]
    ca_file: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, global = true)]
    format: Format,
}

pub struct Client {
    http: reqwest::blocking::Client,
    base: Url,
    token: Secret,
    pub format: Format,
}

impl ConnectionFlags {
    pub fn connect(&self) -> Result<Client> {
        let read = |path: &Path| {
            let text = std::fs::read_to_string(path).map_err(|cause| {
                Error::io("read", path, cause)
                    .hint("start `penstock serve`, or give --server and PENSTOCK_TOKEN")
            });
            text.map(|text| text.trim().to_owned())
        };
        let url = self.server.clone().map_or_else(|| read(&self.data.folder()?.url()), Ok)?;
        let token = match std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty()) {
            Some(token) => token,
            // The local admin token goes to no other server.
            None if self.server.is_some() => {
                return Err(Error::invalid(format!("--server needs {TOKEN_VARIABLE}")));
            }
            None => read(&self.data.folder()?.admin_token())?,
        };
        let base = Url::parse(&url).ok().filter(|url| url.scheme().starts_with("http"));
        let base = base.ok_or_else(|| Error::invalid(format!("{url} is no http or https URL")))?;
        let mut http =
            reqwest::blocking::Client::builder().timeout(None).connect_timeout(CONNECT_PATIENCE);
        http = http
            .tls_built_in_root_certs(base.scheme() == "https")
            .redirect(reqwest::redirect::Policy::none());
        if self.server.is_none() {
            http = http.no_proxy();
        }
        if let Some(path) = &self.ca_file {
            let certificate = reqwest::Certificate::from_pem(read(path)?.as_bytes());
            http = http.add_root_certificate(certificate.map_err(Error::invalid)?);
        }
        let http = http.build().map_err(Error::invalid)?;
        Ok(Client { http, base, token: Secret::new(token.trim()), format: self.format })
    }
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value)
        .map_err(|cause| Error::invalid(format!("the server's answer is not understood: {cause}")))
}

impl Client {
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("v1").extend(path);
        }
        self.http.request(method, url).bearer_auth(self.token.expose())
    }

    /// What is not there fails with `Code::MissingFile`.
    pub fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().map_err(|cause| self.lost(&cause))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let code = if status == 404 { Code::MissingFile } else { Code::Invalid };
        Err(match serde_json::from_reader::<_, Refusal>(response) {
            Ok(refusal) => Error::new(code, refusal),
            Err(_) => Error::invalid(format!("{} answered {status}", self.base)),
        })
    }

    fn lost(&self, cause: &dyn std::error::Error) -> Error {
        let root = std::iter::successors(Some(cause), |own| own.source()).last().unwrap_or(cause);
        Error::new(Code::Io, format!("cannot talk to the server at {}: {root}", self.base))
    }

    fn json(&self, request: RequestBuilder) -> Result<Value> {
        serde_json::from_reader(BufReader::new(self.send(request)?))
            .map_err(|cause| self.lost(&cause))
    }

    pub fn get(&self, path: &[&str]) -> Result<Value> {
        self.json(self.request(Method::GET, path))
    }

    pub fn find(&self, path: &[&str]) -> Result<Option<Value>> {
        match self.get(path) {
            Err(error) if error.code == Code::MissingFile => Ok(None),
            found => found.map(Some),
        }
    }

    pub fn write(&self, method: Method, path: &[&str], body: &impl Serialize) -> Result<Value> {
        let body = serde_json::to_vec(body).map_err(Error::internal)?;
        self.json(self.request(method, path).header("content-type", "application/json").body(body))
    }

    pub fn post(&self, path: &[&str], body: &impl Serialize) -> Result<Value> {
        self.write(Method::POST, path, body)
    }

    pub fn upload(&self, name: &str, zip: std::fs::File) -> Result<Value> {
        self.json(
            self.request(Method::POST, &["packages"])
                .query(&[("name", name)])
                .body(Body::from(zip)),
        )
    }

    /// Follows the pages, until it has `at_most` items.
    pub fn list(
        &self,
        path: &[&str],
        filters: &[(&str, Option<String>)],
        at_most: usize,
    ) -> Result<Vec<Value>> {
        let (mut items, mut cursor) = (Vec::new(), None);
        while items.len() < at_most {
            let paging =
                [("cursor", cursor), ("limit", Some((at_most - items.len()).min(1000) as i64))];
            let mut page =
                self.json(self.request(Method::GET, path).query(filters).query(&paging))?;
            items.extend(typed::<Vec<Value>>(page["items"].take())?);
            cursor = page["next"].as_i64();
            if cursor.is_none() {
                break;
            }
        }
        Ok(items)
    }

    pub fn all(&self, path: &[&str]) -> Result<Vec<Value>> {
        self.list(path, &[], usize::MAX)
    }

    /// Reads server-sent events to their end.
    pub fn feed(
        &self,
        path: &[&str],
        follows: bool,
        mut take: impl FnMut(Value) -> Result<()>,
    ) -> Result<()> {
        let response = self.send(self.request(Method::GET, path).query(&[("follow", follows)]))?;
        for line in BufReader::new(response).lines() {
            if let Some(data) = line.map_err(|cause| self.lost(&cause))?.strip_prefix("data:") {
                take(serde_json::from_str(data).map_err(|cause| self.lost(&cause))?)?;
            }
        }
        Ok(())
    }

    /// Asks again until `is_done`.
    pub fn await_until(&self, path: &[&str], is_done: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            match self.get(path)? {
                found if is_done(&found) => return Ok(found),
                _ => std::thread::sleep(POLL_PAUSE),
            }
        }
    }
}
