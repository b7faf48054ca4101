//! The transforms that ask what a database has.

mod exists;
mod jdbc_metadata;
mod table_names;

use arrow::array::UInt32Array;
use penstock_core::{Batch, Batches, Emitter, Operator, Place, Result, Task, inputs};
use penstock_databases::{Connection, Row};
use penstock_hop_pipeline::{Column, PlanContext, Step};
use penstock_hop_values::{Field, Schema, ValueType, strings};

pub use self::exists::{ColumnExists, TableExists};
pub use self::jdbc_metadata::JdbcMetadata;
pub use self::table_names::GetTableNames;
use crate::profile::Profile;
use crate::session::Session;
use crate::values::arrays;

/// The rows that answer one question, whose arguments are texts.
type Answer = Box<dyn Fn(&Profile, &mut Connection, &[Option<String>]) -> Result<Vec<Row>> + Send>;

enum Argument {
    Fixed(Option<String>),
    Field(Box<Column>),
}

impl Argument {
    fn field(cx: &PlanContext, name: &str) -> Result<Self> {
        Ok(Self::Field(Box::new(
            cx.main().column(&cx.resolve(name))?.as_type(cx.rules(), ValueType::String)?,
        )))
    }

    fn fixed(cx: &PlanContext, text: &str) -> Self {
        Self::Fixed(Some(cx.resolve(text)).filter(|text| !text.is_empty()))
    }
}

/// Asks once, or for each row, which it then repeats for each answer.
struct Questions {
    session: Session,
    arguments: Vec<Argument>,
    /// The input's columns that go on. Without any list, it asks once.
    kept: Option<Vec<usize>>,
    added: Vec<Field>,
    answer: Answer,
}

impl Questions {
    fn step(self, cx: &PlanContext) -> Step {
        let kept = self.kept.iter().flatten().map(|&index| cx.input()[index].clone());
        let output: Schema =
            kept.chain(self.added.iter().map(|own| own.clone().with_origin(cx.name()))).collect();
        Step::new(output, Task::operator(self)).placed(Place::Submitter)
    }

    fn ask(&self, batch: &Batch, out: &mut Emitter) -> Result<()> {
        let texts = |argument: &Argument| match argument {
            Argument::Fixed(text) => Ok(vec![text.clone(); batch.len()]),
            Argument::Field(column) => Ok(strings(&column.values(batch)?)?
                .iter()
                .map(|own| own.map(str::to_owned))
                .collect()),
        };
        let (texts, profile) =
            (self.arguments.iter().map(texts).collect::<Result<Vec<_>>>()?, &*self.session.profile);
        let (mut picks, mut rows) = (Vec::new(), Vec::new());
        for row in 0..batch.len() {
            let arguments = Vec::from_iter(texts.iter().map(|own| own[row].clone()));
            rows.extend(self.session.with(out.cx().run(), |connection| {
                (self.answer)(profile, connection, &arguments)
            })?);
            picks.resize(rows.len(), row as u32);
        }
        let kept = batch
            .project(self.kept.as_deref().unwrap_or_default())
            .take(&UInt32Array::from(picks))?;
        out.emit(kept.append(arrays(&self.added, rows, profile.rules.zone)?))
    }
}

impl Operator for Questions {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut input] = inputs(all)?;
        match self.kept {
            Some(_) => input.try_for_each(|batch| self.ask(&batch?, out)),
            None => self.ask(&Batch::new(Vec::new(), 1), out),
        }
    }
}

fn every_column(cx: &PlanContext) -> Option<Vec<usize>> {
    Some((0..cx.input().len()).collect())
}
