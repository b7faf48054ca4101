//! Table input

use std::sync::Arc;

use penstock_core::{
    Batch, BatchStore, Batches, Emitter, Error, NodeContext, Operator, Place, Result, Task, inputs,
    quoted,
};
use penstock_databases::lexer::{self, Part};
use penstock_databases::{Dialect, Param, Row};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, Schema, ValueType, Zone};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::bound::Sent;
use crate::scripts::script_of;
use crate::session::Session;
use crate::values::{arrays, field_of};

/// Streams the rows of a query. Rows that come in fill its question marks.
///
/// # Differences from Hop
///
/// - A column of unlimited text has no length, so a text output does not try to pad it.
///
/// # Limits
///
/// - The fields are asked for when the pipeline starts, so the query's tables must exist by then.
/// - From SQLite, and within a transactional run, rows flow only once all have been read.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableInput {
    /// The connection.
    #[schemars(extend("inject" = "CONNECTIONNAME"))]
    connection: String,
    /// The query.
    #[schemars(extend("inject" = "SQL"))]
    sql: String,
    /// A file that holds the query instead.
    #[schemars(extend("inject" = "SQL_FROM_FILE"))]
    sql_from_file: String,
    /// Replaces variables in the query.
    #[schemars(extend("inject" = "REPLACE_VARIABLES"))]
    variables_active: bool,
    /// The most rows of each execution. 0 is all.
    #[schemars(extend("inject" = "LIMIT"))]
    limit: String,
    /// The transform whose rows fill the question marks.
    #[schemars(extend("inject" = "lookup"))]
    lookup: String,
    /// Runs once for each of those rows, not once for all.
    #[schemars(extend("inject" = "EXECUTE_FOR_EACH_ROW"))]
    execute_each_row: bool,
    /// `{field}` stands for a field of that row.
    #[schemars(extend("inject" = "USE_NAMED_PARAMETERS"))]
    use_named_parameters: bool,
    /// Gives the listed fields, in place of all columns.
    #[schemars(extend("inject" = "SPECIFY_FIELDS"))]
    specify_fields: bool,
    /// A column of another type than its field is an error.
    #[schemars(extend("inject" = "VALIDATE_SPECIFIED_FIELDS"))]
    validate_specified_fields: bool,
    /// The fields.
    #[serde(rename = "fields/field")]
    fields: Vec<Listed>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Listed {
    /// The column.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    name: String,
    /// The type to convert it to.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "FIELD_TYPE"))]
    kind: ValueType,
    /// Its mask.
    #[schemars(extend("inject" = "FIELD_FORMAT"))]
    format: String,
    /// Its length.
    #[schemars(extend("inject" = "FIELD_LENGTH"))]
    length: Option<i32>,
    /// Its precision.
    #[schemars(extend("inject" = "FIELD_PRECISION"))]
    precision: Option<i32>,
}

impl Transform for TableInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (session, mut sent) = (Session::of(cx, &self.connection)?, Sent::default());
        let (dialect, mut sql) = (
            session.profile.dialect(),
            script_of(cx.variables(), &self.sql, &self.sql_from_file, self.variables_active)?,
        );
        if self.use_named_parameters {
            sql = with_marks(dialect, &sql, |name| sent.add(&cx.main(), name).map(drop))?;
        }
        let marks = lexer::count_marks(dialect, &sql);
        if marks > 0 && sent.0.is_empty() {
            sent = Sent(cx.main().columns()?);
        }
        let kinds = Vec::from_iter(sent.kinds(&session.profile).into_iter().cycle().take(marks));
        let columns = session.ask(cx, |connection| connection.describe(&sql, &kinds))?;
        let stored: Schema = columns
            .iter()
            .map(|own| field_of(&session.profile, own).with_origin(cx.name()))
            .collect();
        let (output, picks) = self.output(cx, &stored)?;
        let limit = cx
            .resolve(&self.limit)
            .trim()
            .parse()
            .ok()
            .filter(|limit| *limit > 0)
            .unwrap_or(usize::MAX);
        let shape = Arc::new(Shape { stored: stored.to_vec(), picks, zone: cx.rules().zone });
        let is_per_row = self.execute_each_row && cx.main().is_connected();
        // A query may change things too, so on a cluster it runs once.
        Ok(Step::new(
            output,
            Task::operator(Reading { session, sql, sent, is_per_row, limit, shape }),
        )
        .placed(Place::Submitter))
    }
}

impl TableInput {
    fn output(
        &self,
        cx: &PlanContext,
        stored: &Schema,
    ) -> Result<(Schema, Vec<(usize, Converter)>)> {
        let listed = |own: &Listed| {
            let index = stored.index_of(&own.name);
            let index = index.ok_or_else(|| {
                Error::invalid(format!("the query gives no column {}", quoted(&own.name)))
            })?;
            let field =
                Field::new(&own.name, own.kind.or(ValueType::String)).with_origin(cx.name());
            let field = if own.format.is_empty() { field } else { field.with_mask(&own.format) };
            if self.validate_specified_fields && field.kind != stored[index].kind {
                return Err(Error::invalid(format!(
                    "the column {} is a {}",
                    quoted(&own.name),
                    stored[index].kind
                )));
            }
            Ok((index, field.with_length(own.length.unwrap_or(-1), own.precision.unwrap_or(-1))))
        };
        let fields: Vec<(usize, Field)> = match self.specify_fields {
            true => self
                .fields
                .iter()
                .filter(|own| !own.name.is_empty())
                .map(listed)
                .collect::<Result<_>>()?,
            false => stored.iter().cloned().enumerate().collect(),
        };
        let pick = |(index, field): &(usize, Field)| {
            let from = Field {
                mask: field
                    .mask
                    .clone()
                    .filter(|_| !field.mask_is_default)
                    .or(stored[*index].mask.clone()),
                ..stored[*index].clone()
            };
            Ok((*index, Converter::new(cx.rules(), &from, field)?))
        };
        let picks = fields.iter().map(pick).collect::<Result<_>>()?;
        Ok((fields.into_iter().map(|(_, field)| field).collect(), picks))
    }
}

/// Turns each `{name}` into a question mark.
fn with_marks(
    dialect: Dialect,
    sql: &str,
    mut note: impl FnMut(&str) -> Result<()>,
) -> Result<String> {
    let mut done = String::new();
    for (part, mut text) in lexer::parts(dialect, sql) {
        while let Some((before, after)) =
            text.split_once('{').filter(|(before, _)| part == Part::Code && !before.ends_with('$'))
            && let Some((name, after)) = after.split_once('}')
        {
            note(name.trim())?;
            (done, text) = (done + before + "?", after);
        }
        done += text;
    }
    Ok(done)
}

struct Shape {
    stored: Vec<Field>,
    picks: Vec<(usize, Converter)>,
    zone: Zone,
}

impl Shape {
    fn batch(&self, rows: Vec<Row>) -> Result<Batch> {
        let (count, stored) = (rows.len(), arrays(&self.stored, rows, self.zone)?);
        let columns =
            self.picks.iter().map(|(index, converter)| converter.convert_all(&stored[*index]));
        Ok(Batch::new(columns.collect::<Result<_>>()?, count))
    }
}

struct Reading {
    session: Session,
    sql: String,
    sent: Sent,
    is_per_row: bool,
    limit: usize,
    shape: Arc<Shape>,
}

impl Reading {
    fn execute(&self, params: &[Param], cx: &NodeContext, out: &mut Emitter) -> Result<()> {
        let (mut left, mut store, mut kept, mut downstream) =
            (self.limit, BatchStore::new(cx), Vec::new(), Ok(()));
        let mut take = |columns: &[_], mut rows: Vec<Row>| {
            if columns.len() != self.shape.stored.len() {
                return Err(Error::failed(
                    "the query's columns have changed since the pipeline started",
                ));
            }
            rows.truncate(left);
            left -= rows.len();
            cx.counters().input.add(rows.len());
            let shape = self.shape.clone();
            match self.session.is_shared() {
                true => kept.push(store.keep(&shape.batch(rows)?)?),
                false => downstream = out.defer(move |out| out.emit(shape.batch(rows)?)),
            }
            Ok(left > 0 && downstream.is_ok())
        };
        self.session.with(cx.run(), |connection| {
            connection.attempt(|own| own.query(&self.sql, params, &mut take))
        })?;
        downstream.and_then(|()| kept.into_iter().try_for_each(|stored| out.emit(stored.load()?)))
    }
}

impl Operator for Reading {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let ([input], cx, mut together) = (inputs(all)?, out.cx().clone(), Vec::new());
        for batch in input {
            let batch = batch?;
            let bound = self.sent.bind(&self.session.profile, &batch)?;
            for params in (0..batch.len()).map(|row| bound.params(row, &bound.all_columns())) {
                match self.is_per_row {
                    true => self.execute(&params, &cx, out)?,
                    false => together.extend(
                        params
                            .into_iter()
                            .map(|own| Param { kind: own.kind, value: own.value.into_owned() }),
                    ),
                }
            }
        }
        let lacks_values = together.is_empty() && !self.sent.0.is_empty();
        if self.is_per_row || lacks_values { Ok(()) } else { self.execute(&together, &cx, out) }
    }
}
