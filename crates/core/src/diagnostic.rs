//! Errors and warnings, with the place in the user's files that they are about.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::secret::redact;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The stable name of a kind of problem.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// A definition or a setting that cannot be used.
    Invalid,
    /// A mistake that `check` reports, but that Hop only meets at the first row.
    FailsOnFirstRow,
    /// A file that a definition names is not there.
    MissingFile,
    /// Something that penstock does not implement. No failure hop swallows it.
    Unsupported,
    /// A value or a row that cannot be processed.
    BadValue,
    /// The run failed for a reason of its own, such as an Abort.
    Failed,
    Io,
    /// A stated limit was passed.
    Limit,
    /// The run is over, so the work at hand was dropped.
    Cancelled,
    /// A fault in penstock.
    Internal,
    /// Works as in Hop, which is likely not what the author meant.
    Warning,
}

/// A place in a definition or a data file. Lines and columns count from 1.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Position {
    pub file: Arc<str>,
    pub line: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
}

impl Position {
    pub fn new(file: impl Into<Arc<str>>, line: u64) -> Self {
        Self { file: file.into(), line: Some(line), column: None }
    }

    pub fn file(file: impl Into<Arc<str>>) -> Self {
        Self { file: file.into(), line: None, column: None }
    }

    pub fn with_column(self, column: u32) -> Self {
        Self { column: Some(column), ..self }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.column) {
            (Some(line), Some(column)) => write!(f, "{}:{line}:{column}", self.file),
            (Some(line), None) => write!(f, "{}:{line}", self.file),
            (None, _) => write!(f, "{}", self.file),
        }
    }
}

/// A transform or action that called the file in which a problem arose.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Caller {
    pub name: String,
    pub position: Position,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub code: Code,
    /// The transform or action at fault.
    pub subject: Option<String>,
    pub message: String,
    /// Where the subject or its setting is defined.
    pub position: Option<Position>,
    /// Where the offending row was read.
    pub data: Option<Position>,
    /// Innermost first.
    pub callers: Vec<Caller>,
    pub hint: Option<String>,
}

/// A boxed [`Diagnostic`]. Warnings use the type too.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Error(Box<Diagnostic>);

impl Error {
    pub fn new(code: Code, message: impl fmt::Display) -> Self {
        Self(Box::new(Diagnostic {
            code,
            subject: None,
            message: redact(&message.to_string()),
            position: None,
            data: None,
            callers: Vec::new(),
            hint: None,
        }))
    }

    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(Code::Invalid, message)
    }

    pub fn on_first_row(message: impl fmt::Display) -> Self {
        Self::new(Code::FailsOnFirstRow, message)
    }

    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(Code::Unsupported, message)
    }

    pub fn bad_value(message: impl fmt::Display) -> Self {
        Self::new(Code::BadValue, message)
    }

    pub fn failed(message: impl fmt::Display) -> Self {
        Self::new(Code::Failed, message)
    }

    pub fn limit(message: impl fmt::Display) -> Self {
        Self::new(Code::Limit, message)
    }

    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(Code::Internal, message).hint("this is a fault in penstock; please report it")
    }

    pub fn warning(message: impl fmt::Display) -> Self {
        Self::new(Code::Warning, message)
    }

    /// For SQL: starts the message with Spark's name for the problem, such as `DIVIDE_BY_ZERO`.
    pub fn condition(mut self, condition: &str) -> Self {
        self.0.message = format!("[{condition}] {}", self.0.message);
        self
    }

    pub fn cancelled() -> Self {
        Self::new(Code::Cancelled, "the run was cancelled")
    }

    /// Reads "cannot `verb` `path`: cause".
    pub fn io(verb: &str, path: impl AsRef<Path>, cause: std::io::Error) -> Self {
        let missing = cause.kind() == std::io::ErrorKind::NotFound;
        let code = if missing { Code::MissingFile } else { Code::Io };
        Self::new(code, format!("cannot {verb} {}: {cause}", path.as_ref().display()))
    }

    pub fn with_code(mut self, code: Code) -> Self {
        self.0.code = code;
        self
    }

    pub fn hint(mut self, hint: impl fmt::Display) -> Self {
        self.0.hint = Some(redact(&hint.to_string()));
        self
    }

    /// If `name` looks like a misspelling of one of the `known` names, the hint becomes that one.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(name, known) {
            Some(similar) => self.hint(format!("did you mean {}?", quoted(similar))),
            None => self,
        }
    }

    /// Puts `context` before the message.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{}: {}", redact(&context.to_string()), self.0.message);
        self
    }

    /// Sets the place in the definition, unless a more exact one is known.
    pub fn at(mut self, position: Position) -> Self {
        self.0.position.get_or_insert(position);
        self
    }

    pub fn in_data(mut self, position: Option<Position>) -> Self {
        self.0.data = self.0.data.take().or(position);
        self
    }

    /// Names the transform or action at fault or, if the error has one, adds this as its caller.
    pub fn within(mut self, name: &str, position: &Position) -> Self {
        match &self.0.subject {
            None => {
                self.0.subject = Some(name.to_owned());
                self.at(position.clone())
            }
            Some(_) => {
                self.0.callers.push(Caller { name: name.to_owned(), position: position.clone() });
                self
            }
        }
    }

    /// Names each of `callers`, innermost first, as [`within`](Self::within) does.
    pub fn called_by(self, callers: &[Caller]) -> Self {
        callers.iter().fold(self, |error, caller| error.within(&caller.name, &caller.position))
    }

    pub fn is_warning(&self) -> bool {
        self.code == Code::Warning
    }
}

impl std::ops::Deref for Error {
    type Target = Diagnostic;

    fn deref(&self) -> &Diagnostic {
        &self.0
    }
}

/// Enough to find a fault; a runaway recursion would otherwise fill the screen.
const SHOWN_CALLERS: usize = 8;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.code {
            Code::Unsupported => "unsupported: ",
            Code::Warning => "warning: ",
            _ => "error: ",
        })?;
        for caller in self.callers.iter().take(SHOWN_CALLERS).rev() {
            write!(f, "'{}' > ", caller.name)?;
        }
        if let Some(subject) = &self.subject {
            write!(f, "'{subject}': ")?;
        }
        if let Some(data) = &self.data {
            write!(f, "{data}: ")?;
        }
        f.write_str(&self.message)?;
        if let Some(position) = &self.position {
            write!(f, "\n  at {position}")?;
        }
        for caller in self.callers.iter().take(SHOWN_CALLERS) {
            write!(f, "\n  called by '{}' at {}", caller.name, caller.position)?;
        }
        if self.callers.len() > SHOWN_CALLERS {
            write!(f, "\n  and {} more callers", self.callers.len() - SHOWN_CALLERS)?;
        }
        match &self.hint {
            Some(hint) => write!(f, "\n  hint: {hint}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl From<arrow::error::ArrowError> for Error {
    fn from(error: arrow::error::ArrowError) -> Self {
        match error {
            arrow::error::ArrowError::IoError(message, _) => Self::new(Code::Io, message),
            other => Self::internal(other),
        }
    }
}

impl From<datafusion_common::DataFusionError> for Error {
    fn from(error: datafusion_common::DataFusionError) -> Self {
        match error.find_root() {
            datafusion_common::DataFusionError::ResourcesExhausted(_) => {
                Self::limit("the memory that the run may use is exhausted").hint("raise --memory")
            }
            _ => Self::internal(error),
        }
    }
}

/// Quotes a value for a message, on one line and cut to a readable length.
pub fn quoted(value: &str) -> String {
    const SHOWN: usize = 80;
    let value = redact(value);
    match value.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{:?}...", &value[..end]),
        None => format!("{value:?}"),
    }
}

/// The candidate that `name` most likely misspells.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&name, &candidate.to_lowercase()), candidate))
        .filter(|(similarity, _)| *similarity > 0.85)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}
