//! Hop's transforms that call web services.

mod call;
mod caller;
mod client;
mod http;
mod rest;

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![Plugin::new::<http::Http>(&["Http"]), Plugin::new::<rest::Rest>(&["Rest"])]
}
