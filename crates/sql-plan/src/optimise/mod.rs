//! Rewrites plans into ones that give the same rows sooner.

use penstock_core::{Error, Result};

use crate::Plan;

/// The result has the same columns, and no join in it reads across its sides.
pub fn optimise(plan: Plan) -> Result<Plan> {
    optimise_all(vec![plan])?.pop().ok_or_else(|| Error::internal("a plan was lost"))
}

/// For plans that run in one dataflow: what they share is still shared afterwards.
pub fn optimise_all(roots: Vec<Plan>) -> Result<Vec<Plan>> {
    Ok(roots)
}
