//! What a handler can answer with.

use std::fs::File;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use penstock_control::Result;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Json;

const FEED_PAUSE: Duration = Duration::from_millis(100);
const OPEN_METRICS: &str = "application/openmetrics-text";

pub trait Reply {
    fn respond(self) -> Response;

    /// The `content` of an OpenAPI response, if it has any.
    fn describe(schemas: &mut SchemaGenerator) -> Option<Value>;
}

pub(crate) fn binary() -> Value {
    json!({ "type": "string", "format": "binary" })
}

impl Reply for () {
    fn respond(self) -> Response {
        Response::default()
    }

    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        None
    }
}

impl<T: Serialize + JsonSchema> Reply for Json<T> {
    fn respond(self) -> Response {
        axum::Json(self.0).into_response()
    }

    fn describe(schemas: &mut SchemaGenerator) -> Option<Value> {
        Some(json!({ "application/json": { "schema": schemas.subschema_for::<T>() } }))
    }
}

pub struct Prometheus(pub String);

impl Reply for Prometheus {
    fn respond(self) -> Response {
        ([(CONTENT_TYPE, format!("{OPEN_METRICS}; version=1.0.0; charset=utf-8"))], self.0)
            .into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        Some(json!({ OPEN_METRICS: { "schema": { "type": "string" } } }))
    }
}

/// A ZIP.
pub struct Download(pub File);

impl Reply for Download {
    fn respond(self) -> Response {
        let bytes =
            tokio_util::io::ReaderStream::with_capacity(tokio::fs::File::from(self.0), 1 << 16);
        ([(CONTENT_TYPE, "application/zip")], Body::from_stream(bytes)).into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        Some(json!({ "application/zip": { "schema": binary() } }))
    }
}

pub struct Message<T> {
    /// A client that comes back sends the last one as `Last-Event-ID`.
    pub id: i64,
    pub data: T,
}

type Poll = dyn FnMut() -> Option<Vec<Event>> + Send;

/// Server-sent events, each with a `T` as JSON.
pub struct Feed<T>(Arc<Mutex<Poll>>, PhantomData<T>);

impl<T: Serialize> Feed<T> {
    /// `poll` gives what is new, or `None` at the end. After nothing new, there is a pause.
    pub fn new(mut poll: impl FnMut() -> Result<Option<Vec<Message<T>>>> + Send + 'static) -> Self {
        let event =
            |own: Message<T>| Event::default().id(own.id.to_string()).json_data(own.data).ok();
        let poll = move || poll().ok()??.into_iter().map(event).collect();
        Self(Arc::new(Mutex::new(poll)), PhantomData)
    }
}

impl<T: JsonSchema> Reply for Feed<T> {
    fn respond(self) -> Response {
        let next = |poll: Arc<Mutex<Poll>>| async move {
            let own = poll.clone();
            let events = tokio::task::spawn_blocking(move || own.lock()()).await.ok()??;
            if events.is_empty() {
                tokio::time::sleep(FEED_PAUSE).await;
            }
            Some((stream::iter(events), poll))
        };
        let events = stream::unfold(self.0, next).flatten().map(Ok::<_, std::convert::Infallible>);
        Sse::new(events).keep_alive(KeepAlive::default()).into_response()
    }

    fn describe(schemas: &mut SchemaGenerator) -> Option<Value> {
        let data = schemas.subschema_for::<T>();
        Some(json!({ "text/event-stream": { "x-data": data } }))
    }
}
