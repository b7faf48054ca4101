//! Cuts a pipeline at its windows, and finds what cannot run without end.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use penstock_core::{Error, Owner, Result, StreamRunner};
use penstock_hop_model::{PipelineFile, TransformEntry};
use penstock_hop_pipeline::Execution;

const SOURCES: [&str; 3] = ["BeamDebeziumInput", "BeamKafkaConsume", "BeamMqttInput"];
/// These can be read again from any place, and need no word of what has been stored.
const REPLAYABLE: [&str; 2] = ["BeamKafkaConsume", "RowGenerator"];
/// These look at more than one row.
const NEED_ALL_ROWS: [&str; 24] = [
    "AnalyticQuery",
    "Append",
    "BlockUntilTransformsFinish",
    "BlockingTransform",
    "Denormaliser",
    "DetectEmptyStream",
    "DetectLastRow",
    "FieldsChangeSequence",
    "Flattener",
    "GroupBy",
    "JoinRows",
    "MemoryGroupBy",
    "MergeJoin",
    "MergeRows",
    "MultiwayMergeJoin",
    "ReservoirSampling",
    "SampleRows",
    "Sequence",
    "SortRows",
    "SortedMerge",
    "Unique",
    "UniqueRowsByHashSet",
    "UnivariateStats",
    "XMLJoin",
];
/// Each run would replace what the one before wrote.
const WRITE_WHOLE_FILES: [&str; 9] = [
    "AdvancedXMLOutput",
    "AvroOutput",
    "DataStreamOutput",
    "EnhancedJsonOutput",
    "JsonOutput",
    "ParquetFileOutput",
    "SQLFileOutput",
    "TypeExitExcelWriterTransform",
    "XMLOutput",
];

const NEVER_ENDS: (&str, &str) =
    ("it needs all rows, and its input never ends", "put a Beam window before it");

type Names = IndexSet<String>;

pub struct Shape {
    pub sources: Names,
    pub windows: Names,
    /// What sees rows without end.
    open: Names,
    windowed: Names,
    /// Runs for each batch, and ends at the windows.
    pub before: PipelineFile,
    /// Runs for each window that has ended, and starts at the windows.
    pub after: PipelineFile,
}

/// `starts`, and then all that hops lead to or come from, nearest first. It goes on only from
/// those that `passes`.
pub fn reach<'a>(
    file: &PipelineFile,
    starts: impl IntoIterator<Item = &'a str>,
    is_forward: bool,
    passes: impl Fn(&str) -> bool,
) -> Names {
    let (mut found, mut at) = (Names::from_iter(starts.into_iter().map(str::to_owned)), 0);
    while let Some(name) = found.get_index(at).cloned() {
        let hops = file
            .hops
            .iter()
            .filter(|own| own.enabled && passes(&name))
            .map(|own| if is_forward { (&own.from, &own.to) } else { (&own.to, &own.from) });
        found.extend(hops.filter(|(from, _)| **from == name).map(|(_, to)| to.clone()));
        at += 1;
    }
    found
}

fn overwrites(entry: &TransformEntry) -> bool {
    let (is_on, operation) = (
        |tag: &str| entry.element.flag(tag) == Some(true),
        entry.element.text("operation_type").unwrap_or_default(),
    );
    let mode = entry.element.text("mode").unwrap_or_default().trim().to_lowercase();
    WRITE_WHOLE_FILES.contains(&&*entry.plugin)
        && !operation.replace('_', "").eq_ignore_ascii_case("outputvalue")
        || entry.plugin == "TextFileOutput" && !is_on("file/append")
        || entry.plugin == "TableOutput" && is_on("truncate")
        || entry.plugin == "DeltaOutput" && (mode == "overwrite" || mode == "replace")
}

fn aborts_as_success(entry: &TransformEntry) -> bool {
    let is_by_flag = || entry.element.flag("abort_with_error") == Some(false);
    let option = entry.element.text("abort_option");
    entry.plugin == "Abort" && option.map_or_else(is_by_flag, |own| own != "ABORT_WITH_ERROR")
}

fn names(all: &Names) -> impl Iterator<Item = &str> {
    all.iter().map(String::as_str)
}

impl Shape {
    pub fn of_stream(file: &PipelineFile) -> Result<Self> {
        Self::of(file)?.ok_or_else(|| Error::internal("this is no stream"))
    }

    /// The cluster that it runs on, if any. Rows that end fill their windows in this process.
    pub fn runner(&self, execution: &Execution) -> Result<Option<Arc<dyn StreamRunner>>> {
        if self.sources.is_empty() {
            return Ok(None);
        }
        let runner = execution.host.runners.stream_runner_for(execution)?;
        let mut sources =
            self.before.transforms.iter().filter(|own| self.sources.contains(&own.name));
        match sources.find(|own| runner.is_some() && !REPLAYABLE.contains(&&*own.plugin)) {
            Some(entry) => {
                Err(Error::unsupported("on a cluster, a stream reads only Kafka or Generate Rows")
                    .hint("run it with --runner embedded")
                    .within(&entry.name, &entry.position))
            }
            None => Ok(runner),
        }
    }

    /// A mapping's transforms know nothing of the stream that they run in.
    pub fn check_mappings(&self, owners: &[Arc<Owner>]) -> Result<()> {
        for owner in owners {
            let Some(mapping) = owner.callers.last() else { continue };
            let (kind, is_open) = (&*owner.kind, self.open.contains(&mapping.name));
            let writes = kind.ends_with("Output") && kind != "MappingOutput"
                || WRITE_WHOLE_FILES.contains(&kind);
            let (message, hint) = match () {
                () if is_open && NEED_ALL_ROWS.contains(&kind) => NEVER_ENDS,
                () if writes && (is_open || self.windowed.contains(&mapping.name)) => {
                    ("an output within a stream's mapping", "move it to the stream's own pipeline")
                }
                () => continue,
            };
            return Err(owner.blame(Error::unsupported(message).hint(hint)));
        }
        Ok(())
    }

    /// `None` for a pipeline without a source that never ends, and without a window.
    pub fn of(file: &PipelineFile) -> Result<Option<Self>> {
        let ends = file.hops.iter().filter(|hop| hop.enabled).flat_map(|hop| [&hop.from, &hop.to]);
        let connected = HashSet::<_>::from_iter(ends);
        let runs = |own: &&TransformEntry| connected.contains(&own.name);
        let named = |test: &dyn Fn(&TransformEntry) -> bool| {
            Names::from_iter(
                file.transforms
                    .iter()
                    .filter(runs)
                    .filter(|own| test(own))
                    .map(|own| own.name.clone()),
            )
        };
        let windows = named(&|own| {
            own.plugin == "BeamWindow"
                && !own
                    .element
                    .text("window_type")
                    .is_some_and(|kind| kind.eq_ignore_ascii_case("global"))
        });
        let has_window = !named(&|own| own.plugin == "BeamWindow").is_empty();
        let sources = named(&|own| {
            SOURCES.contains(&&*own.plugin)
                || has_window
                    && own.plugin == "RowGenerator"
                    && own.element.flag("never_ending") == Some(true)
        });
        if sources.is_empty() && windows.is_empty() {
            return Ok(None);
        }
        let (windowed, open) = (
            reach(file, names(&windows), true, |_| true),
            reach(file, names(&sources), true, |own| !windows.contains(own)),
        );
        let after = reach(file, names(&windowed), false, |own| !windows.contains(own));
        let rest = named(&|own| !after.contains(&own.name));
        let before = reach(
            file,
            names(&windows).chain(names(if sources.is_empty() { &rest } else { &open })),
            false,
            |_| true,
        );
        for entry in file.transforms.iter().filter(runs) {
            let [is_open, is_windowed, is_window] =
                [&open, &windowed, &windows].map(|all| all.contains(&entry.name));
            let feeds_lookup = entry.plugin == "StreamLookup"
                && entry
                    .element
                    .text("from")
                    .is_some_and(|own| open.contains(own) && !windows.contains(own));
            let (message, hint) = match () {
                () if is_windowed && !is_window && before.contains(&entry.name) && !is_open => {
                    ("it stands between two windows", "run them in two pipelines")
                }
                () if is_windowed && is_open && !is_window => (
                    "it mixes rows in windows with rows that have none",
                    "give each stream the same window",
                ),
                () if is_open && (NEED_ALL_ROWS.contains(&&*entry.plugin) || feeds_lookup) => {
                    NEVER_ENDS
                }
                () if (is_open || is_windowed) && aborts_as_success(entry) => (
                    "it would drop the rest of a batch, and the stream would go on",
                    "let it abort with an error",
                ),
                () if (is_open || is_windowed) && overwrites(entry) => (
                    "each batch or window would replace what it wrote before",
                    "append, or use a Beam output",
                ),
                () if !before.contains(&entry.name) && !after.contains(&entry.name) => (
                    "it has no part in the stream, and would never run",
                    "move it to another pipeline",
                ),
                () => continue,
            };
            return Err(Error::unsupported(message)
                .hint(hint)
                .within(&entry.name, &entry.position));
        }
        let part = |kept: &Names, cuts: &dyn Fn(&str, &str) -> bool| {
            let mut part = file.clone();
            part.transforms.retain(|own| kept.contains(&own.name));
            part.hops.retain(|own| {
                kept.contains(&own.from) && kept.contains(&own.to) && !cuts(&own.from, &own.to)
            });
            part
        };
        Ok(Some(Self {
            before: part(&before, &|from, _| windows.contains(from)),
            after: part(&after, &|_, to| windows.contains(to)),
            sources,
            windows,
            open,
            windowed,
        }))
    }
}
