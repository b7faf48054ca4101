//! Text files: a row for each line, or for each file.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use penstock_core::{Batch, Error, Output, Result};
use penstock_files::text::{Chunk, Framing};
use penstock_spark_values::{Field, Type};

use crate::scan::{Decoder, Layout};
use crate::{Options, schema};

pub struct Text(Layout);

impl Text {
    pub fn new(options: &Options, fields: &[Field]) -> Result<Self> {
        match fields {
            [] | [Field { data_type: Type::String, .. }] => {}
            [other] => return Err(schema::unreadable_type("a text file", other)),
            _ => return Err(Error::invalid("a table of text files has one column, a string")),
        }
        let framing = match options.flag("wholetext", false)? {
            true => Framing::Whole,
            false => Layout::lines(options)?,
        };
        Ok(Self(Layout::new(framing)))
    }
}

impl Decoder for Text {
    fn layout(&self) -> &Layout {
        &self.0
    }

    fn decode(&self, chunk: Chunk, wanted: &[usize], _: &mut Output<'_>) -> Result<Batch> {
        let column = |_| -> ArrayRef {
            let lines = chunk.records.iter().map(|line| String::from_utf8_lossy(chunk.bytes(line)));
            Arc::new(StringViewArray::from_iter_values(lines))
        };
        let columns = wanted.iter().map(column).collect();
        Ok(Batch::new(columns, chunk.records.len()).located(chunk.locator()))
    }
}
