//! Expressions that pick one of several values for each row.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use arrow::compute::interleave;
use penstock_core::{Error, Result};

use crate::evaluate::{Partial, equal_to, valid};
use crate::{Datum, Expr, Rows, Settings, Type, coerce, unify};

/// An operand of `AND`, `WHERE` and the like. `what` names the place in the error.
pub fn condition(expr: Expr, what: &str, settings: &Settings) -> Result<Expr> {
    let found = expr.data_type.clone();
    coerce(expr, &Type::Boolean, settings).ok_or_else(|| no_boolean(what, &found))
}

fn no_boolean(what: &str, found: &Type) -> Error {
    Error::invalid(format!("{what} needs a boolean, not {found}"))
        .condition("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
}

/// Each branch is a condition and a value, and is evaluated only on the rows that reach it.
pub fn case(
    branches: Vec<(Expr, Expr)>,
    otherwise: Option<Expr>,
    settings: &Settings,
) -> Result<Expr> {
    let (conditions, mut values): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
    values.push(otherwise.unwrap_or(Expr::null(Type::Null)));
    let (values, data_type) = unify(values, "the results of CASE or IF", settings)?;
    let (mut values, mut arguments) = (values.into_iter(), Vec::new());
    for when in conditions {
        if when.data_type == Type::String {
            return Err(no_boolean("WHEN or IF", &when.data_type));
        }
        arguments.push(condition(when, "WHEN or IF", settings)?);
        arguments.extend(values.next());
    }
    arguments.extend(values);
    Ok(Expr::lazy_call("case", arguments, data_type, evaluate_case))
}

fn evaluate_case(arguments: &[Expr], rows: &Rows) -> Result<Datum> {
    let mut picks = Picks::new(rows.len());
    for branch in arguments.chunks(2) {
        let open = &picks.open;
        let chosen = match branch {
            [when, _] => when.evaluate_where(rows, open)?.spread(open, |all| equal_to(true, all)),
            _ => open.clone(),
        };
        let value = branch[branch.len() - 1].evaluate_where(rows, &chosen)?;
        if let Some(all) = picks.add(value, &chosen, &chosen)? {
            return Ok(all);
        }
    }
    Err(Error::internal("CASE has no ELSE"))
}

pub fn coalesce(operands: Vec<Expr>, settings: &Settings) -> Result<Expr> {
    let (operands, data_type) = unify(operands, "the arguments of coalesce", settings)?;
    Ok(Expr::lazy_call("coalesce", operands, data_type, |operands, rows| {
        let mut picks = Picks::new(rows.len());
        for (index, operand) in operands.iter().enumerate() {
            let open = picks.open.clone();
            let value = operand.evaluate_where(rows, &open)?;
            let is_last = index + 1 == operands.len();
            let chosen = if is_last { open.clone() } else { value.spread(&open, valid) };
            if let Some(all) = picks.add(value, &open, &chosen)? {
                return Ok(all);
            }
        }
        Err(Error::internal("coalesce has no arguments"))
    }))
}

/// Which value each row takes.
struct Picks {
    /// The rows that have none yet.
    open: BooleanBuffer,
    sources: Vec<ArrayRef>,
    /// For each row, a source and a place in it.
    places: Vec<(usize, usize)>,
}

impl Picks {
    fn new(len: usize) -> Self {
        Self { open: BooleanBuffer::new_set(len), sources: Vec::new(), places: Vec::new() }
    }

    /// Gives `value`, made for the rows `evaluated`, to those of them that are `chosen`. Once no
    /// row is open, it returns the result.
    fn add(
        &mut self,
        value: Partial,
        evaluated: &BooleanBuffer,
        chosen: &BooleanBuffer,
    ) -> Result<Option<Datum>> {
        let (len, count, source) = (chosen.len(), chosen.count_set_bits(), self.sources.len());
        match value {
            _ if count == 0 => return Ok(None),
            Partial::Whole(whole) if count == len => return Ok(Some(whole)),
            Partial::Whole(whole) => {
                self.places.resize(len, (0, 0));
                chosen.set_indices().for_each(|row| self.places[row] = (source, whole.index(row)));
                self.sources.push(whole.values().clone());
            }
            Partial::Gathered(array) => {
                // A row that is not chosen is given another place later.
                self.places.resize(len, (0, 0));
                for (place, row) in evaluated.set_indices().enumerate() {
                    self.places[row] = (source, place);
                }
                self.sources.push(array);
            }
        }
        self.open = &self.open ^ chosen;
        if self.open.count_set_bits() > 0 {
            return Ok(None);
        }
        let sources: Vec<&dyn Array> = self.sources.iter().map(AsRef::as_ref).collect();
        Ok(Some(Datum::Array(interleave(&sources, &self.places)?)))
    }
}
