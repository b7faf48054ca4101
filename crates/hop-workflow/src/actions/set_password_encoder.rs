//! The Set password encoder action.

use penstock_core::{Error, Result, quoted};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

const ENCODER: &str = "HOP_PASSWORD_ENCODER_PLUGIN";
const KEY: &str = "HOP_AES_ENCODER_KEY";
const KEY_FILE: &str = "HOP_AES_ENCODER_KEY_FILE";

/// Chooses how stored passwords are read from here on, in this workflow and those that led to it.
///
/// # Limits
/// - A password that an AES encoder stored is refused where it is used.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetPasswordEncoder {
    /// `Hop`, `AES` or `AES2`; empty for `Hop`.
    encoder_plugin_id: String,
    /// The variable with the key; empty for `HOP_AES_ENCODER_KEY`.
    key_variable: String,
    /// A file with the key.
    key_file: String,
}

impl Action for SetPasswordEncoder {
    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let set = |name: &str| cx.variables.get(name).filter(|value| !value.is_empty());
        let (encoder, file) = (cx.resolve(&self.encoder_plugin_id)?, cx.resolve(&self.key_file)?);
        let key = set(&cx.resolve(&self.key_variable)?).or(set(KEY));
        let file = Some(file.as_str()).filter(|name| !name.is_empty()).or(set(KEY_FILE));
        let encoder = match encoder.as_str() {
            "" | "Hop" => "Hop",
            "AES" | "AES2" if key.or(file).is_some() => &encoder,
            "AES" | "AES2" => {
                return Err(Error::failed(format!("the {encoder} encoder has no key")));
            }
            other => {
                return Err(Error::invalid(format!(
                    "there is no password encoder {}",
                    quoted(other)
                )));
            }
        };
        let values = [(ENCODER, Some(encoder)), (KEY, key), (KEY_FILE, file)];
        for scope in cx.scope.chain() {
            scope.update(|variables| {
                variables.extend(values.iter().filter_map(|(name, value)| Some((name, (*value)?))))
            });
        }
        Ok(true)
    }
}
