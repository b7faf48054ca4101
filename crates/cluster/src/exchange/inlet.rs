//! Reads rows from the exchange.

use std::io::{Cursor, Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use penstock_core::{Batches, Error, NodeContext, Output, Result, Source, Split, Splits};

use super::frame::Frame;
use super::outlet::Content;
use super::{Exchange, Stream};

/// Gives the rows of `streams`, one after another.
pub struct Inlet {
    pub exchange: Exchange,
    pub streams: Vec<Stream>,
}

impl Source for Inlet {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        let Self { exchange, streams } = *self;
        Ok(Box::new(streams.into_iter().flat_map(move |stream| -> Splits {
            match open(&exchange, &stream.content) {
                Ok(mut reader) => Box::new((0..stream.frames).map(move |_| split(&mut reader))),
                Err(error) => Box::new(std::iter::once(Err(error))),
            }
        })))
    }
}

fn open(exchange: &Exchange, content: &Content) -> Result<Box<dyn Read + Send>> {
    match content {
        Content::File(name) => exchange.reader(name),
        Content::Inline(text) => {
            Ok(Box::new(Cursor::new(BASE64_STANDARD.decode(text).map_err(Error::internal)?)))
        }
    }
}

fn split(reader: &mut dyn Read) -> Result<Split> {
    let frame = Frame::read(reader).map_err(|cause| Error::io("read", "the exchange", cause))?;
    Ok(Box::new(|out: &mut Output<'_>| out.emit(frame.into_batch()?)))
}
