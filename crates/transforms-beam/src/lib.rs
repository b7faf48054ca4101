//! The transforms of Hop's Beam plugin. They run on every runner, the embedded one included.

mod definition;
mod input;
mod output;

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<input::BeamInput>(&["BeamInput"]),
        Plugin::new::<output::BeamOutput>(&["BeamOutput"]),
    ]
}
