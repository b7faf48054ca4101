//! The text of a mail.

use lettre::message::SinglePart;
use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ActionContext;

/// What the mail says.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Body {
    /// The text.
    pub comment: String,
    /// Leaves out the report: the workflow, the result of the action before and the contact.
    only_comment: bool,
    /// Adds the date and time.
    include_date: bool,
    /// Sends the text as HTML.
    #[serde(rename = "use_HTML")]
    is_html: bool,
    /// Who to contact.
    #[serde(alias = "contact_persion")]
    contact_person: String,
    /// That person's telephone number.
    contact_phone: String,
}

impl Body {
    pub fn part(&self, cx: &ActionContext, outcome: &Outcome) -> Result<SinglePart> {
        let (mut comment, mut facts) = (cx.resolve(&self.comment)?, Vec::new());
        if self.include_date {
            facts.push(("Date", cx.format_now("yyyy/MM/dd HH:mm:ss.SSS")?));
        }
        if !self.only_comment {
            facts.extend(report(cx, outcome));
            facts.push(("Contact", cx.resolve(&self.contact_person)?));
            facts.push(("Telephone", cx.resolve(&self.contact_phone)?));
        }
        let known = facts.iter().filter(|(_, value)| !value.is_empty());
        let facts: String = known.map(|(name, value)| format!("{name}: {value}\n")).collect();
        if !comment.is_empty() {
            comment.push_str("\n\n");
        }
        if !self.is_html {
            return Ok(SinglePart::plain(comment + &facts));
        }
        // Hop keeps the comment's line breaks only in a mail that has the report.
        if !self.only_comment {
            comment = comment.replace('\n', "<br>");
        }
        let facts = facts.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        Ok(SinglePart::html(comment + &facts.replace('\n', "<br>")))
    }
}

fn report(cx: &ActionContext, outcome: &Outcome) -> [(&'static str, String); 10] {
    let callers = cx.workflow.callers.iter().rev().map(|caller| caller.name.as_str());
    [
        ("Workflow", cx.file.name.clone()),
        ("Action", Vec::from_iter(callers.chain([cx.name])).join(" > ")),
        ("Previous result", outcome.success.to_string()),
        ("Lines read", outcome.lines_read.to_string()),
        ("Lines written", outcome.lines_written.to_string()),
        ("Lines input", outcome.lines_input.to_string()),
        ("Lines output", outcome.lines_output.to_string()),
        ("Lines updated", outcome.lines_updated.to_string()),
        ("Lines rejected", outcome.lines_rejected.to_string()),
        ("Exit status", outcome.exit_status.to_string()),
    ]
}
