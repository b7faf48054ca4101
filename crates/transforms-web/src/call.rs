//! One call: its request, its repeats and its reply.

use std::io::Read;
use std::time::{Duration, Instant};

use penstock_core::{Code, Error, Result, Run, quoted};
use penstock_files::charset::Charset;
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::{Value, ValueType};
use penstock_hop_workflow::{interruptibly, root_cause};
use reqwest::blocking::RequestBuilder;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode};

use crate::client::Server;

const LARGEST_REPLY: u64 = 256 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// A part of the request.
pub enum Part {
    Url,
    Method,
    Body,
    Header(String),
    Query(String),
    Matrix(String),
}

#[derive(Default)]
pub struct Retries {
    pub times: u32,
    pub delay: Duration,
    pub statuses: Vec<u16>,
    pub methods: Vec<String>,
}

pub struct Call {
    pub server: Server,
    pub url: String,
    pub method: String,
    pub media_type: Option<&'static str>,
    pub parts: Vec<(Part, Column)>,
    pub retries: Retries,
    /// Takes the place of the one that the reply names.
    pub charset: Option<Charset>,
    pub is_binary: bool,
    pub fails_on_401: bool,
    pub code: &'static str,
}

struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

pub fn part(cx: &PlanContext, part: Part, field: &str) -> Result<(Part, Column)> {
    let column = cx.main().column(&cx.resolve(field))?;
    let is_raw = matches!(part, Part::Body) && column.field().kind == ValueType::Binary;
    Ok((part, if is_raw { column } else { column.as_type(cx.rules(), ValueType::String)? }))
}

impl Call {
    fn request(&self, values: &[Value]) -> Result<(String, RequestBuilder)> {
        let given = || {
            self.parts
                .iter()
                .map(|(part, _)| part)
                .zip(values.iter().map(|own| own.as_str().unwrap_or_default()))
        };
        let mut url = self
            .server
            .url(given().find(|own| matches!(own.0, Part::Url)).map_or(&self.url, |own| own.1))?;
        let name = given()
            .find(|own| matches!(own.0, Part::Method))
            .map_or(&*self.method, |own| own.1)
            .trim()
            .to_uppercase();
        let method: Method = name
            .parse()
            .map_err(|_| Error::bad_value(format!("{} is no HTTP method", quoted(&name))))?;
        let (mut headers, has_body) =
            (HeaderMap::new(), ![Method::GET, Method::HEAD, Method::OPTIONS].contains(&method));
        for (part, text) in given() {
            match part {
                Part::Query(name) => _ = url.query_pairs_mut().append_pair(name, text),
                Part::Matrix(name) => {
                    url.set_path(&format!("{};{}={}", url.path(), escaped(name), escaped(text)))
                }
                Part::Header(name) => {
                    let pair =
                        HeaderName::try_from(name).ok().zip(HeaderValue::from_str(text).ok());
                    let (name, value) = pair.ok_or_else(|| {
                        Error::bad_value(format!(
                            "the header {} holds a character that no header may",
                            quoted(name)
                        ))
                    })?;
                    headers.append(name, value);
                }
                Part::Url | Part::Method | Part::Body => {}
            }
        }
        headers.remove(CONTENT_LENGTH);
        let mut request = self.server.request(method, url);
        for name in ["Accept", "Content-Type"].into_iter().take(1 + usize::from(has_body)) {
            request =
                self.media_type.into_iter().fold(request, |request, own| request.header(name, own));
        }
        let body =
            self.parts.iter().zip(values).find(|((part, _), _)| matches!(part, Part::Body)).map(
                |(_, value)| match value {
                    Value::Binary(bytes) => bytes.clone(),
                    other => other.as_str().unwrap_or_default().into(),
                },
            );
        Ok((
            name,
            if has_body { request.body(body.unwrap_or_default()) } else { request }
                .headers(headers),
        ))
    }

    /// Gives the body, the status, the time and the headers.
    pub fn make(&self, values: &[Value], run: &Run) -> Result<[Value; 4]> {
        let (started, mut retries) = (Instant::now(), 0);
        let reply = loop {
            let (method, request) = self.request(values)?;
            let may_repeat =
                self.retries.methods.iter().any(|own| own.eq_ignore_ascii_case(&method));
            let is_refusal = |status: StatusCode| {
                may_repeat && self.retries.statuses.contains(&status.as_u16())
                    || self.fails_on_401 && status == StatusCode::UNAUTHORIZED
            };
            match interruptibly(run, || send(request)).and_then(|own| {
                if is_refusal(own.status) {
                    Err(Error::failed(format!("the server answers {}", own.status)))
                } else {
                    Ok(own)
                }
            }) {
                Err(error)
                    if error.code == Code::Failed && may_repeat && retries < self.retries.times =>
                {
                    run.sleep(
                        self.retries.delay.saturating_mul(1 << retries.min(20)).min(LONGEST_WAIT),
                    )?;
                    retries += 1;
                }
                other => break other?,
            }
        };
        let declared = reply.headers.get(CONTENT_TYPE).and_then(|own| {
            Some(
                own.to_str()
                    .ok()?
                    .to_lowercase()
                    .split_once("charset=")?
                    .1
                    .split(';')
                    .next()?
                    .trim_matches(['"', ' '])
                    .to_owned(),
            )
        });
        let charset = self.charset.clone().map_or_else(
            || Charset::named(&declared.filter(|_| !self.is_binary).unwrap_or_default()),
            Ok,
        )?;
        let header =
            |name: &HeaderName| {
                let mut all =
                    Vec::from_iter(reply.headers.get_all(name).iter().map(|own| {
                        serde_json::Value::from(String::from_utf8_lossy(own.as_bytes()))
                    }));
                (name.to_string(), if all.len() == 1 { all.remove(0) } else { all.into() })
            };
        let headers = Value::String(
            serde_json::Value::from_iter(reply.headers.keys().map(header)).to_string(),
        );
        let body = if self.is_binary {
            Value::Binary(reply.body)
        } else {
            Value::String(charset.decode(&reply.body).into_owned())
        };
        Ok([
            body,
            Value::Integer(reply.status.as_u16().into()),
            Value::Integer(started.elapsed().as_millis() as i64),
            headers,
        ])
    }
}

fn escaped(text: &str) -> String {
    percent_encoding::utf8_percent_encode(
        text,
        const { &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.') },
    )
    .to_string()
}

fn send(request: RequestBuilder) -> Result<Reply> {
    // The rest of the URL may hold a key.
    let fault = |cause: reqwest::Error| {
        let server = cause.url().map(|own| own.origin().ascii_serialization()).unwrap_or_default();
        Error::failed(format!("the call to {server} failed: {}", root_cause(&cause.without_url())))
    };
    let (response, mut body) = (request.send().map_err(fault)?, Vec::new());
    let (status, headers) = (response.status(), response.headers().clone());
    match response
        .take(LARGEST_REPLY + 1)
        .read_to_end(&mut body)
        .map_err(|cause| Error::failed(format!("the reply broke off: {}", root_cause(&cause))))?
        as u64
    {
        0..=LARGEST_REPLY => Ok(Reply { status, headers, body }),
        _ => Err(Error::limit("a reply is larger than 256 MB")),
    }
}
