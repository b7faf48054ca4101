//! The JavaScript engine, with the functions and objects that Hop gives to scripts.
//!
//! What computes is a [native function](functions). The objects that stand for Java's are written
//! in JavaScript, in `prelude/`, on top of the natives in `$host`.

mod compile;
mod engine;
mod environment;
mod functions;
mod heap;
mod values;

pub use compile::{Caught, Compiled, check_syntax};
pub use engine::{Dialect, Js, provides_java, with_engine};
pub use environment::Environment;
pub use functions::is_pure_function;
