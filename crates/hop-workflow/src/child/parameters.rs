//! The variables that a called pipeline or workflow starts with.

use penstock_core::Result;
use penstock_hop_model::{Parameter, Variables};
use schemars::JsonSchema;
use serde::Deserialize;

/// Values for the parameters of the file that is run.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct Parameters {
    /// Passes on what this workflow has for the parameters that are not listed.
    pass_all_parameters: Option<bool>,
    /// The listed values.
    parameter: Vec<Listed>,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { pass_all_parameters: Some(true), parameter: Vec::new() }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Listed {
    /// The parameter.
    name: String,
    /// The field of the result row that holds its value, when the file runs for every row.
    stream_name: String,
    /// Its value, if no field is named.
    value: String,
}

/// The variables of a child, and the values among them that its parameters were given.
pub struct Passed {
    pub variables: Variables,
    pub given: Variables,
}

impl Parameters {
    /// The listed values, where `field` reads the row at hand.
    pub fn listed(
        &self,
        parent: &Variables,
        field: impl Fn(&str) -> Result<String>,
    ) -> Result<Variables> {
        let named = self.parameter.iter().filter(|listed| !listed.name.is_empty());
        let values = named.map(|listed| match listed.stream_name.trim() {
            "" => Ok((&listed.name, parent.try_resolve(&listed.value)?)),
            name => Ok((&listed.name, field(name)?)),
        });
        values.collect()
    }

    /// A pipeline gets every listed value as a variable, whether it declares the name or not.
    pub fn for_pipeline(
        &self,
        declared: &[Parameter],
        parent: &Variables,
        listed: &Variables,
    ) -> Passed {
        let mut variables = parent.clone();
        let counts =
            |(name, value): &(&str, &str)| !value.trim().is_empty() || parent.get(name).is_none();
        variables.extend(listed.iter().filter(counts));
        let passed = variables.clone();
        activate(declared, variables, |name| {
            passed.get(name).filter(|_| self.passes_all() || listed.get(name).is_some())
        })
    }

    /// `inherited` holds what the calling workflow's own parameters were given.
    pub fn for_workflow(
        &self,
        declared: &[Parameter],
        parent: &Variables,
        inherited: &Variables,
        listed: &Variables,
        inherits_unlisted: bool,
    ) -> Passed {
        activate(declared, parent.clone(), |name| {
            let inherits = self.passes_all() || inherits_unlisted && listed.get(name).is_none();
            let listed = listed.get(name).filter(|value| !value.is_empty());
            listed.or(inherited.get(name).filter(|_| inherits))
        })
    }

    fn passes_all(&self) -> bool {
        self.pass_all_parameters.unwrap_or(true)
    }
}

/// Without a given value, a variable of the same name beats a default, unless that is empty.
pub fn activate<'a>(
    declared: &[Parameter],
    mut variables: Variables,
    value_of: impl Fn(&str) -> Option<&'a str>,
) -> Passed {
    let mut given = Variables::new();
    for Parameter { name, default, .. } in declared {
        if let Some(value) = value_of(name).filter(|value| !value.is_empty()) {
            given.set(name, value);
            variables.set(name, value);
        } else if default.is_empty() || variables.get(name).is_none_or(str::is_empty) {
            variables.set(name, default);
        }
    }
    Passed { variables, given }
}
