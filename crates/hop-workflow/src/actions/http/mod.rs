//! The HTTP action.

mod client;

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

use penstock_core::{Code, Error, LogLevel, Result, Run, WriteMode, quoted};
use penstock_files::charset::Charset;
use penstock_hop_model::local_path;
use penstock_hop_pipeline::Outcome;
use reqwest::Url;
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::Deserialize;

use self::client::ClientSettings;
use crate::files::{copy_stream, write_whole};
use crate::network::{PATIENCE, interruptibly, root_cause};
use crate::results::each_row;
use crate::{Action, ActionContext, InspectContext};

const MOST_VARIABLE_BYTES: u64 = 32 << 20;

/// Fetches a URL into a file, or posts a file to it and saves the reply. A status of 400 or more
/// fails.
///
/// # Differences from Hop
/// - A request that fails leaves the file as it was. Hop empties it.
/// - A user and a password are sent at once, by Basic authentication, and not after a challenge.
/// - The log shows a URL without its login and query.
///
/// # Limits
/// - A REST connection, and URLs other than `http:` and `https:`, are refused.
/// - A server may be silent for 10 minutes, except during an upload.
/// - A reply that goes into a variable may have 32 MiB.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Http {
    /// The URL.
    url: String,
    /// A file to send, by POST.
    uploadfilename: String,
    /// The file for the reply. Its folder is created.
    targetfilename: String,
    /// Adds to that file.
    file_appended: bool,
    /// Adds `_yyyyMMdd_HHmmss` to its name, and then the extension.
    date_time_added: bool,
    /// That extension.
    #[serde(alias = "targetfilename_extention")]
    targetfilename_extension: String,
    /// Adds the file to the result files, unless this is off.
    addfilenameresult: Option<bool>,
    /// A variable of this workflow that gets the reply too.
    reply_variable: String,
    /// Makes a request for each result row, until one fails.
    run_every_row: bool,
    /// The field with the URL; empty for `URL`.
    url_fieldname: String,
    /// The field with the file to send; empty for `UPLOAD`, if there is one.
    upload_fieldname: String,
    /// The field with the file for the reply; empty for `DESTINATION`.
    dest_fieldname: String,
    /// A REST connection, which is refused.
    connection_name: String,
    #[serde(rename = ".")]
    client: ClientSettings,
}

/// The URL, the upload and the target, unresolved.
type Order = [String; 3];

impl Action for Http {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.uploadfilename, &self.targetfilename]
    }

    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        self.refuse_connection()?;
        let url = cx.known(&self.url).filter(|_| !self.run_every_row);
        url.map_or(Ok(()), |url| parse_url(&url).map(drop))
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        self.refuse_connection()?;
        let orders = self.orders(cx, outcome)?;
        for order in &orders {
            let target = self.fetch(cx, order)?;
            if self.addfilenameresult != Some(false) {
                cx.add_result_file(outcome, target);
            }
        }
        Ok(!orders.is_empty())
    }
}

impl Http {
    fn refuse_connection(&self) -> Result<()> {
        match self.connection_name.as_str() {
            "" => Ok(()),
            name => Err(Error::unsupported(format!("the REST connection {}", quoted(name)))
                .hint("give the whole URL, the login and the headers in the action")),
        }
    }

    fn orders(&self, cx: &ActionContext, outcome: &Outcome) -> Result<Vec<Order>> {
        if !self.run_every_row {
            return Ok(vec![
                [&self.url, &self.uploadfilename, &self.targetfilename].map(String::clone),
            ]);
        }
        let rules = cx.rules()?;
        let orders = each_row(&rules, &outcome.rows).map(|row| {
            let field =
                |name: &str, default| row.field(if name.is_empty() { default } else { name });
            let upload = match field(&self.upload_fieldname, "UPLOAD") {
                Err(_) if self.upload_fieldname.is_empty() => String::new(),
                upload => upload?,
            };
            Ok([
                field(&self.url_fieldname, "URL")?,
                upload,
                field(&self.dest_fieldname, "DESTINATION")?,
            ])
        });
        orders.collect()
    }

    /// Returns the file that has the reply.
    fn fetch(&self, cx: &ActionContext, [url, upload, target]: &Order) -> Result<PathBuf> {
        let (url, target) = (parse_url(&cx.resolve(url)?)?, self.target(cx, target)?);
        let shown = format!("{}{}", url.origin().ascii_serialization(), url.path());
        cx.log(LogLevel::Basic, &format!("Connecting to {shown}"));
        let request = match cx.resolve(upload)?.as_str() {
            "" => self.client.request(cx, url, None, Some(PATIENCE))?,
            name => {
                let path = local_path(name)?;
                let file = File::open(&path).map_err(|cause| Error::io("read", &path, cause))?;
                self.client.request(cx, url, Some(file), None)?
            }
        };
        let variable = cx.resolve(&self.reply_variable)?;
        let download = Download {
            shown,
            target: target.clone(),
            mode: if self.file_appended { WriteMode::Append } else { WriteMode::Replace },
            keeps_text: !variable.is_empty(),
        };
        let run = cx.run.clone();
        if let Some(text) = interruptibly(cx.run, move || download.save(request, &run))? {
            cx.scope.update(|variables| variables.set(variable, text));
        }
        Ok(target)
    }

    fn target(&self, cx: &ActionContext, name: &str) -> Result<PathBuf> {
        let mut name = name.to_owned();
        if self.date_time_added && !name.is_empty() {
            name += &cx.format_now("_yyyyMMdd_HHmmss")?;
            if !self.targetfilename_extension.is_empty() {
                name.extend([".", &self.targetfilename_extension]);
            }
        }
        cx.path(&name).map_err(|error| error.context("the file for the reply"))
    }
}

fn parse_url(text: &str) -> Result<Url> {
    // The text may hold a password, so it is not shown.
    let url = Url::parse(text.trim())
        .map_err(|cause| Error::invalid(format!("the URL cannot be read: {cause}")))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        scheme @ ("file" | "ftp" | "jar") => {
            Err(Error::unsupported(format!("a URL that starts with {scheme}:")))
        }
        _ => Err(Error::invalid("the URL must start with http:// or https://")),
    }
}

struct Download {
    shown: String,
    target: PathBuf,
    mode: WriteMode,
    keeps_text: bool,
}

impl Download {
    /// Returns the reply as text, if that is kept.
    fn save(&self, request: RequestBuilder, run: &Run) -> Result<Option<String>> {
        let mut response = request.send().map_err(|cause| self.failed(&cause.without_url()))?;
        if response.status().as_u16() >= 400 {
            return Err(Error::failed(format!("{} answered {}", self.shown, response.status())));
        }
        let (mut head, mut text) = (Vec::new(), None);
        if self.keeps_text {
            let mut limited = (&mut response).take(MOST_VARIABLE_BYTES + 1);
            if limited.read_to_end(&mut head).map_err(|cause| self.failed(&cause))? as u64
                > MOST_VARIABLE_BYTES
            {
                let most = MOST_VARIABLE_BYTES >> 20;
                return Err(Error::limit(format!(
                    "a reply of more than {most} MiB does not fit a variable"
                )));
            }
            text = Some(charset(&response)?.decode(&head).into_owned());
        }
        write_whole(&self.target, self.mode, |file| {
            file.write_all(&head).map_err(|cause| Error::io("write", &self.target, cause))?;
            copy_stream(run, response, file, |cause| self.failed(&cause))
        })?;
        Ok(text)
    }

    fn failed(&self, cause: &dyn std::error::Error) -> Error {
        Error::new(Code::Io, format!("cannot fetch {}: {}", self.shown, root_cause(cause)))
    }
}

fn charset(response: &Response) -> Result<Charset> {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let kind = kind.unwrap_or_default().to_ascii_lowercase();
    let named = kind.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    Charset::named(named.unwrap_or_default().trim_matches('"')).or_else(|_| Charset::named(""))
}
