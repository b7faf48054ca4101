//! The common subset of Java's expressions, typed when it is compiled.

mod classes;
mod dates;
mod decimals;
mod literals;
mod members;
mod numbers;
mod objects;
mod operators;
mod parser;
mod printf;
mod strings;
mod types;

use penstock_core::Result;
use penstock_hop_values::ValueType;

use self::types::Type;
use crate::assignment::{Expression, Scope};
use crate::code::{Code, Kernel, Row};
use crate::value::{Outcome, Value};
use crate::workspace::Workspace;

struct Typed {
    code: Code,
    kind: Type,
}

impl Typed {
    fn constant(kind: Type, value: Value<'static>) -> Self {
        Self { code: Code::constant(value), kind }
    }
}

/// An operator, or a method whose first operand is its object.
struct Method {
    result: Type,
    kernel: Kernel,
}

impl Method {
    fn call(self, operands: impl IntoIterator<Item = Typed>) -> Typed {
        let code = Code::call(self.kernel, operands.into_iter().map(|operand| operand.code));
        Typed { code, kind: self.result }
    }

    fn random(self) -> Self {
        Self { kernel: self.kernel.random(), ..self }
    }
}

/// Only an exception in an operand that `body` reads is passed on.
fn lazy(
    result: Type,
    body: impl for<'a> Fn(&Row<'_, 'a>) -> Outcome<'a> + Send + Sync + 'static,
) -> Method {
    Method { result, kernel: Kernel::new(body) }
}

fn method(
    result: Type,
    body: impl for<'a> Fn(&Row<'_, 'a>) -> Outcome<'a> + Send + Sync + 'static,
) -> Method {
    lazy(result, move |row| {
        (0..row.count()).try_for_each(|index| row.value(index).map(drop))?;
        body(row)
    })
}

/// Defines shorthands of [`method`] for bodies that give one primitive type.
macro_rules! returning {
    ($($name:ident: $primitive:ty => $kind:ident, $value:ident;)*) => {$(
        fn $name(
            body: impl for<'a> Fn(&Row<'_, 'a>) -> Outcome<'a, $primitive> + Send + Sync + 'static,
        ) -> Method {
            method(Type::$kind, move |row| body(row).map(Value::$value))
        }
    )*};
}

returning! {
    boolean: bool => BOOLEAN, Boolean;
    int: i32 => INT, Int;
    long: i64 => LONG, Long;
    double: f64 => DOUBLE, Double;
}

pub fn compile(text: &str, mut scope: Scope) -> Result<Expression> {
    let code = parser::parse(text, &mut scope)?.code;
    Ok(scope.finish(code, text, |_, _, _, _| {}))
}

pub fn settle<'a>(value: Value<'a>, declared: ValueType, space: &'a Workspace) -> Outcome<'a> {
    match (value, declared) {
        (Value::Error(exception), _) => Err(exception),
        (Value::Int(number), ValueType::Integer) => Ok(Value::Long(number.into())),
        (Value::Timestamp(millis, _), ValueType::Date) => Ok(Value::Date(millis)),
        _ if value == Value::Null || value.kind() == Some(declared) => Ok(value),
        _ => Err(space.error(format_args!(
            "a Java {}, which is not converted to the type {declared}",
            Type::of(value)
        ))),
    }
}
