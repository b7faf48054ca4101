//! Counting the files that went well and badly, for actions that may tolerate some failures.

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ActionContext;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub enum Goal {
    /// At least as many go well as the limit says.
    #[serde(rename = "success_when_at_least")]
    EnoughSuccesses,
    /// No more fail than the limit says. The action stops when it is reached.
    #[serde(rename = "success_if_errors_less")]
    FewErrors,
    /// None fails. The action stops at the first that does.
    #[default]
    #[serde(rename = "success_if_no_errors", other)]
    NoErrors,
}

pub struct Tally<'a> {
    cx: &'a ActionContext<'a>,
    goal: Goal,
    limit: u64,
    errors: u64,
    successes: u64,
}

impl<'a> Tally<'a> {
    pub fn new(cx: &'a ActionContext<'a>, goal: Goal, limit: &str) -> Result<Self> {
        let limit = match goal {
            Goal::NoErrors => 0,
            _ => cx.number("the limit", limit)?.unwrap_or(10),
        };
        Ok(Self { cx, goal, limit, errors: 0, successes: 0 })
    }

    /// For an action that tries everything, and fails if anything did.
    pub fn of_errors(cx: &'a ActionContext<'a>) -> Self {
        Self { cx, goal: Goal::NoErrors, limit: u64::MAX, errors: 0, successes: 0 }
    }

    /// Does `work` for each item, until too many have failed. An error is reported and counted.
    pub fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        for item in items {
            self.cx.run.check()?;
            if !matches!(self.goal, Goal::EnoughSuccesses) && self.errors >= self.limit.max(1) {
                break;
            }
            match work(self, item) {
                Ok(()) => {}
                Err(error) if self.cx.ends_run(&error) => return Err(error),
                Err(error) => {
                    self.errors += 1;
                    self.cx.report(error);
                }
            }
        }
        Ok(())
    }

    pub fn add_success(&mut self) {
        self.successes += 1;
    }

    pub fn errors(&self) -> u64 {
        self.errors
    }

    /// Returns whether the goal is met.
    pub fn conclude(self, outcome: &mut Outcome) -> bool {
        outcome.errors = self.errors;
        outcome.lines_written = self.successes;
        match self.goal {
            Goal::NoErrors => self.errors == 0,
            Goal::FewErrors => self.errors <= self.limit,
            Goal::EnoughSuccesses => self.successes >= self.limit,
        }
    }
}
