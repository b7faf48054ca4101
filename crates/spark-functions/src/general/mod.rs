//! Functions of numbers, conditions, hashes and the session, and operators under their names.

mod aes;
mod bits;
mod conditions;
mod digests;
mod math;
mod operators;
mod radix;
mod random;
mod rounding;
mod session;
mod vectors;

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Expr, Function};

pub fn functions() -> Vec<Function> {
    let families = [
        aes::functions,
        bits::functions,
        conditions::functions,
        digests::functions,
        math::functions,
        operators::functions,
        radix::functions,
        random::functions,
        rounding::functions,
        session::functions,
        vectors::functions,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}

/// Exactly `N` arguments, as they are.
fn exactly<const N: usize>(call: &Arguments<'_>) -> Result<[Expr; N]> {
    call.expect(N..=N)?;
    call.exprs()?.try_into().map_err(|_| Error::internal("the arguments were miscounted"))
}
