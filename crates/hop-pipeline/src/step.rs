//! What one copy of a transform becomes.

use penstock_core::{Place, Task};
use penstock_hop_values::{FieldId, Schema};

use crate::Plan;

pub struct Step {
    pub(crate) output: Schema,
    pub(crate) body: Body,
    pub(crate) targets: Vec<Schema>,
    pub(crate) rejects: Option<Schema>,
    pub(crate) preparations: Vec<(usize, Task)>,
    pub(crate) has_effects: bool,
    pub(crate) place: Place,
    pub(crate) reads_only_prepared: bool,
    /// Fields that the planner made up, in place of missing ones.
    pub(crate) stand_ins: Vec<FieldId>,
}

pub(crate) enum Body {
    Task(Task),
    Embedded { plan: Box<Plan>, entry: Option<String>, exit: Option<String> },
}

impl Step {
    /// In `output`, a column that is passed on must keep a clone of its field, even if it is
    /// renamed: the field's id tells the planner whether anything later reads the column.
    pub fn new(output: Schema, task: Task) -> Self {
        Self::with_body(output, Body::Task(task))
    }

    /// Makes another pipeline part of this dataflow. Our main input feeds its transform `entry`,
    /// and its transform `exit` gives our output. Both must be [overridden](crate::Override) by
    /// kernels, and both sides must declare the columns that cross as read.
    pub fn embedded(output: Schema, plan: Plan, entry: Option<&str>, exit: Option<&str>) -> Self {
        let (entry, exit) = (entry.map(str::to_owned), exit.map(str::to_owned));
        Self::with_body(output, Body::Embedded { plan: Box::new(plan), entry, exit })
    }

    /// The fields of each of [`Links::targets`](crate::Links), where they are not the output's.
    pub fn with_targets(mut self, targets: Vec<Schema>) -> Self {
        self.targets = targets;
        self
    }

    /// The fields of the rows that it rejects, where they are not the main input's.
    pub fn rejecting(mut self, rows: Schema) -> Self {
        self.rejects = Some(rows);
        self
    }

    /// Runs `kernel` on an input first: 0 is the main one, 1 the first side. That takes work, such
    /// as computing keys, off an operator's single thread.
    pub fn prepared_by(mut self, input: usize, kernel: Task) -> Self {
        self.preparations.push((input, kernel));
        self
    }

    /// Like [`prepared_by`](Self::prepared_by) for the main input, where the task reads only what
    /// `kernel` appends. Columns that no later transform reads are then dropped between the two.
    pub fn digested_by(mut self, kernel: Task) -> Self {
        self.reads_only_prepared = true;
        self.prepared_by(0, kernel)
    }

    /// Says that it changes something outside the run. A preview leaves it out, and on a cluster
    /// the submitter runs it, once.
    pub fn with_effects(mut self) -> Self {
        self.has_effects = true;
        self.placed(Place::Submitter)
    }

    /// A step that changes the [`Execution`](crate::Execution), reads what the caller handed over
    /// or ends the run belongs on the submitter.
    pub fn placed(mut self, place: Place) -> Self {
        self.place = place;
        self
    }

    fn with_body(output: Schema, body: Body) -> Self {
        Self {
            output,
            body,
            targets: Vec::new(),
            rejects: None,
            preparations: Vec::new(),
            has_effects: false,
            place: Place::Anywhere,
            reads_only_prepared: false,
            stand_ins: Vec::new(),
        }
    }
}
