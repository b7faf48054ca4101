//! The Script transform.

use penstock_core::{Error, Result};
use penstock_hop_model::Located;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::js::Dialect;
use crate::rows::{self, Role, Tab, Wanted};
use crate::source::Script;

const JAVASCRIPT_NAMES: [&str; 7] =
    ["ecmascript", "javascript", "js", "graal.js", "graaljs", "nashorn", "rhino"];

/// Runs a script for each row, or once if no hop comes in, and makes fields of its variables.
///
/// Fields are plain JavaScript values here, and Hop's built-in functions are not there.
///
/// # Differences from Hop
///
/// - A BigNumber field keeps the fraction of a number, which Hop cuts off.
/// - A `const` or a `let` outside any block works as a `var` does.
///
/// # Limits
///
/// - The language must be JavaScript. Groovy, Python and the others are refused.
/// - The limits of ScriptValueMod apply.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SuperScript {
    /// The language of the scripts.
    #[serde(rename = "scriptLanguage")]
    language: Located<String>,
    /// The scripts. Of several with the same role, the last one runs.
    #[serde(rename = "scripts/script")]
    scripts: Vec<ScriptTab>,
    /// The variables that become fields.
    #[serde(rename = "fields/field")]
    fields: Vec<ResultField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ScriptTab {
    /// When it runs.
    #[serde(rename = "scriptType")]
    role: Role,
    /// Its name.
    #[serde(rename = "scriptName")]
    name: String,
    /// The code.
    #[serde(rename = "scriptBody")]
    text: Located<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ResultField {
    /// The script's variable.
    name: String,
    /// The name of a replaced field, if it is not the variable's.
    rename: String,
    /// The field's type.
    #[serde(rename = "type")]
    kind: ValueType,
    /// The field's length.
    length: Option<i32>,
    /// The field's precision.
    precision: Option<i32>,
    /// Whether it takes the place of an input field.
    replace: bool,
    /// Whether it gets the value of the script's last statement, and not of the variable.
    #[serde(rename = "scriptResult")]
    is_last_value: bool,
}

impl Transform for SuperScript {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if !JAVASCRIPT_NAMES.contains(&self.language.to_lowercase().as_str()) {
            let refusal =
                Error::unsupported(format!("scripts in the language {:?}", self.language.as_str()));
            return Err(refusal
                .hint("only JavaScript runs without a JVM")
                .at(cx.position(self.language.line)));
        }
        let tab = |ScriptTab { role, name, text }: &ScriptTab| Tab {
            name: name.clone(),
            role: *role,
            script: Script::new(text, cx.position(text.line)),
        };
        let wanted = self.fields.iter().map(|field| field.wanted(cx)).collect::<Result<_>>()?;
        rows::plan(cx, Dialect::SuperScript, self.scripts.iter().map(tab).collect(), wanted)
    }
}

impl ResultField {
    fn wanted(&self, cx: &PlanContext) -> Result<Wanted> {
        let Self { name, rename, .. } = self;
        if !self.replace && !rename.is_empty() && rename != name {
            let warning =
                Error::warning(format!("the new field is named {name:?}, not {rename:?}"));
            cx.warn(warning.hint("this transform renames only a field that it replaces"));
        }
        let field =
            Field::new(if self.replace && !rename.is_empty() { rename } else { name }, self.kind)
                .with_length(self.length.unwrap_or(-1), self.precision.unwrap_or(-1))
                .with_origin(cx.name());
        Ok(Wanted {
            variable: (!self.is_last_value).then(|| name.clone()),
            field,
            replaces: self.replace.then(|| rows::replaced_index(cx, name, rename)).transpose()?,
        })
    }
}
