//! Comparing a value with the constants in an action's settings.

use penstock_core::{Error, Result, quoted};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ActionContext;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Different,
    Smaller,
    #[serde(alias = "smallerequal")]
    SmallEqual,
    Greater,
    GreaterEqual,
    /// From the minimum to the maximum, both included.
    Between,
    /// Among values that commas separate.
    InList,
    NotInList,
    #[default]
    #[serde(other)]
    Equal,
}

/// The condition on which the action succeeds.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Condition {
    /// How a number or a date must compare.
    successnumbercondition: Relation,
    /// The value to compare with.
    pub comparevalue: String,
    /// The lower end of a range.
    minvalue: String,
    /// The upper end of a range.
    maxvalue: String,
}

impl Condition {
    /// `read` turns a constant into a value.
    pub fn holds<T: PartialOrd>(
        &self,
        cx: &ActionContext,
        value: T,
        read: impl Fn(&str) -> Result<T>,
    ) -> Result<bool> {
        let constant = |setting| read(&cx.resolve(setting)?);
        let other = || constant(&self.comparevalue);
        let is_listed = || -> Result<bool> {
            let list = cx.resolve(&self.comparevalue)?;
            let items = list.trim_end_matches(',').split(',').map(|item| read(item.trim()));
            Ok(items.collect::<Result<Vec<_>>>()?.contains(&value))
        };
        Ok(match self.successnumbercondition {
            Relation::Equal => value == other()?,
            Relation::Different => value != other()?,
            Relation::Smaller => value < other()?,
            Relation::SmallEqual => value <= other()?,
            Relation::Greater => value > other()?,
            Relation::GreaterEqual => value >= other()?,
            Relation::InList => is_listed()?,
            Relation::NotInList => !is_listed()?,
            Relation::Between => {
                let (least, most) = (constant(&self.minvalue)?, constant(&self.maxvalue)?);
                if least >= most {
                    return Err(Error::invalid("the minimum must be smaller than the maximum"));
                }
                (least..=most).contains(&value)
            }
        })
    }
}

pub fn number(text: &str) -> Result<f64> {
    text.trim().parse().map_err(|_| Error::bad_value(format!("{} is not a number", quoted(text))))
}
