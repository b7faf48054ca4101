//! Injector.

use penstock_core::Result;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::{self, DeclaredField};

/// Marks where rows from outside enter a pipeline, such as those that metadata injection streams in.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Injector {
    /// The fields to expect. Rows that come keep their own.
    #[serde(rename = "fields/field")]
    fields: Vec<DeclaredField>,
}

impl Transform for Injector {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        declared::entrance(cx, &self.fields)
    }
}
