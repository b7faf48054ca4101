//! Runs the cases under `tests/cases`. `README.md`, beside this file, describes their format.

mod harness;

use std::process::ExitCode;

fn main() -> ExitCode {
    harness::main()
}
