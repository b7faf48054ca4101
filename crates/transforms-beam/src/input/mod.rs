//! Beam Input.

mod glob;
mod rows;
mod separator;
mod source;

use std::sync::Arc;

use penstock_core::{Error, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::Schema;
use penstock_transforms_files::text::Conversion;
use schemars::JsonSchema;
use serde::Deserialize;

use self::glob::Glob;
use self::rows::Rows;
use self::separator::Separator;
use self::source::BeamSource;
use crate::definition::FileDefinition;

/// Reads the lines of UTF-8 files, and splits them into the fields of a file definition.
///
/// There is no header, no enclosure and no trimming. Missing fields are null, and further ones are
/// dropped. The definition's separator is a regular expression. No hop may lead to it.
///
/// # Differences from Hop
///
/// - It also runs under a local run configuration, where the first copy reads everything.
/// - Rows come in the order of the files' names and of their lines.
/// - A separator of one character stands for itself. Hop takes `|` and `.` as patterns, which
///   splits a line at every character.
/// - A file whose name ends in `.gz` is unpacked.
/// - A row with a value that does not convert can go to an error hop.
///
/// # Limits
///
/// - Of the object stores, only S3 has been tested against a real server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeamInput {
    /// A file or an object, or a pattern for several, with `*`, `**`, `?`, `[a-z]` and `{a,b}`.
    /// At least one must match.
    #[schemars(extend("inject" = "input_location"))]
    input_location: String,
    /// The file definition that gives the separator and the fields.
    #[schemars(extend("inject" = "file_description_name"))]
    file_description_name: String,
}

impl Transform for BeamInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        cx.require_beam_source()?;
        if self.file_description_name.is_empty() {
            return Err(Error::invalid("no file definition is chosen"));
        }
        let definition = FileDefinition::load(cx, &self.file_description_name)?;
        if definition.field_definitions.is_empty() {
            return Err(Error::invalid("the file definition has no fields"));
        }
        let mut output = Schema::new();
        let fields =
            definition.field_definitions.iter().map(|f| f.to_field().with_origin(cx.name()));
        let conversions =
            fields.map(|field| Conversion::new(cx, field, &mut output)).collect::<Result<_>>()?;
        let rows = Rows::new(cx, Separator::new(&definition.separator)?, conversions);
        let glob = Glob::new(cx.data_path(&self.input_location)?)?;
        cx.expect_file(glob.base());
        let task = match cx.lane().copy {
            0 => Task::source(BeamSource {
                glob,
                rows: Arc::new(rows),
                enclosure: definition.enclosure,
                shard: None,
            }),
            _ => Task::rows(Vec::new()),
        };
        Ok(Step::new(output.clone(), task).rejecting(output))
    }
}
