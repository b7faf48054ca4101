//! Hop's data sets and pipeline unit tests.

mod data_set;
mod data_set_input;
mod differences;
mod golden;
mod location;
mod run_tests;
mod unit_test;

use penstock_hop_pipeline::Plugin;
use penstock_hop_workflow::ActionPlugin;

pub use differences::Differences;
pub use unit_test::{TestPlan, UnitTest};

pub fn transforms() -> Vec<Plugin> {
    vec![Plugin::new::<data_set_input::DataSetInput>(&["DataSetInput"])]
}

pub fn actions() -> Vec<ActionPlugin> {
    vec![ActionPlugin::new::<run_tests::RunPipelineTests>(&["RunPipelineTests"])]
}
