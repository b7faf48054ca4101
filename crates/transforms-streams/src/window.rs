//! Beam timestamp and Beam window

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringViewArray};
use parking_lot::Mutex;
use penstock_core::{Batch, Error, Result, Task, quoted};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Schema, Value, ValueType, dates};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::consumer::Collector;
use crate::sources::{MESSAGE_TIME, limit, require_stream};
use crate::stream::{Shape, reach};

/// A row may lie in this many sliding windows.
const MOST_WINDOWS: i64 = 1000;
const TRIGGERS: [&str; 3] = ["", "None", "RepeatedlyForeverAfterWatermarkPastEndOfWindow"];

/// Says which field holds the time that a later window goes by, or adds the time of processing.
///
/// # Differences from Hop
///
/// - That field must still be there at the window. Its times may lie any distance back.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeamTimestamp {
    /// The field.
    #[serde(rename = "field_name")]
    #[schemars(extend("inject" = "field_name"))]
    field_name: String,
    /// Adds the field, with the row's time so far.
    #[serde(rename = "read_timestamp")]
    #[schemars(extend("inject" = "read_timestamp"))]
    read_timestamp: bool,
}

impl Transform for BeamTimestamp {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        if !self.read_timestamp {
            (!self.field_name.is_empty())
                .then(|| cx.main().index_of(&cx.resolve(&self.field_name)))
                .transpose()?;
            return Ok(Step::new(output, Task::identity()));
        }
        output
            .push(Field::new(cx.resolve(&self.field_name), ValueType::Date).with_origin(cx.name()));
        let times = event_times(cx)?;
        Ok(Step::new(
            output,
            Task::map(move |batch, out| {
                let now = || {
                    Value::Date(chrono::Utc::now().timestamp_millis())
                        .repeat(ValueType::Date, batch.len())
                };
                out.emit(batch.append([times.as_ref().map_or_else(now, |own| own.values(&batch))?]))
            }),
        ))
    }
}

/// `None` where rows go by the time of their processing.
fn event_times(cx: &PlanContext) -> Result<Option<Column>> {
    let file = &cx.execution().file;
    let mut before = reach(file, [cx.name()], false, |_| true)
        .into_iter()
        .skip(1)
        .filter_map(|name| file.transforms.iter().find(|own| own.name == name));
    let setter = before.find(|own| {
        own.plugin == "BeamTimestamp" && own.element.flag("read_timestamp") != Some(true)
    });
    let is_timed =
        |flag: &str| file.transforms.iter().any(|own| own.element.flag(flag) == Some(true));
    let name = match setter {
        Some(own) => cx.resolve(own.element.text("field_name").unwrap_or_default()),
        None if (is_timed("use_create_time") || is_timed("use_log_append_time"))
            && file.transforms.iter().any(|own| own.plugin == "BeamWindow") =>
        {
            MESSAGE_TIME.to_owned()
        }
        None => String::new(),
    };
    if !name.is_empty() && cx.input().index_of(&name).is_none() {
        return Err(Error::invalid(format!(
            "the field {} with the rows' time does not reach it",
            quoted(&name)
        ))
        .hint("keep that field until here"));
    }
    (!name.is_empty())
        .then(|| cx.main().column(&name)?.as_type(cx.rules(), ValueType::Date))
        .transpose()
}

/// Holds rows until their window has ended. What follows then runs once for each window.
/// [Streams](streams.md) has the rules.
///
/// # Differences from Hop
///
/// - A session's fields give the whole session, and its gap may be shorter than ten minutes.
/// - Late rows that are allowed always make a further pane of their own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeamWindow {
    /// `Fixed`, `Sliding`, `Session` or `Global`.
    #[serde(rename = "window_type")]
    #[schemars(extend("inject" = "window_type"))]
    window_type: String,
    /// A window's seconds, or the gap that ends a session.
    #[serde(rename = "duration")]
    #[schemars(extend("inject" = "duration"))]
    duration: String,
    /// The seconds between sliding windows.
    #[serde(rename = "every")]
    #[schemars(extend("inject" = "every"))]
    every: String,
    /// For this many seconds after a window's end, its rows are not dropped.
    #[serde(rename = "allowed_lateness")]
    #[schemars(extend("inject" = "allowed_lateness"))]
    allowed_lateness: String,
    /// `None` or `RepeatedlyForeverAfterWatermarkPastEndOfWindow`, which mean the same: a window
    /// fires at its end, and again for late rows.
    #[serde(rename = "trigger_type")]
    trigger_type: String,
    /// Sessions are kept for each value of this field; by default, for each group of the next
    /// grouping.
    #[serde(rename = "key_field")]
    #[schemars(extend("inject" = "key_field"))]
    key_field: String,
    /// Adds this field with the window's start.
    #[serde(rename = "start_window_field")]
    #[schemars(extend("inject" = "start_window_field"))]
    start_field: String,
    /// Adds this field with its end.
    #[serde(rename = "end_window_field")]
    #[schemars(extend("inject" = "end_window_field"))]
    end_field: String,
    /// Adds this field with its last millisecond.
    #[serde(rename = "max_window_field")]
    #[schemars(extend("inject" = "max_window_field"))]
    last_field: String,
}

/// In milliseconds.
#[derive(Clone, Copy, PartialEq)]
pub struct Windowing {
    pub size: i64,
    /// `None` for sessions.
    pub period: Option<i64>,
    pub lateness: i64,
    pub has_event_time: bool,
}

/// What a window has taken in. Its batches have two more columns: a session's key, and the row's
/// time if it has one.
#[derive(Clone)]
pub struct Intake {
    pub windowing: Windowing,
    pub fields: Schema,
    pub batches: Arc<Mutex<Vec<Batch>>>,
}

impl Intake {
    /// Rows that are held under one signature do not fit another.
    pub fn signature(&self) -> String {
        let types = Vec::from_iter(
            self.fields.iter().map(|own| format!("{} {}", own.name, own.stored_kind())),
        );
        format!(
            "{} ms every {:?} of {}",
            self.windowing.size,
            self.windowing.period,
            types.join(", ")
        )
    }
}

/// The rows of a window that has ended.
pub struct Pane {
    pub fields: Schema,
    pub rows: Vec<Batch>,
    pub bounds: (i64, i64),
}

impl Transform for BeamWindow {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.window_type.eq_ignore_ascii_case("global") {
            Shape::of(&cx.execution().file)?;
            let (output, added) = self.output(cx, cx.input(), [None; 3]);
            return Ok(Step::new(output, Task::map(move |batch, out| out.emit(added(&batch)?))));
        }
        // The stream keeps a window's rows under the transform's name.
        if cx.lane().copies > 1 {
            return Err(Error::unsupported("a window in several copies or partitions")
                .hint("give it one copy"));
        }
        let step = cx.execution().step.as_ref();
        if let Some(Pane { fields, rows, bounds: (start, end) }) =
            step.and_then(|own| own.take(cx.name()))
        {
            let (output, added) = self.output(cx, &fields, [start, end, end - 1].map(Some));
            return Ok(Step::new(
                output,
                Task::rows(rows.iter().map(added).collect::<Result<_>>()?),
            ));
        }
        let (times, keys, batches) = (event_times(cx)?, self.session_keys(cx)?, Arc::default());
        let intake = Intake {
            windowing: self.windowing(cx, times.is_some())?,
            fields: cx.input().clone(),
            batches: Arc::clone(&batches),
        };
        match step {
            Some(step) => step.keep(cx.name(), intake),
            None => require_stream(cx)?,
        }
        cx.main().read_all();
        let stamp = Task::map(move |batch, out| {
            let texts = keys.iter().map(|own| own.values(&batch)).collect::<Result<Vec<_>>>()?;
            let key = |row: usize| {
                texts
                    .iter()
                    .map(|own| Ok(format!("{:?}", Value::at(own, ValueType::String, row)?)))
                    .collect::<Result<String>>()
                    .map(Some)
            };
            let keys: ArrayRef =
                Arc::new((0..batch.len()).map(key).collect::<Result<StringViewArray>>()?);
            let millis = times
                .as_ref()
                .map(|own| Ok::<_, Error>(Int64Array::from_iter(dates(&own.values(&batch)?)?)))
                .transpose()?;
            if let Some(row) = millis.iter().flatten().position(|own| own.is_none()) {
                return Err(Error::bad_value("a row has no time").in_data(batch.position(row)));
            }
            out.emit(
                batch
                    .append([
                        keys,
                        Arc::new(millis.unwrap_or_else(|| Int64Array::new_null(batch.len()))),
                    ])
                    .compact(),
            )
        });
        Ok(Step::new(self.output(cx, cx.input(), [None; 3]).0, Task::stateful(Collector(batches)))
            .prepared_by(0, stamp))
    }
}

impl BeamWindow {
    fn windowing(&self, cx: &PlanContext, has_event_time: bool) -> Result<Windowing> {
        let trigger = self.trigger_type.replace('_', "");
        if !TRIGGERS.iter().any(|own| own.eq_ignore_ascii_case(&trigger)) {
            return Err(Error::unsupported(format!("the trigger {}", quoted(&self.trigger_type))));
        }
        let millis = |text: &str| {
            Ok::<_, Error>(limit(cx, text)?.map(|own| own.min(u32::MAX.into()) as i64 * 1000))
        };
        let size =
            millis(&self.duration)?.ok_or_else(|| Error::invalid("a window needs a duration"))?;
        let period = match &*self.window_type.to_lowercase() {
            "fixed" => Some(size),
            "sliding" => {
                let period = millis(&self.every)?.filter(|own| size / own <= MOST_WINDOWS);
                Some(period.ok_or_else(|| {
                    Error::invalid(format!(
                        "a sliding window needs a period, \
                         of which up to {MOST_WINDOWS} make its duration"
                    ))
                })?)
            }
            "session" => None,
            _ => {
                let kind = quoted(&self.window_type);
                return Err(Error::invalid(format!("there is no window type {kind}")));
            }
        };
        Ok(Windowing {
            size,
            period,
            lateness: millis(&self.allowed_lateness).ok().flatten().unwrap_or(0),
            has_event_time,
        })
    }

    fn session_keys(&self, cx: &PlanContext) -> Result<Vec<Column>> {
        // The part that runs ends at this window.
        let file = &cx.host().project.pipeline(&cx.execution().file.path)?;
        let after = reach(file, [cx.name()], true, |_| true);
        let grouping = after.iter().find_map(|name| {
            file.transforms.iter().find(|own| own.name == *name && own.plugin.ends_with("GroupBy"))
        });
        let names = match (self.window_type.eq_ignore_ascii_case("session"), &*self.key_field) {
            (false, _) => Vec::new(),
            (true, "") => grouping
                .iter()
                .flat_map(|own| own.element.children("group/field"))
                .filter_map(|own| own.text("name"))
                .filter(|own| {
                    ![&self.start_field, &self.end_field, &self.last_field]
                        .iter()
                        .any(|added| added == own)
                })
                .collect(),
            (true, name) => vec![name],
        };
        names
            .into_iter()
            .map(|name| cx.main().column(&cx.resolve(name))?.as_type(cx.rules(), ValueType::String))
            .collect()
    }

    /// The fields, and what makes a batch of them.
    fn output(
        &self,
        cx: &PlanContext,
        input: &Schema,
        times: [Option<i64>; 3],
    ) -> (Schema, impl Fn(&Batch) -> Result<Batch> + use<>) {
        let kept = Vec::from_iter((0..input.len()).filter(|&at| input[at].name != MESSAGE_TIME));
        let mut output = Schema::verbatim(kept.iter().map(|&at| input[at].clone()).collect());
        let named = Vec::from_iter(
            [&self.start_field, &self.end_field, &self.last_field]
                .into_iter()
                .zip(times)
                .filter(|(name, _)| !name.is_empty()),
        );
        named.iter().for_each(|(name, _)| {
            _ = output.push(Field::new(cx.resolve(name), ValueType::Date).with_origin(cx.name()))
        });
        let times =
            Vec::from_iter(named.into_iter().map(|(_, own)| own.map_or(Value::Null, Value::Date)));
        (output, move |batch: &Batch| {
            Ok(batch.project(&kept).append(
                times
                    .iter()
                    .map(|own| own.repeat(ValueType::Date, batch.len()))
                    .collect::<Result<Vec<_>>>()?,
            ))
        })
    }
}
