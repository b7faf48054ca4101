//! Filters on the raw lines of a text file.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use memchr::memmem::Finder;
use penstock_core::{Error, Result, quoted};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::text::{equals_ignore_case, utf16_len, utf16_slice};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilterSettings {
    /// The text to look for. After `Base64: ` it is encoded.
    #[schemars(extend("inject" = "FILTER_STRING"))]
    filter_string: String,
    /// Where the text stands, from 0, in any letter case. With -1 it is anywhere, and case counts.
    #[schemars(extend("inject" = "FILTER_POSITION"))]
    filter_position: Option<i64>,
    /// Ends the file at a line that this filter drops.
    #[schemars(extend("inject" = "FILTER_LAST_LINE"))]
    filter_is_last_line: bool,
    /// Keeps only the lines that a positive filter matches. Any other filter drops what it matches.
    #[schemars(extend("inject" = "FILTER_POSITIVE"))]
    filter_is_positive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Keep,
    Drop,
    Stop,
}

pub struct Filters {
    filters: Vec<Filter>,
    /// For a line that no filter matches.
    otherwise: Verdict,
}

struct Filter {
    text: String,
    position: Option<usize>,
    finder: Finder<'static>,
    verdict: Verdict,
}

impl Filters {
    pub fn new(cx: &PlanContext, settings: &[FilterSettings]) -> Result<Self> {
        let mut filters = Vec::new();
        for filter in settings {
            let text = cx.resolve(&decode(&filter.filter_string)?);
            let verdict = match (filter.filter_is_positive, filter.filter_is_last_line) {
                (true, _) => Verdict::Keep,
                (false, false) => Verdict::Drop,
                (false, true) => Verdict::Stop,
            };
            let position = filter.filter_position.and_then(|at| usize::try_from(at).ok());
            let finder = Finder::new(&text).into_owned();
            filters.extend((!text.is_empty()).then_some(Filter {
                text,
                position,
                finder,
                verdict,
            }));
        }
        // A negative filter wins.
        filters.sort_by_key(|filter| filter.verdict == Verdict::Keep);
        let has_positive = settings.iter().any(|filter| filter.filter_is_positive);
        Ok(Self { filters, otherwise: if has_positive { Verdict::Drop } else { Verdict::Keep } })
    }

    pub fn is_empty(&self) -> bool {
        self.filters.is_empty()
    }

    pub fn can_stop(&self) -> bool {
        self.filters.iter().any(|filter| filter.verdict == Verdict::Stop)
    }

    #[inline]
    pub fn judge(&self, line: &[u8]) -> Verdict {
        let first = self.filters.iter().find(|filter| filter.matches(line));
        first.map_or(self.otherwise, |filter| filter.verdict)
    }
}

impl Filter {
    fn matches(&self, line: &[u8]) -> bool {
        let Some(start) = self.position else { return self.finder.find(line).is_some() };
        let head = &line[..line.len().min(start + self.text.len())];
        if head.is_ascii() && self.text.is_ascii() {
            return head
                .get(start..)
                .is_some_and(|at| at.eq_ignore_ascii_case(self.text.as_bytes()));
        }
        let line = String::from_utf8_lossy(line);
        equals_ignore_case(&utf16_slice(&line, start, start + utf16_len(&self.text)), &self.text)
    }
}

fn decode(stored: &str) -> Result<String> {
    let Some(encoded) = stored.strip_prefix("Base64: ") else { return Ok(stored.to_owned()) };
    let bytes = BASE64_STANDARD
        .decode(encoded.trim())
        .map_err(|_| Error::invalid(format!("the filter {} is not Base64", quoted(stored))))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
