//! Hop's conditions, evaluated on whole batches.

mod atom;
mod text;

use arrow::array::BooleanArray;
use arrow::buffer::BooleanBuffer;
use penstock_core::{Batch, Failures, Output, Result};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use atom::Atom;

/// One comparison, or a list of conditions that combine from left to right.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Condition {
    /// Turns the result around.
    negated: bool,
    /// How it combines with the conditions before it.
    operator: Operator,
    /// The field on the left. Its type decides how the values compare.
    #[serde(rename = "leftvalue")]
    left_field: String,
    /// The comparison.
    function: Function,
    /// The field on the right.
    #[serde(rename = "rightvalue")]
    right_field: String,
    /// The constant on the right, if no field is.
    #[serde(rename = "value")]
    constant: Option<Constant>,
    /// If there are any, they take the place of the comparison.
    #[serde(rename = "conditions/condition")]
    children: Vec<Condition>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Operator {
    Or,
    And,
    #[serde(rename = "OR NOT", alias = "OR_NOT")]
    OrNot,
    #[serde(rename = "AND NOT", alias = "AND_NOT")]
    AndNot,
    Xor,
    /// Skips the condition, unless it is the first.
    #[default]
    #[serde(rename = "-", other)]
    None,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Function {
    #[default]
    #[serde(rename = "=")]
    Equal,
    #[serde(rename = "<>")]
    NotEqual,
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    LessOrEqual,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    GreaterOrEqual,
    Regexp,
    #[serde(rename = "IS NULL")]
    IsNull,
    #[serde(rename = "IS NOT NULL")]
    IsNotNull,
    #[serde(rename = "IN LIST")]
    InList,
    Contains,
    #[serde(rename = "STARTS WITH")]
    StartsWith,
    #[serde(rename = "ENDS WITH")]
    EndsWith,
    Like,
    True,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Constant {
    /// The constant's type.
    #[serde(rename = "type")]
    kind: ValueType,
    /// Its text, which may hold variables.
    text: String,
    /// The mask with which the text is read.
    mask: String,
    /// Its length.
    length: Option<i32>,
    /// Its precision.
    precision: Option<i32>,
    /// Makes it null.
    #[serde(rename = "isnull")]
    is_null: bool,
}

/// A column of the batches that a condition sees. The field may be lazy.
pub struct Operand {
    pub index: usize,
    pub field: Field,
}

/// Finds a field and declares it as read. A comparison whose left field is `None` is false.
pub type FindOperand<'a> = &'a dyn Fn(&str) -> Result<Option<Operand>>;

impl Condition {
    /// Whether nothing was filled in.
    pub fn is_empty(&self) -> bool {
        self.children.is_empty() && self.left_field.is_empty()
    }

    pub fn compile(&self, cx: &PlanContext, find: FindOperand<'_>) -> Result<Predicate> {
        let body = match self.children.split_first() {
            Some((first, rest)) => {
                let compile = |child: &Condition| Ok((child.operator, child.compile(cx, find)?));
                let first = Box::new(first.compile(cx, find)?);
                Body::Chain(first, rest.iter().map(compile).collect::<Result<_>>()?)
            }
            None if self.function == Function::True => Body::True,
            None => match Atom::compile(self, cx, find)? {
                Some(atom) => Body::Atom(Box::new(atom)),
                // Even when it is negated, a comparison without a field is false.
                None => return Ok(Predicate { negated: true, body: Body::True }),
            },
        };
        Ok(Predicate { negated: self.negated, body })
    }
}

/// A compiled [`Condition`].
pub struct Predicate {
    negated: bool,
    body: Body,
}

enum Body {
    True,
    Atom(Box<Atom>),
    Chain(Box<Predicate>, Vec<(Operator, Predicate)>),
}

impl Predicate {
    /// Which rows meet the condition. A value that does not convert stops the run.
    pub fn evaluate(&self, batch: &Batch, out: &mut Output<'_>) -> Result<BooleanArray> {
        let mut failures = Failures::new();
        let meets = self.decide(batch, &BooleanBuffer::new_set(batch.len()), &mut failures)?;
        failures.check(batch)?;
        out.reject(batch, failures)?;
        Ok(BooleanArray::new(meets, None))
    }

    /// Only the `open` rows can fail, and only their result has a meaning: Hop does not evaluate
    /// what cannot change the outcome, and users guard conversions in that way.
    fn decide(
        &self,
        batch: &Batch,
        open: &BooleanBuffer,
        failures: &mut Failures,
    ) -> Result<BooleanBuffer> {
        let result = match &self.body {
            _ if open.set_indices().next().is_none() => open.clone(),
            Body::True => BooleanBuffer::new_set(batch.len()),
            Body::Atom(atom) => atom.decide(batch, open, failures)?,
            Body::Chain(first, rest) => {
                let mut result = first.decide(batch, open, failures)?;
                for (operator, next) in rest {
                    let mut next = |undecided: &BooleanBuffer| {
                        next.decide(batch, &(open & undecided), failures)
                    };
                    result = match operator {
                        Operator::Or => &result | &next(&!&result)?,
                        Operator::OrNot => &result | &!&next(&!&result)?,
                        Operator::And => &result & &next(&result)?,
                        Operator::AndNot => &result & &!&next(&result)?,
                        Operator::Xor => &result ^ &next(open)?,
                        Operator::None => result,
                    };
                }
                result
            }
        };
        Ok(if self.negated { !&result } else { result })
    }
}
