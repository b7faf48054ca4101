//! Fuzzes the target that `FUZZ_TARGET` names. One program for all is linked only once.
#![no_main]

use std::sync::LazyLock;

use penstock_fuzz_targets::{Target, target};

static CHOSEN: LazyLock<Target> =
    LazyLock::new(|| target(&std::env::var("FUZZ_TARGET").unwrap_or_default()));

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHOSEN(input));
