//! Rounding to a number of decimals, or in a chosen mode.

use penstock_core::Result;
use penstock_hop_values::{Decimal, Rounding, ValueType};

use super::numeric::{Numeric, half_ceiling};
use crate::function::Function;
use crate::program::{Call, INTEGER, Program, Read};
use crate::rows::Outcome;

/// The numbers of `BigDecimal`'s modes, and Hop's own for halves towards positive infinity.
const HALF_CEILING: i32 = -1;
const HALF_UP: i32 = 4;
const HALF_EVEN: i32 = 6;

pub fn compile(function: Function, call: &Call) -> Result<Program> {
    let variable = call.cx.variables().get("ROUND_2_MODE");
    let is_even = variable.is_some_and(|mode| mode.eq_ignore_ascii_case("ROUND_HALF_EVEN"));
    let mode = match function {
        Function::Round2 if is_even => HALF_EVEN,
        Function::Round2 => HALF_CEILING,
        _ => HALF_UP,
    };
    match call.a.kind {
        ValueType::Integer => Ok(program::<i64>(function, mode)),
        ValueType::Number => Ok(program::<f64>(function, mode)),
        ValueType::BigNumber => Ok(program::<Decimal>(function, mode)),
        _ => Err(call.needs_number()),
    }
}

fn program<T: Numeric>(function: Function, mode: i32) -> Program {
    let (value, number) = (Read::As(T::KIND), Read::As(ValueType::Number));
    let program = match function {
        Function::RoundStd1 => {
            Program::new(&[value], T::KIND, move |rows| rows.map(|a: T, (), ()| round(a, 0, mode)))
        }
        Function::RoundCustom1 => Program::new(&[value, number], T::KIND, |rows| {
            rows.map(|a: T, mode: f64, ()| round(a, 0, mode as i32))
        }),
        Function::RoundCustom2 => Program::new(&[value, INTEGER, number], T::KIND, |rows| {
            rows.map(|a: T, decimals, mode: f64| round(a, decimals, mode as i32))
        }),
        _ => Program::new(&[value, INTEGER], T::KIND, move |rows| {
            rows.map(|a: T, decimals, ()| round(a, decimals, mode))
        }),
    };
    program.fallible()
}

fn round<T: Numeric>(value: T, decimals: i64, mode: i32) -> Outcome<T> {
    let rounding = match mode {
        HALF_CEILING => half_ceiling(&value),
        0 => Rounding::Up,
        1 => Rounding::Down,
        2 => Rounding::Ceiling,
        3 => Rounding::Floor,
        HALF_UP => Rounding::HalfUp,
        5 => Rounding::HalfDown,
        HALF_EVEN => Rounding::HalfEven,
        7 => Rounding::Unnecessary,
        _ => return Err("the rounding mode must be from -1 to 7".into()),
    };
    value.to_decimals(decimals as i32, rounding)
}
