//! Pipelines, their versions, and operations on those.

use penstock_control::{
    Arguments, CatalogVersions, Decision, Job, Mode, NewPipeline, Operation, OperationType,
    Pipeline, PipelinePatch, Refusal, Result, Role, Settings, Version, VersionState, word,
};
use penstock_control_store::{Entity, JobSummary, Page, Paging, Records, Submission};
use penstock_rest::{Call, Json, OptionalJson, Query, delete, get, patch, post};
use schemars::JsonSchema;
use serde::Serialize;
use uuid::Uuid;

use super::{Endpoints, State};

const PIPELINE: &str = "/pipelines/{pipeline}";
const VERSIONS: &str = "/pipelines/{pipeline}/versions";
const VERSION: &str = "/pipelines/{pipeline}/versions/{version}";
const RECENT_JOBS: u32 = 10;

#[derive(JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
struct PipelineStatus {
    #[serde(flatten)]
    pipeline: Pipeline,
    /// The active version, or else the newest.
    current_version: Option<Version>,
    /// Newest first.
    recent_jobs: Vec<JobSummary>,
}

fn status(records: &Records, pipeline: Pipeline) -> Result<PipelineStatus> {
    let recent_jobs = records.recent_jobs(pipeline.id, RECENT_JOBS)?;
    Ok(PipelineStatus {
        current_version: records.current_version(pipeline.id)?,
        recent_jobs,
        pipeline,
    })
}

fn pipeline(records: &Records, call: &Call) -> Result<Pipeline> {
    records.named(call.path("pipeline"))
}

fn version(records: &Records, call: &Call) -> Result<Version> {
    records.numbered(pipeline(records, call)?.id, call.path("version"))
}

pub fn all() -> Endpoints {
    let under = |end: &str| format!("{VERSION}/{end}");
    let mut all = vec![
        get("/pipelines", "Lists pipelines with their states").to(
            |server: State, _, Query(paging): Query<Paging>| {
                server.show(|records| {
                    let Page { items, next } = records.page(&[], paging)?;
                    let items =
                        items.into_iter().map(|own| status(records, own)).collect::<Result<_>>()?;
                    Ok(Page { items, next })
                })
            },
        ),
        post("/pipelines", "Creates a pipeline").to(
            |server: State, call, Json(new): Json<NewPipeline>| {
                server.once(call, |own| {
                    own.add_named(&new.name.clone(), new.create(Uuid::new_v4(), own.now)?)
                })
            },
        ),
        get(PIPELINE, "Shows a pipeline")
            .to(|server: State, call, ()| server.show(|own| status(own, pipeline(own, call)?))),
        patch(PIPELINE, "Changes a pipeline's description or contact").to(
            |server: State, call, Json(change): Json<PipelinePatch>| {
                server.write(|own| {
                    let changed = change.apply(pipeline(own, call)?)?;
                    own.put(&changed).map(|()| Json(changed))
                })
            },
        ),
        delete(PIPELINE, "Deletes a pipeline with its versions and jobs").to(
            |server: State, call, ()| {
                server.write(|own| own.delete_pipeline(&pipeline(own, call)?))
            },
        ),
        get(VERSIONS, "Lists a pipeline's versions").to(
            |server: State, call, Query(paging): Query<Paging>| {
                server.show(|own| {
                    own.page::<Version>(&[("parent", pipeline(own, call)?.id.to_string())], paging)
                })
            },
        ),
        post(VERSIONS, "Creates a version").to(
            |server: State, call, Json(settings): Json<Settings>| {
                server.once(call, |own| {
                    own.add_version(&pipeline(own, call)?, settings, &server.configuration.runners)
                })
            },
        ),
        get(VERSION, "Shows a version")
            .to(|server: State, call, ()| server.show(|own| version(own, call))),
        delete(VERSION, "Deletes a version with its jobs").to(|server: State, call, ()| {
            server.write(|own| own.delete_version(&version(own, call)?))
        }),
        get(&under("inputs"), "Finds the newest consistent set of a version's inputs").to(inputs),
        get(&under("jobs"), "Lists a version's jobs").to(children::<Job>),
        get(&under("decisions"), "Lists why jobs did or did not start").to(children::<Decision>),
        get(&under("operations"), "Lists a version's operations").to(children::<Operation>),
        get(&under("operations/{operation}"), "Shows an operation").to(
            |server: State, call, ()| {
                server.show(|records| {
                    let (key, found) = (call.path("operation"), version(records, call)?.id);
                    Some(records.get::<Operation>(key)?)
                        .filter(|own| own.version_id == found)
                        .ok_or(Refusal::missing("operation", key))
                })
            },
        ),
    ];
    all.extend(OperationType::ALL.map(|kind| {
        let route = post(
            &under(&format!("operations/{}", word(kind))),
            &format!("Sends the operation {}", word(kind)),
        );
        route.needs(Role::Operator).answers(202).to(
            move |server: State, call, OptionalJson(arguments)| {
                operate(server, call, kind, arguments)
            },
        )
    }));
    all
}

fn children<T: Entity>(
    server: State,
    call: &mut Call,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<T>>> {
    server
        .show(|records| records.page(&[("parent", version(records, call)?.id.to_string())], paging))
}

fn inputs(server: State, call: &mut Call, (): ()) -> Result<Json<CatalogVersions>> {
    let version = server.read(|records| version(records, call))?;
    server.poll_inputs(&version)?;
    let found = server.read(|records| records.history(&version, None))?.resolve(&version, false);
    found.map(Json).map_err(|why| Refusal::conflict("inconsistent_inputs", why))
}

fn operate(
    server: State,
    call: &Call,
    kind: OperationType,
    arguments: Arguments,
) -> Result<Json<Operation>> {
    let token = call.token()?;
    token.role.require(arguments.role()).map_err(|refusal| refusal.at("runtimeConfiguration"))?;
    let own = server.read(|records| version(records, call))?;
    let target = arguments
        .to_version_id
        .and_then(|id| server.read(|records| records.get::<Version>(id)).ok());
    let is_stream = |one: &Version| one.mode == Mode::Stream && one.pipeline_id == own.pipeline_id;
    let incompatibility =
        match target.filter(|target| is_stream(target) && own.state != VersionState::Ready) {
            Some(target) => server.incompatibility(&target)?,
            None => server.poll_inputs(&own).map(|()| None)?,
        };
    let runner = server.runner(&own.settings.runner).map(|runner| runner.kind).unwrap_or_default();
    let submission =
        Submission { kind, arguments, token: token.name.clone(), runner, incompatibility };
    server.once(call, |records| records.submit(version(records, call)?, submission))
}
