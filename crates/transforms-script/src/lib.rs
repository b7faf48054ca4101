//! The transforms and the action that run JavaScript, on an embedded QuickJS.
//!
//! [`source`] reads scripts without running them, [`js`] is the engine with Hop's functions and
//! objects, and [`rows`] takes a transform's rows through it.

mod eval;
mod js;
mod rows;
mod script_values;
mod source;
mod super_script;

use penstock_hop_pipeline::Plugin;
use penstock_hop_workflow::ActionPlugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<script_values::ScriptValues>(&["ScriptValueMod"]),
        Plugin::new::<super_script::SuperScript>(&["SuperScript"]),
    ]
}

pub fn actions() -> Vec<ActionPlugin> {
    vec![ActionPlugin::new::<eval::Eval>(&["EVAL"])]
}
