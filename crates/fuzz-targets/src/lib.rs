//! What `scripts/fuzz` feeds with input: one function for each parser of our own.
//!
//! Each panics where it finds a fault. The inputs in `inputs/TARGET` seed the fuzzer, and a test
//! runs them all, so a finding is kept by adding it there.
#![allow(clippy::panic, clippy::unwrap_used)]

// They are private to a crate that takes long to build.
#[allow(dead_code)]
#[path = "../../beam/src/coder.rs"]
mod coder;
#[allow(dead_code, unused_imports)]
#[path = "../../beam/src/proto/mod.rs"]
mod proto;

mod coders;
mod hop;
mod masks;
mod text;

use std::collections::BTreeMap;

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 6] = [
    ("coders", coders::decode),
    ("formulas", hop::evaluate),
    ("hop_xml", hop::plan),
    ("masks", masks::read_and_write),
    ("sql", parse_sql),
    ("text", text::split),
];

pub fn target(name: &str) -> Target {
    TARGETS.iter().find(|(own, _)| *own == name).unwrap().1
}

fn parse_sql(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let variables = BTreeMap::from([
        ("a".to_owned(), "${b}, 'é'".to_owned()),
        ("b".to_owned(), "\n1".to_owned()),
    ]);
    let errors = penstock_sql_syntax::parse_script(&text, "main.sql", Some(&variables))
        .into_iter()
        .filter_map(Result::err);
    errors
        .chain(penstock_sql_syntax::parse_type_or_schema(&text).err())
        .for_each(|error| expect_refusal(&error));
}

fn expect_refusal(error: &penstock_core::Error) {
    assert!(error.code != penstock_core::Code::Internal, "{error}");
    assert!(!error.to_string().is_empty());
}

#[test]
fn the_kept_inputs_show_no_fault() {
    for (name, target) in TARGETS {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(name);
        for file in folder.read_dir().unwrap().map(|own| own.unwrap().path()) {
            println!("{}", file.display());
            target(&std::fs::read(&file).unwrap());
        }
    }
}
