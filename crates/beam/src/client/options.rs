//! The pipeline options of a job.

use penstock_cluster::{Job, StreamJob};
use prost_types::Struct;
use prost_types::value::Kind;
use serde_json::{Value, json};

/// Flink restarts a stream this often, and then the submitter takes over. So a job whose submitter
/// is gone ends.
const STREAM_RETRIES: u32 = 3;

/// Runners put the name into ids and paths.
pub fn job_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

pub fn for_job(job: &Job, chosen: &[(String, Value)]) -> Struct {
    // Flink starts every stage in as many slots as this says, with or without a task for them.
    let widest = job.stages.iter().map(|stage| stage.tasks).max().unwrap_or(1);
    let own = vec![
        ("parallelism", json!(widest.min(job.parallelism).max(1))),
        ("enable_spark_metric_sinks", json!(false)),
    ];
    options(&job.name, own, chosen)
}

pub fn for_stream(job: &StreamJob, chosen: &[(String, Value)]) -> Struct {
    let url = |path: &std::path::Path| json!(format!("file://{}", path.display()));
    let mut own = vec![
        ("streaming", json!(true)),
        ("parallelism", json!(if job.windows.is_some() { job.parallelism } else { 1 })),
        // A checkpoint opens only with as many key groups as it was taken with.
        ("max_parallelism", json!(4096)),
        // The source is polled once in a bundle.
        ("max_bundle_time_mills", json!(100)),
        ("checkpointing_interval", json!(job.checkpoint_millis)),
        // Where the source stands is state only once its bundle has ended.
        ("finish_bundle_before_checkpointing", json!(true)),
        ("state_backend", json!("filesystem")),
        ("state_backend_storage_path", url(&job.checkpoints)),
        ("externalized_checkpoints_enabled", json!(true)),
        ("retain_externalized_checkpoints_on_cancellation", json!(true)),
        ("number_of_execution_retries", json!(STREAM_RETRIES)),
        ("execution_retry_delay", json!(1000)),
    ];
    own.extend(job.restores.as_deref().map(|path| ("savepoint_path", url(path))));
    options(&job.name, own, chosen)
}

/// A runner ignores the options of the others.
fn options(name: &str, mut own: Vec<(&str, Value)>, chosen: &[(String, Value)]) -> Struct {
    own.extend(["job_name", "app_name"].map(|option| (option, json!(job_name(name)))));
    let own = own.iter().map(|(name, value)| (*name, value));
    let all = own.chain(chosen.iter().map(|(name, value)| (name.as_str(), value)));
    let field = |(name, value)| (format!("beam:option:{name}:v1"), to_proto(value));
    Struct { fields: all.map(field).collect() }
}

fn to_proto(value: &Value) -> prost_types::Value {
    match value {
        Value::Null => Kind::NullValue(0).into(),
        Value::Bool(flag) => (*flag).into(),
        // A protobuf number is a double, which Java does not read as an integer.
        Value::Number(number) => number.to_string().into(),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Vec::from_iter(items.iter().map(to_proto)).into(),
        Value::Object(members) => {
            let fields = members.iter().map(|(name, value)| (name.clone(), to_proto(value)));
            Kind::StructValue(Struct { fields: fields.collect() }).into()
        }
    }
}

#[cfg(test)]
mod tests {
    use penstock_cluster::JobStage;

    use super::*;

    #[test]
    fn parallelism_is_that_of_the_widest_stage_unless_chosen() {
        let parallelism = |tasks, chosen: &[(String, Value)]| {
            let stage = JobStage { name: "a".into(), payload: vec![], tasks, after: vec![] };
            let job = Job { name: "job".into(), parallelism: 4, stages: vec![stage] };
            for_job(&job, chosen).fields["beam:option:parallelism:v1"].clone()
        };
        assert_eq!(parallelism(1, &[]), "1".into());
        assert_eq!(parallelism(64, &[]), "4".into());
        assert_eq!(parallelism(1, &[("parallelism".into(), json!(7))]), "7".into());
    }
}
