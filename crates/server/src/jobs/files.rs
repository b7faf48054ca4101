//! What a job's folder holds beside the project and the log.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use penstock_control::protocol::{Assignment, Sample};
use penstock_control::runtime_configuration::to_text;
use penstock_control::{Result, Settings, word};
use serde_json::json;

pub const GRAPH: &str = "graph.json";
pub const SAMPLES: &str = "samples.jsonl";
/// Beyond this, every other sample is dropped.
const MOST_SAMPLE_BYTES: u64 = 2 << 20;

/// The assignment's secrets must not be filled in yet.
pub fn write_configuration(
    folder: &Path,
    settings: &Settings,
    assignment: &Assignment,
) -> Result<()> {
    let mut config = Vec::from_iter(
        settings.billing_tag.iter().map(|tag| format!("billing-tag = {}", json!(tag))),
    );
    config.push(format!("output-catalog.hrn = {}", json!(settings.output_catalog)));
    let inputs = settings.input_catalogs.iter();
    config.extend(
        inputs.map(|(id, name)| format!("input-catalogs.{}.hrn = {}", json!(id), json!(name))),
    );
    let set = &assignment.job.catalog_versions;
    let base =
        set.output_catalog.base_version.map(|base| format!("output-catalog.base-version = {base}"));
    let inputs = set.input_catalogs.iter().map(|(id, input)| {
        let since =
            input.since_version.map_or(String::new(), |since| format!(", since-version = {since}"));
        let (id, kind, version) = (json!(id), word(input.processing_type), input.version);
        format!(
            "input-catalogs.{id} {{ processing-type = \"{kind}\"{since}, version = {version} }}"
        )
    });
    let block = |name: &str, lines: Vec<String>| {
        format!(
            "{name} {{\n{}}}\n",
            String::from_iter(lines.iter().map(|line| format!("  {line}\n")))
        )
    };
    let job = block("pipeline.job.catalog-versions", base.into_iter().chain(inputs).collect());
    fs::write(folder.join("pipeline-config.conf"), block("pipeline.config", config))?;
    fs::write(folder.join("pipeline-job.conf"), job)?;
    Ok(fs::write(folder.join("application.properties"), to_text(&assignment.properties))?)
}

pub fn append_sample(folder: &Path, sample: &Sample) -> Result<()> {
    let path = folder.join(SAMPLES);
    if path.metadata().is_ok_and(|own| own.len() > MOST_SAMPLE_BYTES) {
        let all = fs::read_to_string(&path)?;
        fs::write(&path, String::from_iter(all.split_inclusive('\n').step_by(2)))?;
    }
    let mut file = File::options().append(true).create(true).open(path)?;
    Ok(file.write_all((serde_json::to_string(sample)? + "\n").as_bytes())?)
}
