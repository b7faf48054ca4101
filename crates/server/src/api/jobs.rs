//! Jobs, and the feeds of their logs and of events.

use penstock_control::drawing::Drawing;
use penstock_control::protocol::Sample;
use penstock_control::{Event, Job, Refusal, Result};
use penstock_control_store::JobFilter;
use penstock_rest::{Call, Feed, Json, Message, Query, get};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Endpoints, State};
use crate::jobs::log::{LogLine, Reader};
use crate::jobs::{GRAPH, SAMPLES};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Following {
    /// Keeps the feed open for what is yet to come.
    #[serde(default)]
    follow: bool,
    /// The id of the last message that was seen. `Last-Event-ID` overrides it.
    after: Option<u64>,
}

impl Following {
    fn start(&self, call: &Call) -> Option<u64> {
        call.header("last-event-id").and_then(|id| id.parse().ok()).or(self.after)
    }
}

pub fn all() -> Endpoints {
    vec![
        get("/jobs", "Lists jobs").to(|server: State, _, Query(filter): Query<JobFilter>| {
            server.show(|own| own.jobs(filter))
        }),
        get("/jobs/{job}", "Shows a job").to(|server: State, call, ()| job(server, call).map(Json)),
        get("/jobs/{job}/graph", "Shows what a job runs").to(|server: State, call, ()| {
            let drawing = serde_json::from_str::<Drawing>(&file(server, call, GRAPH)?);
            drawing.map(Json).map_err(|_| Refusal::missing("graph of the job", call.path("job")))
        }),
        get("/jobs/{job}/samples", "Lists a job's counters over time").to(
            |server: State, call, ()| {
                let text = file(server, call, SAMPLES)?;
                Ok(Json(Vec::<Sample>::from_iter(
                    text.lines().filter_map(|line| serde_json::from_str(line).ok()),
                )))
            },
        ),
        get("/jobs/{job}/logs", "Sends a job's log, until the job ends if it is followed").to(logs),
        get("/events", "Sends past events or, if followed, new ones").to(events),
    ]
}

fn job(server: State, call: &Call) -> Result<Job> {
    server.read(|records| records.get(call.path("job")))
}

/// It is empty until the job has written it.
fn file(server: State, call: &Call, name: &str) -> Result<String> {
    Ok(std::fs::read_to_string(server.folder().job(job(server, call)?.id).join(name))
        .unwrap_or_default())
}

fn logs(
    server: State,
    call: &mut Call,
    Query(following): Query<Following>,
) -> Result<Feed<LogLine>> {
    let (id, server, secret) =
        (job(server, call)?.id, server.clone(), call.secret().unwrap_or_default().to_owned());
    let mut reader =
        Reader { folder: server.folder().job(id), place: following.start(call).unwrap_or(0) };
    Ok(Feed::new(move || {
        let goes_on = following.follow
            && server.read(|records| {
                let is_live =
                    records.get::<Job>(id)?.is_live() || server.handles.lock().contains_key(&id);
                Ok(is_live && records.token_of(&secret)?.is_some())
            })?;
        Ok(Some(reader.read()?).filter(|lines| goes_on || !lines.is_empty()))
    }))
}

fn events(
    server: State,
    call: &mut Call,
    Query(following): Query<Following>,
) -> Result<Feed<Event>> {
    let (server, secret) = (server.clone(), call.secret().unwrap_or_default().to_owned());
    let mut after = match following.start(call) {
        None if following.follow => server.read(|records| records.last_event())?,
        given => given.map_or(0, |number| number.try_into().unwrap_or(i64::MAX)),
    };
    Ok(Feed::new(move || {
        server.read(|records| {
            let events = records.events_after(after)?;
            after = events.last().map_or(after, |(number, _)| *number);
            let goes_on =
                records.token_of(&secret)?.is_some() && (following.follow || !events.is_empty());
            Ok(goes_on.then(|| events.into_iter().map(|(id, data)| Message { id, data }).collect()))
        })
    }))
}
