//! Text files: a row for each line, or for each file.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use penstock_core::{Batch, Error, Failures, Output, Result, quoted};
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

    fn decode(&self, chunk: Chunk, wanted: &[usize], out: &mut Output<'_>) -> Result<Batch> {
        let mut doubts = Failures::new();
        let column = |_| -> ArrayRef {
            let lines = chunk.records.iter().enumerate().map(|(row, line)| {
                let text = String::from_utf8_lossy(chunk.bytes(line));
                if let Cow::Owned(text) = &text {
                    doubts.doubt("encoding", row, || {
                        Error::warning(format!("{} has bytes that are not UTF-8", quoted(text)))
                            .hint("save the file as UTF-8, or read it as CSV with an encoding")
                    });
                }
                text
            });
            Arc::new(StringViewArray::from_iter_values(lines))
        };
        let columns = wanted.iter().map(column).collect();
        let rows = Batch::new(columns, chunk.records.len()).located(chunk.locator());
        out.reject(&rows, doubts).map(|()| rows)
    }
}
