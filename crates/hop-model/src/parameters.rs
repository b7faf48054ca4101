//! The named parameters of a pipeline or a workflow.

use crate::definition::string;
use crate::{Element, Variables};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub default: String,
    pub description: String,
}

impl Parameter {
    pub(crate) fn read_all(root: &Element, path: &str) -> Vec<Self> {
        let named = root.children(path).filter(|tag| tag.text("name").is_some());
        named
            .map(|tag| Self {
                name: string(tag, "name"),
                default: string(tag, "default_value"),
                description: string(tag, "description"),
            })
            .collect()
    }
}

/// Turns the parameters of a main file into variables.
///
/// A declared parameter takes the value given for it, or else the variable of its name; if that is
/// empty or absent, it takes its default. A given name that is not declared becomes a variable.
pub fn activate_parameters(
    declared: &[Parameter],
    given: &[(String, String)],
    variables: &mut Variables,
) {
    for (name, value) in given {
        variables.set(name, value);
    }
    for parameter in declared {
        if variables.get(&parameter.name).is_none_or(str::is_empty) {
            variables.set(&parameter.name, &parameter.default);
        }
    }
}
