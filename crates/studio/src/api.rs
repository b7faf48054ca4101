//! The routes under `/v1`.

use std::sync::Arc;
use std::time::Duration;

use penstock_control::rows::{ROW_COUNTS, Rows};
use penstock_control::{Refusal, Result};
use penstock_rest::{Call, Endpoint, Feed, Json, LargeJson, Query, delete, get, post, put};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Studio;
use crate::answers::{Analysis, Checks, Guesses, RunEvent, Verdict};
use crate::documents::{Content, Saving};
use crate::protocol::{Question, SampleFile, Work};
use crate::task::{Outcome, Setup};

type State<'a> = &'a Arc<Studio>;
type Answer<T> = Result<Json<Outcome<T>>>;

const PATIENCE: Duration = Duration::from_secs(60);
const LONG_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FilePath {
    /// Relative to the project.
    path: String,
}

/// A file as it is saved.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Start {
    path: String,
    #[serde(default)]
    setup: Setup,
}

/// A file as an editor holds it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Draft {
    path: String,
    /// By default, what is saved.
    content: Option<Content>,
    #[serde(default)]
    setup: Setup,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Previewing {
    draft: Draft,
    node: String,
    /// From 1 to 10,000.
    rows: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Guessing {
    draft: Draft,
    sample: SampleFile,
}

/// With those of [`penstock_rest::session_endpoints`], they are all that `ui` serves.
pub fn endpoints() -> Vec<Endpoint<Studio>> {
    let question = |path: &str, summary: &str| post(path, summary).answers(200);
    vec![
        get("/project", "Lists the project's files")
            .to(|own: State, _, ()| own.project().map(Json)),
        get("/project/plugins", "Lists transforms and actions")
            .to(|own: State, _, ()| Ok(Json((own.configuration.plugins)()))),
        get("/project/file", "Reads a file")
            .to(|own: State, _, Query(FilePath { path })| own.existing(&path)?.read().map(Json)),
        post("/project/file", "Creates a blank file")
            .to(|own: State, _, Json(FilePath { path })| own.place(&path)?.create().map(Json)),
        put("/project/file", "Saves a file, unless it has changed on disk")
            .to(|own: State, _, LargeJson(saving): LargeJson<Saving>| own.save(saving).map(Json)),
        question("/project/check", "Checks every file").to(check),
        question("/project/analysis", "Plans a file, and runs nothing").to(
            |own: State, _, LargeJson(draft)| {
                own.answer::<Analysis>(draft, Work::Analyse, PATIENCE, None)
            },
        ),
        question("/project/preview", "Gives the first rows at a node, and writes nothing").to(
            |own: State, _, LargeJson(Previewing { draft, node, rows })| {
                Refusal::unless_within("rows", rows, ROW_COUNTS)?;
                let topic = Some(format!("preview {}", draft.path));
                own.answer::<Rows>(draft, Work::Preview { node, rows }, PATIENCE, topic)
            },
        ),
        question("/project/fields", "Guesses the fields of a sample file").to(
            |own: State, _, LargeJson(Guessing { draft, sample })| {
                own.answer::<Guesses>(draft, Work::Guess(sample), PATIENCE, None)
            },
        ),
        question("/project/tests", "Runs a pipeline's unit tests").to(
            |own: State, _, Json(Start { path, setup })| {
                let draft = Draft { path, content: None, setup };
                own.answer::<Vec<Verdict>>(draft, Work::Test, LONG_PATIENCE, None)
            },
        ),
        get("/project/runs", "Lists each file's newest run")
            .to(|own: State, _, ()| Ok(Json(own.runs.list()))),
        post("/project/runs", "Runs a file").to(|own: State, _, Json(Start { path, setup })| {
            own.run(&own.question(path, None, &setup, Work::Run)?, &setup).map(Json)
        }),
        delete("/project/runs/{run}", "Stops a run").to(|own: State, call, ()| {
            own.runs.find(call.path("run")).map(|run| run.lock().cancel())
        }),
        get("/project/runs/{run}/events", "Sends what a run says, until it ends").to(events),
    ]
}

fn check(studio: State, _: &mut Call, (): ()) -> Answer<Checks> {
    let work =
        Work::Check(studio.project()?.files.into_iter().map(|own| own.path.into()).collect());
    let question = Question { work, path: ".".into(), draft: None, parameters: Default::default() };
    studio.ask(&question, &Setup::default(), LONG_PATIENCE, Some("check".into())).map(Json)
}

fn events(studio: State, call: &mut Call, (): ()) -> Result<Feed<RunEvent>> {
    let record = studio.runs.find(call.path("run"))?;
    let mut seen = call.header("last-event-id").and_then(|id| id.parse().ok()).unwrap_or(0);
    Ok(Feed::new(move || {
        let new = record.lock().events_after(seen);
        seen = new.iter().flatten().last().map_or(seen, |last| last.id as usize);
        Ok(new)
    }))
}

impl Studio {
    fn question(
        &self,
        path: String,
        content: Option<Content>,
        setup: &Setup,
        work: Work,
    ) -> Result<Question> {
        let place = self.existing(&path)?;
        let draft = content.map(|own| place.text_of(own)).transpose()?;
        Ok(Question { work, path: path.into(), draft, parameters: setup.parameters.clone() })
    }

    fn answer<T: DeserializeOwned>(
        &self,
        Draft { path, content, setup }: Draft,
        work: Work,
        patience: Duration,
        topic: Option<String>,
    ) -> Answer<T> {
        self.ask(&self.question(path, content, &setup, work)?, &setup, patience, topic).map(Json)
    }
}
