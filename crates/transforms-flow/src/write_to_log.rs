use penstock_core::{Batch, LogLevel, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::row_text::{RowText, RowTexts};

/// Writes rows to the log, and passes them on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WriteToLog {
    /// The level at which the rows show. The default is `Basic`.
    #[serde(rename = "loglevel")]
    #[schemars(extend("inject" = "LOG_LEVEL"))]
    level: String,
    /// Writes each field's name before its value.
    #[serde(rename = "displayHeader")]
    #[schemars(extend("inject" = "DISPLAY_HEADER"))]
    shows_names: bool,
    /// Logs only the first rows.
    #[serde(rename = "limitRows")]
    #[schemars(extend("inject" = "LIMIT_ROWS"))]
    is_limited: bool,
    /// How many rows to log then; at least one is.
    #[serde(rename = "limitRowsNumber")]
    #[schemars(extend("inject" = "LIMIT_ROWS_NUMBER"))]
    limit: i64,
    /// Text to write above each row.
    #[serde(rename = "logmessage")]
    #[schemars(extend("inject" = "LOG_MESSAGE"))]
    message: String,
    /// The fields to log. None means all.
    #[serde(rename = "fields/field")]
    fields: Vec<LoggedField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct LoggedField {
    /// The field's name.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    name: String,
}

impl Transform for WriteToLog {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let listed = self.fields.iter().map(|field| cx.main().column(&field.name));
        let text = match self.fields.is_empty() {
            true => RowText::of_all_fields(cx)?,
            false => RowText::of(cx, listed.collect::<Result<_>>()?)?,
        };
        let message = cx.resolve(&self.message);
        let logger = Logger {
            level: LogLevel::parse(&self.level).unwrap_or_default(),
            heading: if message.is_empty() { message } else { message + "\n\n" },
            shows_names: self.shows_names,
            limit: if self.is_limited { self.limit.max(1) as usize } else { usize::MAX },
            logged: 0,
            text,
        };
        Ok(Step::new(cx.input().clone(), Task::stateful(logger)))
    }
}

struct Logger {
    level: LogLevel,
    heading: String,
    shows_names: bool,
    limit: usize,
    logged: usize,
    text: RowText,
}

impl Stateful for Logger {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let count = batch.len().min(self.limit - self.logged);
        if count > 0 && out.cx().run().logs(self.level) {
            let texts = self.text.read(&batch.slice(0, count))?;
            for row in 0..count {
                self.logged += 1;
                out.cx().log(self.level, &self.entry(&texts, row));
            }
        }
        out.emit(batch)
    }
}

impl Logger {
    fn entry(&self, texts: &RowTexts, row: usize) -> String {
        let Self { logged, heading, .. } = self;
        let mut entry =
            format!("\n------------> Linenr {logged}------------------------------\n{heading}");
        for (name, value) in self.text.names().zip(texts.values(row)) {
            if self.shows_names {
                entry.extend([name, " = "]);
            }
            entry.extend([value, "\n"]);
        }
        entry + "\n===================="
    }
}
