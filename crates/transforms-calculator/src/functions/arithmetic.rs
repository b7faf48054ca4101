//! Arithmetic, which Hop does in the type of A.

use penstock_core::{Error, Result};
use penstock_hop_values::{Decimal, Field, ValueType};

use super::numeric::Numeric;
use super::texts;
use crate::function::Function;
use crate::program::{Call, INTEGER, Program, Read, TEXT};
use crate::rows::Outcome;

pub fn compile(function: Function, call: &Call) -> Result<Program> {
    use Function::*;
    use ValueType::{BigNumber, Boolean, Integer, Number, String};
    let kind = if function == Remainder { call.target.kind } else { call.a.kind };
    let program = match (function, kind) {
        (Add, String) => texts::join(&[TEXT; 2]),
        (Add3, String) => texts::join(&[TEXT; 3]),
        (Add, Boolean) => Program::new(&[Read::As(kind); 2], kind, |rows| {
            rows.map(|a: bool, b: bool, ()| Ok(a || b))
        }),
        (Add3, Boolean) => Program::new(&[Read::As(kind); 3], kind, |rows| {
            rows.map(|a: bool, b: bool, c: bool| Ok(a || b || c))
        }),
        (Multiply, String) if call.b.kind.is_numeric() => {
            Program::new(&[TEXT, INTEGER], String, |rows| {
                rows.map_values(|a, b, ()| texts::repeat(a, b))
            })
            .fallible()
        }
        (Multiply, _) if kind.is_numeric() && call.b.kind == String => {
            Program::new(&[INTEGER, TEXT], String, |rows| {
                rows.map_values(|a, b, ()| texts::repeat(b, a))
            })
            .fallible()
        }
        (_, Number) => formula::<f64>(function)?,
        (_, BigNumber) => formula::<Decimal>(function)?.fallible(),
        (Divide | Percent1 | Remainder, Integer) => formula::<i64>(function)?.fallible(),
        (_, Integer) | (Subtract, _) => formula::<i64>(function)?,
        _ => return Err(call.needs_number()),
    };
    warn_of_lost_digits(function, &program, call);
    Ok(program)
}

fn formula<T: Numeric>(function: Function) -> Result<Program> {
    use Function::*;
    let share = |a: &T, percent: T| a.clone().times(percent)?.over(T::hundred());
    Ok(match function {
        Add => binary(T::plus),
        Subtract => binary(T::minus),
        Multiply => binary(T::times),
        Divide => binary(T::over),
        Remainder => binary(T::remainder),
        Square => unary(|a: T| a.clone().times(a)),
        SquareRoot => unary(|a: T| T::from_double(a.to_double().sqrt())),
        Percent1 => binary(|a: T, b| a.times(T::hundred())?.over(b)),
        Percent2 => binary(move |a: T, b| a.clone().minus(share(&a, b)?)),
        Percent3 => binary(move |a: T, b| a.clone().plus(share(&a, b)?)),
        Add3 => ternary(|a: T, b, c| a.plus(b)?.plus(c)),
        Combination1 => ternary(|a: T, b, c| a.plus(b.times(c)?)),
        Combination2 => binary(|a: T, b| {
            let (a, b) = (a.to_double(), b.to_double());
            T::from_double((a * a + b * b).sqrt())
        }),
        Abs => unary(|a: T| Ok(a.magnitude())),
        Round1 => unary(T::nearest),
        Ceil => unary(T::ceiling),
        Floor => unary(T::floor),
        _ => return Err(Error::internal(format!("{function:?} is not arithmetic"))),
    })
}

fn unary<T: Numeric>(function: impl Fn(T) -> Outcome<T> + Send + Sync + 'static) -> Program {
    Program::new(&[Read::As(T::KIND)], T::KIND, move |rows| rows.map(|a, (), ()| function(a)))
}

fn binary<T: Numeric>(function: impl Fn(T, T) -> Outcome<T> + Send + Sync + 'static) -> Program {
    Program::new(&[Read::As(T::KIND); 2], T::KIND, move |rows| rows.map(|a, b, ()| function(a, b)))
}

fn ternary<T: Numeric>(
    function: impl Fn(T, T, T) -> Outcome<T> + Send + Sync + 'static,
) -> Program {
    Program::new(&[Read::As(T::KIND); 3], T::KIND, move |rows| rows.map(&function))
}

fn warn_of_lost_digits(function: Function, program: &Program, call: &Call) {
    use Function::*;
    let (target, a) = (&call.target.name, &call.a.name);
    let multiplies = matches!(
        function,
        Multiply | Divide | Square | Percent1 | Percent2 | Percent3 | Combination1
    );
    let mut others = [call.a, call.b, call.c].into_iter().take(program.reads.len()).skip(1);
    let fraction =
        others.find(|field| matches!(field.kind, ValueType::Number | ValueType::BigNumber));
    let takes_whole = call.a.kind == ValueType::Integer && function != Remainder;
    let (message, hint) = match (program.result, fraction) {
        (ValueType::BigNumber, _) if multiplies => (
            format!(
                "{target:?} keeps only as many digits as its longer BigNumber operand has, \
                 as in Hop: 12 * 12 is 140"
            ),
            format!(
                "make {a:?} a Number, or first round it to more decimals than the result has digits"
            ),
        ),
        (ValueType::Integer, Some(Field { name: other, .. })) if takes_whole => (
            format!(
                "{target:?} is calculated in whole numbers, as in Hop, \
                 because {a:?} is an Integer: {other:?} is rounded first"
            ),
            format!("make {a:?} a Number, or put {other:?} first"),
        ),
        _ => return,
    };
    call.cx.warn(Error::warning(message).hint(hint));
}
