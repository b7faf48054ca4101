mod machine;
mod periods;

use std::time::SystemTime;

use penstock_core::{Error, NodeContext, Place, Result, quoted};
use penstock_hop_pipeline::{Outcome, PlanContext, ScopeKind, Step, Transform};
use penstock_hop_values::{Field, Rules, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::read_value;
use crate::planning::{append_or_generate, epoch_millis};

/// Adds dates and facts about the run and the machine. If no hop comes in, it makes one row.
///
/// # Differences from Hop
///
/// - The days, weeks, months, quarters and years are those around the start of the run, even if it
///   runs past midnight.
/// - The variable system date and the memory figures are read once for each batch of rows.
/// - The `jvm` figures describe the penstock process: its `--memory`, what is in use of that, and
///   its processor time.
///
/// # Limits
///
/// - The machine's memory, the processor time and the IP address are known on Linux only.
/// - In a workflow, `previous result entry nr` is refused.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SystemInfo {
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<InfoField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct InfoField {
    /// The name of the new field.
    #[schemars(extend("inject" = ["FIELD_NAME", "name"]))]
    name: String,
    /// What it holds, by Hop's code, such as `system date (fixed)`, `last month start`, `Hostname`
    /// or `previous result nr errors`.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = ["FIELD_TYPE", "type"]))]
    code: String,
}

enum Info {
    Fixed(ValueType, Value),
    Now,
    Gauge(fn(&NodeContext) -> Option<i64>),
}

impl Transform for SystemInfo {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        let mut infos = Vec::new();
        for line in &self.fields {
            let code = line.code.trim().to_lowercase();
            let info = of_run(cx, &code)?
                .or_else(|| of_result(&cx.execution().previous, &code))
                .or_else(|| of_machine(cx, &code))
                .ok_or_else(|| {
                    Error::unsupported(format!(
                        "the system information {} is not known",
                        quoted(&line.code)
                    ))
                })?;
            let field = Field::new(&line.name, info.kind()).with_origin(cx.name());
            output.push(if field.kind == ValueType::Integer {
                field.with_length(10, 0)
            } else {
                field
            });
            infos.push(info);
        }
        let task = append_or_generate(cx, move |len, node| {
            infos.iter().map(|info| info.value(node).repeat(info.kind(), len)).collect()
        });
        Ok(Step::new(output, task).placed(Place::Submitter))
    }
}

impl Info {
    fn of(value: Value) -> Self {
        Self::Fixed(value.kind(), value)
    }

    fn count(count: impl TryInto<i64>) -> Self {
        Self::of(Value::Integer(count.try_into().unwrap_or(i64::MAX)))
    }

    fn text(text: &str) -> Self {
        Self::Fixed(ValueType::String, if text.is_empty() { Value::Null } else { text.into() })
    }

    fn kind(&self) -> ValueType {
        match self {
            Self::Fixed(kind, _) => *kind,
            Self::Now => ValueType::Date,
            Self::Gauge(_) => ValueType::Integer,
        }
    }

    fn value(&self, node: &NodeContext) -> Value {
        match self {
            Self::Fixed(_, value) => value.clone(),
            Self::Now => Value::Date(epoch_millis(SystemTime::now())),
            Self::Gauge(read) => read(node).map_or(Value::Null, Value::Integer),
        }
    }
}

fn of_run(cx: &PlanContext, code: &str) -> Result<Option<Info>> {
    let execution = cx.execution();
    let started = epoch_millis(execution.started);
    let workflow = execution.scope.chain().find(|scope| scope.kind == ScopeKind::Workflow);
    let root = &execution.file.root;
    Ok(Some(match code {
        "" => Info::of(Value::Null),
        "system date (variable)" => Info::Now,
        "system date (fixed)" | "start date range" => Info::of(Value::Date(started)),
        "workflow start date range" => Info::Fixed(
            ValueType::Date,
            workflow.map_or(Value::Null, |scope| Value::Date(epoch_millis(scope.started))),
        ),
        "previous result entry nr" if workflow.is_some() => {
            return Err(Error::unsupported(format!(
                "the system information {code:?} is not implemented in a workflow"
            )));
        }
        "previous result entry nr" => Info::count(0),
        // Nothing has ended while the rows are made.
        "end date range" | "workflow end date range" => Info::Fixed(ValueType::Date, Value::Null),
        "copy of transform" => Info::count(cx.lane().copy),
        "pipeline name" => Info::text(&execution.file.name),
        "pipeline file name" => Info::text(&execution.file.path.to_string_lossy()),
        "user created" => Info::text(root.text("info/created_user").unwrap_or_default()),
        "date created" => {
            Info::Fixed(ValueType::Date, saved_date(cx.rules(), root.text("info/created_date")))
        }
        "user modified" => Info::text(root.text("info/modified_user").unwrap_or_default()),
        "date modified" => {
            Info::Fixed(ValueType::Date, saved_date(cx.rules(), root.text("info/modified_date")))
        }
        _ => {
            return Ok(periods::boundary(code, started, cx.rules())
                .map(|millis| Info::of(Value::Date(millis))));
        }
    }))
}

fn saved_date(rules: &Rules, text: Option<&str>) -> Value {
    read_value(rules, &Field::new("", ValueType::Date), "yyyy/MM/dd HH:mm:ss.SSS", text)
        .unwrap_or_default()
}

fn of_result(result: &Outcome, code: &str) -> Option<Info> {
    Some(match code.strip_prefix("previous result ")? {
        "result" => Info::of(Value::Boolean(result.success)),
        "is stopped" => Info::of(Value::Boolean(result.stopped)),
        "exist status" | "exit status" => Info::count(result.exit_status),
        "nr errors" => Info::count(result.errors),
        "nr lines input" => Info::count(result.lines_input),
        "nr lines output" => Info::count(result.lines_output),
        "nr lines read" => Info::count(result.lines_read),
        "nr lines updated" => Info::count(result.lines_updated),
        "nr lines written" => Info::count(result.lines_written),
        "nr lines deleted" => Info::count(result.lines_deleted),
        "nr lines rejected" | "nr lines rejeted" => Info::count(result.lines_rejected),
        "nr rows" => Info::count(result.rows.len()),
        "nr files" => Info::count(result.files.len()),
        "nr files retrieved" => Info::count(result.files_retrieved),
        "log text" => Info::text(&result.log_text),
        _ => return None,
    })
}

fn of_machine(cx: &PlanContext, code: &str) -> Option<Info> {
    let host = || Info::text(&gethostname::gethostname().to_string_lossy());
    Some(match code {
        "hostname" => host(),
        "hostname real" => cx
            .variables()
            .get("HOP_SYSTEM_HOSTNAME")
            .filter(|name| !name.is_empty())
            .map_or_else(host, Info::text),
        "ip address" => Info::text(&machine::ip_address().to_string()),
        "current pid" => Info::count(std::process::id()),
        "available processors" => {
            Info::count(std::thread::available_parallelism().map_or(1, usize::from))
        }
        "jvm max memory" | "jvm total memory" => {
            Info::Gauge(|node| node.run().resources().memory_limit.try_into().ok())
        }
        "jvm free memory" | "jvm available memory" => Info::Gauge(|node| {
            let resources = node.run().resources();
            resources.memory_limit.saturating_sub(resources.pool.reserved()).try_into().ok()
        }),
        "jvm cpu time" => Info::Gauge(|_| machine::cpu_millis()),
        "total physical memory size" => Info::Gauge(|_| machine::machine_bytes("MemTotal")),
        "free physical memory size" => Info::Gauge(|_| machine::machine_bytes("MemFree")),
        "total swap space size" => Info::Gauge(|_| machine::machine_bytes("SwapTotal")),
        "free swap space size" => Info::Gauge(|_| machine::machine_bytes("SwapFree")),
        "committed virtual memory size" => Info::Gauge(|_| machine::process_bytes("VmSize")),
        _ => return None,
    })
}
