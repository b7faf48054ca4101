//! XPath 1.0. A name matches as it is written, with its prefix.

mod axes;
mod functions;
mod parse;

use std::borrow::Cow;

use penstock_core::Result;

use self::axes::{Axis, Test};
use self::functions::Function;
use super::{NodeId, Tree};
use crate::cursor::Cursor;

pub struct XPath(Expression);

enum Expression {
    Text(String),
    Number(f64),
    Root,
    Context,
    /// Operators of one precedence, from the left.
    Chain(Box<Expression>, Vec<(&'static str, Expression)>),
    Call(Function, Vec<Expression>),
    Filtered(Box<Expression>, Vec<Expression>),
    Path(Box<Expression>, Vec<Step>),
}

struct Step {
    axis: Axis,
    test: Test,
    predicates: Vec<Expression>,
}

#[derive(Clone)]
enum Value<'a> {
    /// In the order of the document.
    Nodes(Vec<NodeId>),
    Text(Cow<'a, str>),
    Number(f64),
    Boolean(bool),
}

#[derive(Clone, Copy)]
struct Context<'a> {
    tree: &'a Tree,
    node: NodeId,
    position: usize,
    size: usize,
}

impl XPath {
    pub fn new(text: &str) -> Result<Self> {
        Cursor::parse("XPath", text, parse::expression).map(Self)
    }

    /// The outermost node on which the result from `node` alone depends.
    pub fn anchor(&self, tree: &Tree, node: NodeId) -> NodeId {
        let Expression::Path(start, steps) = &self.0 else { return node };
        match **start {
            Expression::Root => Tree::ROOT,
            Expression::Context => steps
                .iter()
                .take_while(|own| {
                    own.axis == Axis::Parent
                        && own.predicates.is_empty()
                        && matches!(own.test, Test::Any)
                })
                .fold(node, |own, _| tree.nodes[own].parent),
            _ => node,
        }
    }

    pub fn nodes(&self, tree: &Tree, node: NodeId) -> Vec<NodeId> {
        Context { tree, node, position: 1, size: 1 }.value(&self.0).into_nodes()
    }

    pub fn text<'a>(&'a self, tree: &'a Tree, node: NodeId) -> Cow<'a, str> {
        Context { tree, node, position: 1, size: 1 }.value(&self.0).text(tree)
    }
}

impl<'a> Value<'a> {
    fn into_nodes(self) -> Vec<NodeId> {
        if let Self::Nodes(nodes) = self { nodes } else { Vec::new() }
    }

    fn text(&self, tree: &'a Tree) -> Cow<'a, str> {
        match self {
            Self::Nodes(nodes) => nodes.first().map(|&own| tree.text(own)).unwrap_or_default(),
            Self::Text(text) => text.clone(),
            Self::Number(number) => (number + 0.0).to_string().replace("inf", "Infinity").into(),
            Self::Boolean(own) => own.to_string().into(),
        }
    }

    fn number(&self, tree: &'a Tree) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Boolean(own) => f64::from(*own),
            _ => penstock_masks::java::parse_double(self.text(tree).trim()).unwrap_or(f64::NAN),
        }
    }

    fn is_true(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Boolean(own) => *own,
        }
    }
}

fn in_order<'a>(mut nodes: Vec<NodeId>) -> Value<'a> {
    nodes.sort_unstable();
    nodes.dedup();
    Value::Nodes(nodes)
}

impl<'a> Context<'a> {
    fn value(self, expression: &'a Expression) -> Value<'a> {
        match expression {
            Expression::Text(text) => Value::Text(text.into()),
            Expression::Number(number) => Value::Number(*number),
            Expression::Root => Value::Nodes(vec![Tree::ROOT]),
            Expression::Context => Value::Nodes(vec![self.node]),
            Expression::Chain(first, rest) => {
                rest.iter().fold(self.value(first), |left, (operator, right)| {
                    self.operate(left, operator, right)
                })
            }
            Expression::Call(function, arguments) => {
                function(self, &Vec::from_iter(arguments.iter().map(|own| self.value(own))))
            }
            Expression::Filtered(start, predicates) => {
                Value::Nodes(self.filter(self.value(start).into_nodes(), predicates))
            }
            Expression::Path(start, steps) => steps.iter().fold(self.value(start), |from, step| {
                // So that `preceding-sibling::a[1]` does not walk all siblings for each row.
                let most = match step.predicates.first() {
                    Some(Expression::Number(position)) => *position as usize,
                    _ => usize::MAX,
                };
                let reached = |node| {
                    self.filter(
                        step.axis.nodes(self.tree, node, &step.test, most),
                        &step.predicates,
                    )
                };
                in_order(from.into_nodes().into_iter().flat_map(reached).collect())
            }),
        }
    }

    fn filter(self, mut nodes: Vec<NodeId>, predicates: &'a [Expression]) -> Vec<NodeId> {
        for predicate in predicates {
            let (mut position, size) = (0, nodes.len());
            nodes.retain(|&node| {
                position += 1;
                match (Self { node, position, size, ..self }).value(predicate) {
                    Value::Number(wanted) => wanted == position as f64,
                    other => other.is_true(),
                }
            });
        }
        nodes
    }

    fn operate(self, left: Value<'a>, operator: &str, right: &'a Expression) -> Value<'a> {
        let arithmetic = |with: fn(f64, f64) -> f64| {
            Value::Number(with(left.number(self.tree), self.value(right).number(self.tree)))
        };
        match operator {
            "or" => Value::Boolean(left.is_true() || self.value(right).is_true()),
            "and" => Value::Boolean(left.is_true() && self.value(right).is_true()),
            "|" => in_order([left.into_nodes(), self.value(right).into_nodes()].concat()),
            "+" => arithmetic(|a, b| a + b),
            "-" => arithmetic(|a, b| a - b),
            "*" => arithmetic(|a, b| a * b),
            "div" => arithmetic(|a, b| a / b),
            "mod" => arithmetic(|a, b| a % b),
            _ => Value::Boolean(self.compare(&left, operator, &self.value(right))),
        }
    }

    fn compare(self, left: &Value<'a>, operator: &str, right: &Value<'a>) -> bool {
        let (is_equality, text) =
            (matches!(operator, "=" | "!="), |&node: &NodeId| Value::Text(self.tree.text(node)));
        match (left, right) {
            (Value::Boolean(_), _) | (_, Value::Boolean(_)) if is_equality => {
                (left.is_true() == right.is_true()) == (operator == "=")
            }
            (Value::Nodes(nodes), _) => {
                nodes.iter().any(|own| self.compare(&text(own), operator, right))
            }
            (_, Value::Nodes(nodes)) => {
                nodes.iter().any(|own| self.compare(left, operator, &text(own)))
            }
            (Value::Text(left), Value::Text(right)) if is_equality => {
                (left == right) == (operator == "=")
            }
            _ if operator == "!=" => left.number(self.tree) != right.number(self.tree),
            _ => {
                left.number(self.tree).partial_cmp(&right.number(self.tree)).is_some_and(|order| {
                    operator.contains(["<", "=", ">"][(order as i8 + 1) as usize])
                })
            }
        }
    }
}
