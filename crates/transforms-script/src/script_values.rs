//! The JavaScript transform.

use penstock_core::Result;
use penstock_hop_model::Located;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::js::Dialect;
use crate::rows::{self, Role, Tab, Wanted};
use crate::source::Script;

/// Runs JavaScript for each row, with Hop's built-in functions, and makes fields of its variables.
///
/// A script that assigns each of its variables before it reads it, and that defines no function and
/// has no effects, runs on all cores. Any other script sees all rows, in order.
///
/// # Differences from Hop
///
/// - `isEmpty` is true for null, and `isMailValid` is false. In Hop both fail.
/// - Text that holds a number fills a Number or a BigNumber field. In Hop it fails.
/// - A Boolean field takes a number or a text as well.
/// - The commonest methods of Java's strings, such as `contains`, work on all strings.
/// - The language is current JavaScript with Rhino's `for each`, whichever version is chosen.
/// - A `const` or a `let` outside any block works as a `var` does.
/// - After `ABORT_PIPELINE`, the rows before the current one still reach their outputs.
/// - A syntax error or a failing start script fails the run, even with an error hop.
/// - `lpad` and `rpad` fail on an empty filler, where Hop never ends.
/// - `appendToFile` writes `?` for a character beyond ISO-8859-1, where Hop writes its low byte.
///
/// # Limits
///
/// - There is no JVM. Scripts can use the common methods of these classes, and others are refused:
///   `String`, `StringBuilder`, `StringBuffer`, `Long`, `Integer`, `Double`, `Boolean`, `Math`,
///   `System` and `Thread` in `java.lang`; `Date`, `Calendar`, `Locale`, `TimeZone`, `UUID`,
///   `Base64`, `ArrayList` and `HashMap` in `java.util`; `SimpleDateFormat`, `DecimalFormat`,
///   `URLEncoder`, `URLDecoder`, `StandardCharsets`, `java.io.File` and `java.sql.Timestamp`; and
///   Hop's `RowDataUtil`, `RowMetaAndData`, `Const` and `Encr`.
/// - `check` finds a class or a static method that is missing. A missing method of an object is
///   refused only when the script calls it.
/// - `fireToDB`, XML objects (E4X) and `resolveIP` from an address to a name are refused.
/// - `date2str` and `str2date` need a mask, unless the locale is that of the United States.
/// - A script's memory counts against `--memory`, and its stack is 4 MiB.
/// - JavaScript's own `Date` is in the time zone of the operating system, or of `TZ`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {"OPTIMIZATION_LEVEL": "optimizationLevel"}))]
pub struct ScriptValues {
    /// The scripts. Of several with the same role, the last one runs.
    #[serde(rename = "jsScripts/jsScript")]
    scripts: Vec<ScriptTab>,
    /// The one script of an old file. If it is there, the others are not used.
    script: Located<String>,
    /// The variables that become fields.
    #[serde(rename = "fields/field")]
    fields: Vec<ResultField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ScriptTab {
    /// When it runs.
    #[serde(rename = "jsScript_type")]
    #[schemars(extend("inject" = "SCRIPT_TYPE"))]
    role: Role,
    /// The name by which `LoadScriptFromTab` finds it.
    #[serde(rename = "jsScript_name")]
    #[schemars(extend("inject" = "SCRIPT_NAME"))]
    name: String,
    /// The code. Variables such as `${X}` in it stay as they are.
    #[serde(rename = "jsScript_script")]
    #[schemars(extend("inject" = "SCRIPT"))]
    text: Located<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ResultField {
    /// The script's variable.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    name: String,
    /// The field's name, if it is not the variable's.
    #[schemars(extend("inject" = "FIELD_RENAME_TO"))]
    rename: String,
    /// The field's type.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "FIELD_TYPE"))]
    kind: ValueType,
    /// The field's length.
    #[schemars(extend("inject" = "FIELD_LENGTH"))]
    length: Option<i32>,
    /// The field's precision.
    #[schemars(extend("inject" = "FIELD_PRECISION"))]
    precision: Option<i32>,
    /// Whether it takes the place of an input field, whose name and mask it keeps.
    #[schemars(extend("inject" = "FIELD_REPLACE"))]
    replace: bool,
}

impl Transform for ScriptValues {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let tab = |name: &str, role, text: &Located<String>| Tab {
            name: name.to_owned(),
            role,
            script: Script::new(text, cx.position(text.line)),
        };
        let tabs = match self.script.is_empty() {
            true => self.scripts.iter().map(|own| tab(&own.name, own.role, &own.text)).collect(),
            false => vec![tab("ScriptValue", Role::EachRow, &self.script)],
        };
        let wanted = self.fields.iter().map(|field| field.wanted(cx)).collect::<Result<_>>()?;
        rows::plan(cx, Dialect::ScriptValues, tabs, wanted)
    }
}

impl ResultField {
    fn wanted(&self, cx: &PlanContext) -> Result<Wanted> {
        let Self { name, rename, kind, .. } = self;
        let replaces = self.replace.then(|| rows::replaced_index(cx, name, rename)).transpose()?;
        let field = match replaces {
            Some(index) => cx.input()[index].eager().retyped(*kind).with_fresh_id(),
            None => Field::new(if rename.is_empty() { name } else { rename }, *kind),
        };
        let field = field.with_length(self.length.unwrap_or(-1), self.precision.unwrap_or(-1));
        Ok(Wanted { variable: Some(name.clone()), field: field.with_origin(cx.name()), replaces })
    }
}
