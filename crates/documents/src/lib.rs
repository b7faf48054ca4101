//! JSON, YAML, XML, Avro and spreadsheets, with JSONPath and XPath.

pub mod avro;
mod cursor;
pub mod json;
pub mod workbook;
pub mod xml;
pub mod yaml;

use penstock_core::{Error, Result};

/// How deep documents and paths may nest.
const DEEPEST: usize = 200;

fn deeper(depth: usize) -> Result<usize> {
    match depth < DEEPEST {
        true => Ok(depth + 1),
        false => Err(Error::limit(format!("the nesting is deeper than {DEEPEST} levels"))),
    }
}
