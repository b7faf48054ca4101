//! What the transforms share whose lines each rewrite one String field, in place or into a new one.

use arrow::array::{ArrayRef, StringViewArray};
use penstock_core::{Batch, Failures, Result, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step};
use penstock_hop_values::{Field, Schema, ValueType, strings};

use crate::input::{as_text, string_column};

/// Gets the source's texts, and the row as the lines before have left it.
type Change =
    Box<dyn Fn(&StringViewArray, &Batch, &mut Failures) -> Result<ArrayRef> + Send + Sync>;

/// Which value of a field a line sees, if an earlier line rewrote that field in place.
#[derive(Clone, Copy, PartialEq)]
pub enum Sees {
    Incoming,
    Rewritten,
}

pub struct Rewrites<'a> {
    cx: &'a PlanContext<'a>,
    output: Schema,
    lines: Vec<Line>,
}

struct Line {
    source: Column,
    is_in_place: bool,
    change: Change,
}

impl<'a> Rewrites<'a> {
    pub fn new(cx: &'a PlanContext<'a>) -> Self {
        Self { cx, output: cx.input().clone(), lines: Vec::new() }
    }

    /// An empty `target` rewrites in place. Gives the index of the field that gets the result.
    pub fn add(
        &mut self,
        source: &str,
        target: &str,
        new_length: i32,
        change: impl Fn(&StringViewArray, &Batch, &mut Failures) -> Result<ArrayRef>
        + Send
        + Sync
        + 'static,
    ) -> Result<usize> {
        let source = string_column(self.cx, source)?;
        let target = self.cx.resolve(target);
        let index = if target.is_empty() {
            self.output.update(source.index(), |field| *field = field.eager().with_fresh_id());
            source.index()
        } else {
            let field = Field::new(&target, ValueType::String).with_length(new_length, -1);
            self.output.push(field.with_origin(self.cx.name()))
        };
        let source = as_text(self.cx, source)?;
        self.lines.push(Line { source, is_in_place: target.is_empty(), change: Box::new(change) });
        Ok(index)
    }

    pub fn output(&mut self) -> &mut Schema {
        &mut self.output
    }

    pub fn finish(self, sees: Sees, error_code: &'static str) -> Step {
        let lines = self.lines;
        let task = Task::map(move |batch, out| {
            let mut failures = Failures::new();
            let mut result = batch.clone();
            for Line { source, is_in_place, change } in &lines {
                let rows = if sees == Sees::Rewritten { &result } else { &batch };
                let texts = source.try_values(rows, &mut failures)?;
                let changed = change(strings(&texts)?, rows, &mut failures)?;
                match is_in_place {
                    true => result.replace(source.index(), changed),
                    false => result = result.append([changed]),
                }
            }
            failures.default_code(error_code);
            out.emit_checked(&batch, result, failures)
        });
        Step::new(self.output, task)
    }
}
