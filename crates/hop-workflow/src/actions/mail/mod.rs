//! The Mail action.

mod attachments;
mod body;
mod server;

use lettre::Message;
use lettre::message::header::{HeaderName, HeaderValue};
use lettre::message::{Mailbox, MessageBuilder};
use penstock_core::{Error, LogLevel, Result, quoted};
use penstock_hop_model::Element;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use self::attachments::Attachments;
use self::body::Body;
use self::server::Server;
use crate::{Action, ActionContext};

/// Sends a mail over SMTP, with a report on the action before and the result files if wanted.
///
/// # Differences from Hop
/// - A line break in the subject or a name becomes a space, so that it cannot start another header.
/// - Commas and semicolons separate addresses, as spaces do.
/// - The text is always UTF-8, and the report has other wording.
/// - With `TLS`, a server that cannot encrypt is an error. Hop goes on in the clear.
///
/// # Limits
/// - Attachments and images may have 100 MiB together.
/// - The server may be silent for 10 minutes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Mail {
    /// The addresses to send to.
    destination: String,
    /// The addresses that get a copy.
    destination_cc: String,
    /// The addresses that get a blind copy.
    #[serde(rename = "destinationBCc")]
    destination_bcc: String,
    /// The sender's address.
    #[serde(rename = "replyto")]
    sender: String,
    /// The sender's name.
    #[serde(rename = "replytoname")]
    sender_name: String,
    /// The addresses that replies go to.
    reply_to_addresses: String,
    /// The subject.
    subject: String,
    /// Sends the next three settings as headers.
    #[serde(rename = "use_Priority")]
    use_priority: bool,
    /// `low`, `normal` or `high`.
    priority: String,
    /// `low`, `normal` or `high`.
    importance: String,
    /// `normal`, `personal`, `private` or `company-confidential`.
    sensitivity: String,
    /// A mail server connection of the project, in place of the server's settings here.
    connection_name: String,
    #[serde(rename = ".")]
    server: Server,
    #[serde(rename = "./.")]
    body: Body,
    #[serde(rename = "././.")]
    attachments: Attachments,
}

impl Action for Mail {
    fn upgrade(element: &mut Element) {
        attachments::upgrade(element);
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let comment = cx.resolve(&self.body.comment)?;
        let content =
            self.attachments.around(cx, self.body.part(cx, outcome)?, &comment, outcome)?;
        let message = self.headers(cx)?.multipart(content);
        let mut message =
            message.map_err(|cause| Error::invalid(format!("the mail cannot be made: {cause}")))?;
        self.add_priority(&mut message);
        let recipients = message.envelope().to().len();
        match cx.resolve(&self.connection_name)?.as_str() {
            "" => self.server.send(cx, message)?,
            name => Server::named(cx, name)?.send(cx, message)?,
        }
        cx.log(LogLevel::Basic, &format!("Sent a mail to {recipients} addresses"));
        Ok(true)
    }
}

type AddMailbox = fn(MessageBuilder, Mailbox) -> MessageBuilder;

impl Mail {
    fn headers(&self, cx: &ActionContext) -> Result<MessageBuilder> {
        let mut sender =
            mailbox(cx.resolve(&self.sender)?.trim()).map_err(|e| e.context("the sender"))?;
        let name = one_line(&cx.resolve(&self.sender_name)?);
        sender.name = Some(name).filter(|name| !name.is_empty()).or(sender.name);
        let mut builder = Message::builder().message_id(None).from(sender);
        let lists: [(&str, AddMailbox); 4] = [
            (&self.destination, MessageBuilder::to),
            (&self.destination_cc, MessageBuilder::cc),
            (&self.destination_bcc, MessageBuilder::bcc),
            (&self.reply_to_addresses, MessageBuilder::reply_to),
        ];
        for (setting, add) in lists {
            let list = cx.resolve(setting)?;
            for address in
                list.split([' ', ',', ';']).map(str::trim).filter(|text| !text.is_empty())
            {
                builder = add(builder, mailbox(address)?);
            }
        }
        Ok(builder.subject(one_line(&cx.resolve(&self.subject)?)))
    }

    fn add_priority(&self, message: &mut Message) {
        let priority = match self.priority.as_str() {
            "low" => "3",
            "normal" => "2",
            _ => "1",
        };
        let headers = [
            ("X-Priority", priority),
            ("Importance", &self.importance),
            ("Sensitivity", &self.sensitivity),
        ];
        for (name, value) in
            headers.into_iter().filter(|(_, value)| self.use_priority && !value.is_empty())
        {
            let header = HeaderValue::new(HeaderName::new_from_ascii_str(name), one_line(value));
            message.headers_mut().insert_raw(header);
        }
    }
}

fn mailbox(text: &str) -> Result<Mailbox> {
    let parsed = text.parse().ok().filter(|_| !text.contains(char::is_control));
    parsed.ok_or_else(|| Error::invalid(format!("{} is not a mail address", quoted(text))))
}

fn one_line(text: &str) -> String {
    text.replace("\r\n", " ").replace(char::is_control, " ").trim().to_owned()
}
