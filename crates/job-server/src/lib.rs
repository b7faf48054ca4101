//! Starts a Beam job server for Flink or Spark. The user needs a Java runtime and nothing else.
//!
//! The first start fetches the jars that `jars/` lists, and compiles the classes in `java/` with
//! Eclipse's compiler, which is one more jar. So no JDK is needed, and no compiled code is committed.

mod cache;
mod jars;
mod java;
mod launcher;
mod server;
mod target;

pub use java::JAVA_OPTIONS_VARIABLE;
pub use server::{Address, RunningServer};
pub use target::{Engine, Target};
