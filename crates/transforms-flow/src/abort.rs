use penstock_core::{Batch, Error, LogLevel, NodeContext, Output, Place, Result, Stateful, Task};
use penstock_hop_model::Element;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::row_text::RowText;

/// Ends the run once more than a given number of rows have reached it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Abort {
    /// How many rows may pass. Text that is no number aborts at the first row.
    #[schemars(extend("inject" = "ROW_THRESHOLD"))]
    row_threshold: String,
    /// What to say on aborting.
    #[schemars(extend("inject" = "MESSAGE"))]
    message: String,
    /// Logs the rows below the threshold at any log level.
    #[schemars(extend("inject" = "ALWAYS_LOG_ROWS"))]
    always_log_rows: bool,
    /// How the run ends.
    #[schemars(extend("inject" = "ABORT_OPTION"))]
    abort_option: Ending,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Ending {
    /// At once, as a success.
    Abort,
    /// At once, as a failure.
    #[default]
    AbortWithError,
    /// As a success, after the rows that were already read.
    SafeStop,
}

impl Ending {
    fn label(self) -> &'static str {
        match self {
            Self::Abort => "Abort the running pipeline",
            Self::AbortWithError => "Abort and log as an error",
            Self::SafeStop => "Stop input processing",
        }
    }
}

impl Transform for Abort {
    fn upgrade(element: &mut Element) {
        if element.text("abort_option").is_none() && element.flag("abort_with_error") == Some(false)
        {
            element.set("abort_option", "ABORT");
        }
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let threshold = cx.resolve(&self.row_threshold);
        let threshold = threshold.trim().parse().unwrap_or_else(|_| {
            if !threshold.trim().is_empty() {
                let message =
                    format!("the threshold {threshold:?} is no number, so the first row aborts");
                cx.warn(Error::warning(message).hint("give the number of rows that may pass"));
            }
            0
        });
        let watch = Watch {
            threshold,
            seen: 0,
            message: cx.resolve(&self.message),
            row_level: if self.always_log_rows { LogLevel::Minimal } else { LogLevel::Rowlevel },
            ending: self.abort_option,
            text: RowText::of_all_fields(cx)?,
        };
        Ok(Step::new(cx.input().clone(), Task::stateful(watch)).placed(Place::Submitter))
    }
}

struct Watch {
    threshold: usize,
    seen: usize,
    message: String,
    row_level: LogLevel,
    ending: Ending,
    text: RowText,
}

impl Stateful for Watch {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let Some(allowed) = self.threshold.checked_sub(self.seen) else {
            return match self.ending {
                Ending::SafeStop => out.emit(batch),
                Ending::Abort | Ending::AbortWithError => Ok(()),
            };
        };
        self.log_rows(&batch.slice(0, allowed.min(batch.len())), out.cx())?;
        self.seen += batch.len();
        if batch.len() <= allowed {
            return out.emit(batch);
        }
        let message = self.announce(&batch.slice(allowed, 1), out.cx())?;
        match self.ending {
            Ending::AbortWithError => Err(Error::failed(message).in_data(batch.position(allowed))),
            Ending::Abort => {
                out.cx().run().stop();
                out.emit(batch.slice(0, allowed + 1))
            }
            Ending::SafeStop => {
                out.cx().run().drain();
                out.emit(batch)
            }
        }
    }
}

impl Watch {
    fn log_rows(&self, rows: &Batch, cx: &NodeContext) -> Result<()> {
        if cx.run().logs(self.row_level) {
            let texts = self.text.read(rows)?;
            for row in 0..rows.len() {
                let (number, values) = (self.seen + row + 1, texts.bracketed(row));
                cx.log(self.row_level, &format!("Seen row nr {number} : {values}"));
            }
        }
        Ok(())
    }

    /// Logs the row that passed the threshold, and returns the message.
    fn announce(&self, row: &Batch, cx: &NodeContext) -> Result<String> {
        let (number, label) = (self.threshold + 1, self.ending.label());
        let values = self.text.read(row)?.bracketed(0);
        cx.log(LogLevel::Error, &format!("Row nr {number} causing abort \"{label}\": {values}"));
        let message = match self.message.as_str() {
            "" => format!("Aborting after having seen {number} rows."),
            own => own.to_owned(),
        };
        cx.log(LogLevel::Error, &message);
        Ok(message)
    }
}
