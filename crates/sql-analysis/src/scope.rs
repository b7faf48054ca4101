//! The columns that names can refer to.

use std::collections::HashMap;
use std::sync::Arc;

use penstock_core::Result;
use penstock_spark_values::{Column, ColumnId};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast::quote_if_needed;

use crate::context::mistake;

#[derive(Clone)]
pub struct Attribute {
    pub name: Arc<str>,
    pub qualifier: Arc<[String]>,
    pub column: Column,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Visible,
    /// A table's hidden field, which no `*` gives.
    Named,
    /// The other key of a join with `USING`, which only `t.key` and `t.*` give.
    Qualified,
}

#[derive(Default)]
pub struct Scope {
    attributes: Vec<Attribute>,
    /// By the name in lower case.
    indices: HashMap<String, Vec<usize>>,
}

pub fn is_same_name(left: &str, right: &str) -> bool {
    left.eq_ignore_ascii_case(right)
        || (!left.is_ascii() && left.to_lowercase() == right.to_lowercase())
}

/// A name of several parts, as SQL must write it.
pub fn written(parts: &[String]) -> String {
    Vec::from_iter(parts.iter().map(|part| quote_if_needed(part))).join(".")
}

impl Attribute {
    pub fn new(column: &Column, qualifier: &Arc<[String]>) -> Self {
        let (name, qualifier) = (column.name.clone(), qualifier.clone());
        Self { name, qualifier, column: column.clone(), visibility: Visibility::Visible }
    }

    pub fn is_visible(&self) -> bool {
        self.visibility == Visibility::Visible
    }

    pub fn is_within(&self, qualifier: &[String]) -> bool {
        let mut pairs = self.qualifier.iter().rev().zip(qualifier.iter().rev());
        qualifier.len() <= self.qualifier.len() && pairs.all(|(own, it)| is_same_name(own, it))
    }

    /// With the name of its table.
    pub fn written(&self) -> String {
        let table = self.qualifier.last().cloned();
        written(&Vec::from_iter(table.into_iter().chain([self.name.to_string()])))
    }
}

impl FromIterator<Attribute> for Scope {
    fn from_iter<T: IntoIterator<Item = Attribute>>(attributes: T) -> Self {
        let mut scope = Self::default();
        attributes.into_iter().for_each(|attribute| scope.push(attribute));
        scope
    }
}

impl Scope {
    pub fn new(columns: &[Column], qualifier: &[String]) -> Self {
        let qualifier = Arc::from(qualifier);
        columns.iter().map(|column| Attribute::new(column, &qualifier)).collect()
    }

    /// The results of a query. A column that it selects twice is one, and so not ambiguous.
    pub fn of(plan: &Plan, qualifier: &[String]) -> Self {
        let columns = match plan {
            Plan::Project { columns, .. } => columns,
            Plan::Limit { input, .. } | Plan::Sort { input, .. } | Plan::Distinct { input, .. } => {
                return Self::of(input, qualifier);
            }
            _ => return Self::new(&plan.columns(), qualifier),
        };
        let qualifier = Arc::from(qualifier);
        let mut firsts: HashMap<(ColumnId, &str), &Column> = HashMap::new();
        let mut scope = Self::default();
        for (column, expr) in columns {
            let first =
                expr.as_column().map(|id| *firsts.entry((id, &column.name)).or_insert(column));
            scope.push(Attribute::new(first.unwrap_or(column), &qualifier));
        }
        scope
    }

    pub fn push(&mut self, attribute: Attribute) {
        self.indices.entry(attribute.name.to_lowercase()).or_default().push(self.attributes.len());
        self.attributes.push(attribute);
    }

    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    pub fn visible(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes.iter().filter(|attribute| attribute.is_visible())
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Attribute> + use<'_> {
        let indices = self.indices.get(&name.to_lowercase()).into_iter().flatten();
        indices.map(|&index| &self.attributes[index])
    }

    /// The column that `parts` start with, and how many of them name it; the rest are fields.
    /// The longest qualifier wins, and any visible column wins over a hidden one.
    pub fn find(&self, parts: &[String]) -> Result<Option<(&Attribute, usize)>> {
        for is_visible in [true, false] {
            for (index, name) in parts.iter().enumerate().rev() {
                let mut found = self.named(name).filter(|own| {
                    own.is_visible() == is_visible
                        && own.is_within(&parts[..index])
                        && (index > 0 || own.visibility != Visibility::Qualified)
                });
                let Some(first) = found.next() else { continue };
                let Some(other) = found.find(|other| other.column.id != first.column.id) else {
                    return Ok(Some((first, index + 1)));
                };
                let (name, first, other) = (written(parts), first.written(), other.written());
                let error = mistake("AMBIGUOUS_REFERENCE", format!("{name} is ambiguous"));
                return Err(error.hint(match first == other {
                    true => "two columns have this name; give one an alias".to_owned(),
                    false => format!("write {first} or {other}"),
                }));
            }
        }
        Ok(None)
    }
}
