//! Makes a call for each row, several at a time, and keeps the rows in order.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_core::{
    Batch, Batches, Code, Emitter, Error, Failure, Failures, Operator, Result, Run, Task, inputs,
    quoted,
};
use penstock_files::charset::Charset;
use penstock_hop_pipeline::{Column, PlanContext, Step};
use penstock_hop_values::{ColumnBuilder, Field, Value, ValueType};
use penstock_hop_workflow::{interruptibly, root_cause};
use reqwest::blocking::RequestBuilder;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode};

use crate::client::Server;

const IN_FLIGHT_VARIABLE: &str = "PENSTOCK_HTTP_CALLS";
const USUAL_IN_FLIGHT: usize = 4;
const ROWS_AT_ONCE: usize = 256;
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
    /// `names` are those of the fields for the body, the status, the time and the headers.
    pub fn step(self, cx: &PlanContext, names: [&str; 4]) -> Result<Step> {
        let kinds = [
            if self.is_binary { ValueType::Binary } else { ValueType::String },
            ValueType::Integer,
            ValueType::Integer,
            ValueType::String,
        ];
        let (mut output, added) = (
            cx.input().clone(),
            Vec::from_iter(kinds.into_iter().enumerate().filter(|(at, _)| !names[*at].is_empty())),
        );
        added.iter().for_each(|&(at, kind)| {
            _ = output.push(Field::new(cx.resolve(names[at]), kind).with_origin(cx.name()))
        });
        let is_safe = ["GET", "HEAD", "OPTIONS"].contains(&&*self.method)
            && !self.parts.iter().any(|(part, _)| matches!(part, Part::Method));
        let chosen = cx
            .variables()
            .get(IN_FLIGHT_VARIABLE)
            .map(|own| own.trim().parse().ok().filter(|own| (1..=64).contains(own)));
        let chosen = chosen
            .map(|own| {
                own.ok_or_else(|| {
                    Error::invalid(format!("{IN_FLIGHT_VARIABLE} must be from 1 to 64"))
                })
            })
            .transpose()?;
        let in_flight = chosen.unwrap_or(if is_safe { USUAL_IN_FLIGHT } else { 1 });
        let caller = Caller {
            call: self,
            added,
            in_flight,
            has_input: cx.main().is_connected(),
            has_error_hop: cx.has_error_hop(),
        };
        let step = Step::new(output, Task::operator(caller));
        Ok(if is_safe { step } else { step.with_effects() })
    }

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

    fn make(&self, values: &[Value], run: &Run) -> Result<[Value; 4]> {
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

struct Caller {
    call: Call,
    /// Which of a call's four values become fields.
    added: Vec<(usize, ValueType)>,
    in_flight: usize,
    has_input: bool,
    has_error_hop: bool,
}

impl Operator for Caller {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [main] = inputs(all)?;
        for batch in main.chain((!self.has_input).then(|| Ok(Batch::new(Vec::new(), 1)))) {
            let batch = batch?;
            (0..batch.len()).step_by(ROWS_AT_ONCE).try_for_each(|start| {
                self.call_all(batch.slice(start, ROWS_AT_ONCE.min(batch.len() - start)), out)
            })?;
        }
        Ok(())
    }
}

impl Caller {
    fn call_all(&self, batch: Batch, out: &mut Emitter) -> Result<()> {
        let arrays = self
            .call
            .parts
            .iter()
            .map(|(_, own)| own.values(&batch).map(|array| (array, own.field().kind)))
            .collect::<Result<Vec<_>>>()?;
        let (next, has_failed, results, run): (_, _, _, &Arc<Run>) =
            (AtomicUsize::new(0), AtomicBool::new(false), Mutex::new(Vec::new()), out.cx().run());
        let work = || {
            while !has_failed.load(Ordering::Relaxed)
                && let row = next.fetch_add(1, Ordering::Relaxed)
                && row < batch.len()
            {
                let result = arrays
                    .iter()
                    .map(|(array, kind)| Value::at(array, *kind, row))
                    .collect::<Result<Vec<_>>>()
                    .and_then(|values| self.call.make(&values, run));
                has_failed.fetch_or(
                    result
                        .as_ref()
                        .is_err_and(|own| !self.has_error_hop || own.code == Code::Cancelled),
                    Ordering::Relaxed,
                );
                results.lock().push((row, result));
            }
        };
        std::thread::scope(|scope| {
            (0..self.in_flight.min(batch.len())).for_each(|_| drop(scope.spawn(work)))
        });
        run.check()?;
        let (mut results, mut failures) = (results.into_inner(), Failures::new());
        results.sort_by_key(|(row, _)| *row);
        let mut columns =
            Vec::from_iter(self.added.iter().map(|(_, kind)| ColumnBuilder::new(*kind)));
        for (row, result) in &results {
            result.as_ref().err().into_iter().for_each(|error| {
                failures.push(Failure::new(*row, &error.message).code(self.call.code))
            });
            columns.iter_mut().zip(&self.added).try_for_each(|(column, (at, _))| {
                column.push(result.as_ref().map_or(&Value::Null, |own| &own[*at]))
            })?;
        }
        let called = batch.slice(0, results.len());
        out.emit_checked(
            called.clone(),
            called.append(columns.iter_mut().map(ColumnBuilder::finish)),
            failures,
        )
    }
}
