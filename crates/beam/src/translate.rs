//! Turns a job into a Beam pipeline. Every fusion break costs time, so there are as few as can be.

use std::collections::BTreeMap;

use penstock_cluster::{Job, JobStage, StreamJob};
use penstock_core::WindowRule;
use prost::Message;

use crate::do_fn::DoFn;
use crate::proto::{
    AccumulationMode, ClosingBehavior, Coder, Components, Environment, FunctionSpec, IsBounded,
    MergeStatus, OnTimeBehavior, OutputTime, PCollection, PTransform, ParDoPayload, Pipeline,
    SessionWindowsPayload, SideInput, SlidingWindowsPayload, Trigger, WindowingStrategy, urn,
};

const ENVIRONMENT: &str = "penstock";
const WINDOWING: &str = "global";
const TIMED_WINDOWING: &str = "timed";
pub const MAIN_INPUT: &str = "in";
pub const OUTPUT: &str = "out";

const BYTES: &str = "bytes";
const NUMBER: &str = "number";
const NUMBERS: &str = "numbers";
const PAIR: &str = "pair";
const GROUP: &str = "group";
const WINDOW: &str = "window";
const INTERVAL: &str = "interval";
const PIECE: &str = "piece";
const ROWS: &str = "rows";
const PANE: &str = "pane";
const CODERS: [(&str, &str, &[&str]); 10] = [
    (INTERVAL, urn::INTERVAL_WINDOW, &[]),
    (PIECE, urn::KV, &[BYTES, BYTES]),
    (ROWS, urn::ITERABLE, &[BYTES]),
    (PANE, urn::KV, &[BYTES, ROWS]),
    (BYTES, urn::BYTES, &[]),
    (NUMBER, urn::VARINT, &[]),
    (NUMBERS, urn::ITERABLE, &[NUMBER]),
    (PAIR, urn::KV, &[NUMBER, NUMBER]),
    (GROUP, urn::KV, &[NUMBER, NUMBERS]),
    (WINDOW, urn::GLOBAL_WINDOW, &[]),
];

pub fn translate(job: &Job, environment: Environment) -> Pipeline {
    let mut graph = Graph::new(environment);
    let mut outputs: Vec<String> = Vec::new();
    for stage in &job.stages {
        let awaited = stage.after.iter().map(|&earlier| outputs[earlier].clone()).collect();
        outputs.push(graph.add_stage(stage, awaited));
    }
    graph.finish(&[])
}

/// The transforms' names stay the same from job to job, as Flink finds their state by them.
pub fn translate_stream(job: &StreamJob, environment: Environment) -> Pipeline {
    let mut graph = Graph::new(environment);
    let start = graph.add("start".to_owned(), built_in(urn::IMPULSE, None), BYTES);
    graph.boundedness = IsBounded::Unbounded;
    if let Some(rule) = job.windows {
        graph
            .components
            .windowing_strategies
            .insert(TIMED_WINDOWING.to_owned(), timed_windowing(rule));
        graph.windowing = TIMED_WINDOWING;
    }
    let payload = bytes::Bytes::from(job.payload.clone());
    let pieces = graph.add(
        "read".to_owned(),
        par_do(&DoFn::ReadStream(payload.clone()), start, Vec::new()),
        PIECE,
    );
    if job.windows.is_some() {
        let panes = graph.add("window".to_owned(), built_in(urn::GROUP_BY_KEY, Some(pieces)), PANE);
        graph.add("fire".to_owned(), par_do(&DoFn::FireWindow(payload), panes, Vec::new()), BYTES);
    }
    graph.finish(&[urn::SPLITTABLE])
}

/// Each `add` method returns the id of its output.
struct Graph {
    components: Components,
    roots: Vec<String>,
    /// Of the outputs that are added next.
    boundedness: IsBounded,
    windowing: &'static str,
}

impl Graph {
    fn new(environment: Environment) -> Self {
        let coders = CODERS.map(|(id, kind, parts)| {
            let component_coder_ids = parts.iter().map(|&part| part.to_owned()).collect();
            (id.to_owned(), Coder { spec: Some(FunctionSpec::named(kind)), component_coder_ids })
        });
        let components = Components {
            coders: coders.into(),
            environments: [(ENVIRONMENT.to_owned(), environment)].into(),
            windowing_strategies: [(WINDOWING.to_owned(), global_windowing())].into(),
            ..Components::default()
        };
        Self {
            components,
            roots: Vec::new(),
            boundedness: IsBounded::Bounded,
            windowing: WINDOWING,
        }
    }

    fn finish(self, requirements: &[&str]) -> Pipeline {
        let requirements = requirements.iter().map(|&own| own.to_owned()).collect();
        Pipeline { components: Some(self.components), root_transform_ids: self.roots, requirements }
    }

    fn add_stage(&mut self, stage: &JobStage, awaited: Vec<String>) -> String {
        // Runners read a slash as nesting.
        let name = stage.name.replace('/', " ");
        let mut tasks = self.add(format!("{name} (start)"), built_in(urn::IMPULSE, None), BYTES);
        if stage.tasks != 1 {
            let numbering = par_do(&DoFn::NumberTasks(stage.tasks as u64), tasks, Vec::new());
            let numbers = self.add(format!("{name} (number)"), numbering, PAIR);
            tasks = self.add_reshuffle(format!("{name} (deal)"), numbers);
        }
        self.add(name, par_do(&DoFn::RunTask(stage.payload.clone().into()), tasks, awaited), BYTES)
    }

    /// Flink, Spark and Prism put their own in its place; other runners run its parts.
    fn add_reshuffle(&mut self, name: String, input: String) -> String {
        let first_part = self.roots.len();
        let grouping = built_in(urn::GROUP_BY_KEY, Some(input.clone()));
        let groups = self.add(format!("{name}/group"), grouping, GROUP);
        let ungrouping = par_do(&DoFn::Ungroup, groups, Vec::new());
        let output = self.add(format!("{name}/ungroup"), ungrouping, PAIR);
        let subtransforms = self.roots.split_off(first_part);
        let composite = PTransform { subtransforms, ..built_in(urn::RESHUFFLE, Some(input)) };
        self.insert(name, composite, &output);
        output
    }

    fn add(&mut self, name: String, transform: PTransform, coder: &str) -> String {
        let output = format!("collection{}", self.components.pcollections.len());
        let collection = PCollection {
            unique_name: output.clone(),
            coder_id: coder.to_owned(),
            is_bounded: self.boundedness.into(),
            windowing_strategy_id: self.windowing.to_owned(),
        };
        self.components.pcollections.insert(output.clone(), collection);
        self.insert(name, transform, &output);
        output
    }

    fn insert(&mut self, unique_name: String, transform: PTransform, output: &str) {
        let id = format!("transform{}", self.components.transforms.len());
        let outputs = [(OUTPUT.to_owned(), output.to_owned())].into();
        let transform = PTransform { unique_name, outputs, ..transform };
        self.components.transforms.insert(id.clone(), transform);
        self.roots.push(id);
    }
}

fn built_in(kind: &str, input: Option<String>) -> PTransform {
    let inputs = input.map(|input| (MAIN_INPUT.to_owned(), input)).into_iter().collect();
    PTransform { spec: Some(FunctionSpec::named(kind)), inputs, ..PTransform::default() }
}

fn par_do(function: &DoFn, input: String, side_inputs: Vec<String>) -> PTransform {
    let whole = SideInput {
        access_pattern: Some(FunctionSpec::named(urn::ITERABLE_SIDE_INPUT)),
        view_fn: Some(FunctionSpec::named("penstock:view:all:v1")),
        window_mapping_fn: Some(FunctionSpec::named("penstock:window_mapping:global:v1")),
    };
    let payload = ParDoPayload {
        do_fn: Some(function.to_proto()),
        side_inputs: side_inputs.iter().map(|id| (id.clone(), whole.clone())).collect(),
        restriction_coder_id: if matches!(function, DoFn::ReadStream(_)) { BYTES } else { "" }
            .to_owned(),
    };
    let mut inputs = BTreeMap::from_iter(side_inputs.into_iter().map(|id| (id.clone(), id)));
    inputs.insert(MAIN_INPUT.to_owned(), input);
    PTransform {
        spec: Some(FunctionSpec::new(urn::PAR_DO, payload.encode_to_vec())),
        inputs,
        environment_id: ENVIRONMENT.to_owned(),
        ..PTransform::default()
    }
}

fn global_windowing() -> WindowingStrategy {
    WindowingStrategy {
        window_fn: Some(FunctionSpec::named(urn::GLOBAL_WINDOWS)),
        merge_status: MergeStatus::NonMerging.into(),
        window_coder_id: WINDOW.to_owned(),
        trigger: Some(Trigger { default: Some(()) }),
        accumulation_mode: AccumulationMode::Discarding.into(),
        output_time: OutputTime::EndOfWindow.into(),
        closing_behavior: ClosingBehavior::EmitAlways.into(),
        allowed_lateness: 0,
        on_time_behavior: OnTimeBehavior::FireAlways.into(),
        environment_id: ENVIRONMENT.to_owned(),
    }
}

/// Our elements come with their windows. The runner merges, holds, fires and expires them.
fn timed_windowing(rule: WindowRule) -> WindowingStrategy {
    let span = |millis: i64| {
        Some(prost_types::Duration {
            seconds: millis / 1000,
            nanos: (millis % 1000) as i32 * 1_000_000,
        })
    };
    let (kind, payload, merges) = match rule.period {
        Some(period) => (
            urn::SLIDING_WINDOWS,
            SlidingWindowsPayload { size: span(rule.size), period: span(period) }.encode_to_vec(),
            MergeStatus::NonMerging,
        ),
        None => (
            urn::SESSION_WINDOWS,
            SessionWindowsPayload { gap_size: span(rule.size) }.encode_to_vec(),
            MergeStatus::NeedsMerge,
        ),
    };
    WindowingStrategy {
        window_fn: Some(FunctionSpec::new(kind, payload)),
        merge_status: merges.into(),
        window_coder_id: INTERVAL.to_owned(),
        closing_behavior: ClosingBehavior::EmitIfNonempty.into(),
        allowed_lateness: rule.lateness,
        on_time_behavior: OnTimeBehavior::FireIfNonempty.into(),
        ..global_windowing()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pipeline_of(stages: &[(&str, usize, &[usize])]) -> Pipeline {
        let stage = |&(name, tasks, after): &(&str, usize, &[usize])| JobStage {
            name: name.to_owned(),
            payload: name.into(),
            tasks,
            after: after.to_vec(),
        };
        let stages = stages.iter().map(stage).collect();
        translate(&Job { name: "job".into(), parallelism: 4, stages }, Environment::default())
    }

    fn roots(pipeline: &Pipeline) -> Vec<&PTransform> {
        let transforms = &pipeline.components.as_ref().unwrap().transforms;
        pipeline.root_transform_ids.iter().map(|id| &transforms[id]).collect()
    }

    fn kinds(pipeline: &Pipeline) -> Vec<&str> {
        roots(pipeline).iter().map(|root| root.spec.as_ref().unwrap().urn.as_str()).collect()
    }

    #[test]
    fn only_a_stage_of_several_tasks_is_reshuffled() {
        assert_eq!(kinds(&pipeline_of(&[("a", 1, &[])])), [urn::IMPULSE, urn::PAR_DO]);
        assert_eq!(
            kinds(&pipeline_of(&[("a", 3, &[])])),
            [urn::IMPULSE, urn::PAR_DO, urn::RESHUFFLE, urn::PAR_DO]
        );
    }

    #[test]
    fn a_stage_has_those_that_it_waits_for_as_side_inputs() {
        let pipeline =
            pipeline_of(&[("a", 3, &[]), ("b", 1, &[]), ("c", 1, &[]), ("d", 2, &[0, 2])]);
        let roots = roots(&pipeline);
        let named = |name| *roots.iter().find(|root| root.unique_name == name).unwrap();
        let last = ParDoPayload::decode(named("d").spec.clone().unwrap().payload).unwrap();
        let awaited = Vec::from_iter(last.side_inputs.keys().map(|tag| &named("d").inputs[tag]));
        assert_eq!(awaited, [&named("a").outputs["out"], &named("c").outputs["out"]]);
        assert_eq!(DoFn::from_proto(last.do_fn.unwrap()).unwrap(), DoFn::RunTask("d".into()));
    }
}
