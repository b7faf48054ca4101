//! JSON, with Spark's options.

mod copy;
mod decode;
mod functions;
mod infer;
mod lexer;
mod path;
mod queries;
mod reader;
mod scalars;
mod tape;
mod variant;
mod write;

use std::sync::Arc;

use penstock_core::Result;
use penstock_files::text::Framing;
use penstock_spark_values::Settings;

pub use self::functions::{from_json, schema_of_json, to_json};
use self::lexer::Grammar;
pub use self::queries::{get_json_object, json_array_length, json_object_keys, json_tuple};
pub use self::variant::parse_json;
use crate::Options;
use crate::documents::Documents;
use crate::malformed::Policy;
use crate::scan::Layout;
use crate::times::TimeReader;

pub struct Json {
    options: Options,
    grammar: Grammar,
    layout: Layout,
    policy: Policy,
    times: TimeReader,
}

impl Json {
    pub fn of_documents(mut self, documents: Documents) -> Self {
        self.layout.documents = Some(Arc::new(documents));
        self
    }

    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let framing = match options.flag("multiLine", false)? {
            true => Framing::Whole,
            false => Layout::lines(options)?,
        };
        Ok(Self {
            options: options.clone(),
            grammar: Grammar::new(options)?,
            layout: Layout {
                charset: options.charset()?,
                skips_blanks: true,
                ..Layout::new(framing)
            },
            policy: Policy::new(options, settings)?,
            times: TimeReader::new(options, settings)?,
        })
    }
}
