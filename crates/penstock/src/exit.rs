//! The exit status.

use std::process::ExitCode;

use penstock_core::{Code, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// The run or a test failed.
    Failed = 1,
    /// Nothing ran, or `check` found what keeps something from running.
    Refused = 2,
    /// As shells report SIGINT.
    Interrupted = 130,
}

impl Exit {
    /// For an error that ended a run after its start.
    pub fn after(error: &Error) -> Self {
        match error.code {
            Code::Cancelled => Self::Interrupted,
            _ => Self::Failed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
