//! Asks a transform for its step, and decides what becomes of each thing that is wrong with it.

use std::cell::RefCell;

use arrow::array::new_null_array;
use penstock_core::{Code, Port, Result, Task};
use penstock_hop_values::{Field, FieldId, Schema, ValueType};

use super::guard::{FailOnRow, fail_on_row};
use super::{Feed, Outputs, Planner, Site};
use crate::context::Notes;
use crate::{PlanContext, Purpose, Step};

/// Each one plans the transform again.
const MOST_MISSING_FIELDS: usize = 200;

impl Planner<'_> {
    /// A missing field must only fail the run once a row comes. So its input gets a guard and a
    /// stand-in field, and the transform is asked again, which also finds the next missing one.
    pub(super) fn plan_step(
        &mut self,
        site: &Site,
        feeds: &mut [Feed],
        plan: &dyn Fn(&PlanContext) -> Result<Step>,
    ) -> Step {
        let input = feeds[0].schema.clone();
        let is_guessed = self.guessed[site.member];
        let mut stand_ins = Vec::new();
        loop {
            let (result, notes) = self.attempt(site, feeds, plan);
            let is_sure = !is_guessed && stand_ins.is_empty();
            let error = match result {
                Ok(step) => {
                    self.adopt(site, notes, is_sure);
                    self.guessed[site.member] |=
                        step.output.iter().any(|f| stand_ins.contains(&f.id));
                    let step = match self.execution.purpose {
                        Purpose::Preview if step.has_effects => {
                            without_effects(&input, step.output)
                        }
                        _ => step,
                    };
                    return Step { stand_ins, ..step };
                }
                Err(error) => error,
            };
            let missing = notes.missing.clone().filter(|_| error.code == Code::FailsOnFirstRow);
            if is_sure || error.code == Code::Unsupported || (missing.is_some() && !is_guessed) {
                self.note(&site.owner, error.clone());
            }
            match missing {
                Some((slot, name))
                    if !feeds[slot].from.is_empty() && stand_ins.len() < MOST_MISSING_FIELDS =>
                {
                    let from = std::mem::take(&mut feeds[slot].from);
                    let guard = self.assist(site, "missing field", fail_on_row(error), from);
                    feeds[slot].from = vec![Port::main(guard)];
                    let stand_in = Field::new(name, ValueType::String);
                    stand_ins.push(stand_in.id);
                    feeds[slot].schema.push(stand_in);
                }
                _ => {
                    self.adopt(site, notes, is_sure);
                    self.guessed[site.member] = true;
                    let at_once = feeds.iter().all(|feed| feed.from.is_empty());
                    return Step::new(input, Task::operator(FailOnRow { error, at_once }));
                }
            }
        }
    }

    fn attempt(
        &self,
        site: &Site,
        feeds: &[Feed],
        plan: &dyn Fn(&PlanContext) -> Result<Step>,
    ) -> (Result<Step>, Notes) {
        let mut hops = self.hops_from(site.member);
        let cx = PlanContext {
            execution: &self.execution,
            entry: self.pipeline.entry(site.member),
            lane: &site.lane,
            variables: &site.variables,
            inputs: feeds,
            has_error_hop: hops
                .any(|(_, to)| self.pipeline.error_handling(site.member, to).is_some()),
            usage: &self.usage,
            rank: site.member,
            notes: RefCell::default(),
        };
        (plan(&cx), cx.notes.take())
    }

    /// Takes the stand-ins out again, as an empty input must not gain fields.
    pub(super) fn drop_stand_ins(&mut self, site: &Site, outputs: &mut Outputs, ids: &[FieldId]) {
        let is_real = |field: &Field| !ids.contains(&field.id);
        let fields = outputs.main.iter().enumerate();
        let kept = Vec::from_iter(fields.filter(|(_, field)| is_real(field)).map(|(at, _)| at));
        if kept.len() < outputs.main.len() {
            let task = Task::map(move |batch, out| out.emit(batch.project(&kept)));
            outputs.port = Port::main(self.assist(site, "known fields", task, vec![outputs.port]));
            outputs.main = outputs.main.iter().filter(|field| is_real(field)).cloned().collect();
        }
    }

    /// Where the fields are a guess, so are the warnings and the mistakes that concern them.
    fn adopt(&mut self, site: &Site, notes: Notes, is_sure: bool) {
        let needs_fields = |code: Code| matches!(code, Code::Warning | Code::FailsOnFirstRow);
        for problem in notes.problems.into_iter().filter(|p| is_sure || !needs_fields(p.code)) {
            self.note(&site.owner, problem);
        }
        self.calls.extend(notes.calls);
    }
}

/// Passes the input's columns on, with nulls for those that the effect would have given.
fn without_effects(input: &Schema, output: Schema) -> Step {
    let source = |field: &Field| input.iter().position(|given| given.id == field.id);
    let columns: Vec<_> = output.iter().map(|field| (source(field), field.data_type())).collect();
    let task = Task::map(move |batch, out| {
        let columns = columns.iter().map(|(source, data_type)| match source {
            Some(index) => batch.column(*index).clone(),
            None => new_null_array(data_type, batch.len()),
        });
        out.emit(batch.with_columns(columns.collect()))
    });
    Step::new(output, task)
}
