//! Functions of the file that A names.

use std::fs::File;
use std::io::{self, ErrorKind, Read as _};

use arrow::array::Array;
use encoding_rs::{Encoding, UTF_8};
use penstock_hop_model::local_path;
use penstock_hop_values::{Value, ValueType};

use crate::program::{Call, Program, Read};
use crate::{Checksum, text};

/// The greatest Binary value, in Java as in Arrow.
const MAX_LOADED_BYTES: u64 = i32::MAX as u64;
const ENCODING_SAMPLE_BYTES: u64 = 4096;

/// `without_file` is the result for a null name, and for a missing file if that is allowed.
fn program(
    call: &Call,
    result: ValueType,
    without_file: Value,
    read: impl Fn(File) -> io::Result<Value> + Send + Sync + 'static,
) -> Program {
    let needs_file = call.fails_without_file;
    Program::new(&[Read::JavaText], result, move |rows| {
        let names = rows.texts(0)?;
        let memory = rows.cx.reserve_memory();
        rows.each(|row| {
            if names.is_null(row) {
                return Ok(without_file.clone());
            }
            let path = local_path(names.value(row)).map_err(|error| error.message.clone())?;
            let opened = File::open(path);
            if let (Ok(file), ValueType::Binary) = (&opened, result) {
                let size = file.metadata()?.len() as usize;
                memory
                    .try_grow(size)
                    .map_err(|_| "the files do not fit in memory; raise --memory")?;
            }
            match opened.and_then(&read) {
                Err(error) if error.kind() == ErrorKind::NotFound && needs_file => {
                    Err("the file does not exist".into())
                }
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory) =>
                {
                    Ok(without_file.clone())
                }
                outcome => Ok(outcome?),
            }
        })
    })
    .fallible()
}

pub fn checksum(call: &Call, checksum: Checksum) -> Program {
    let (result, without_file) = match checksum.is_number() {
        true => (ValueType::Integer, Value::Integer(0)),
        false => (ValueType::String, Value::Null),
    };
    program(call, result, without_file, move |mut file| {
        let mut hasher = checksum.hasher();
        io::copy(&mut file, &mut hasher)?;
        Ok(match checksum.is_number() {
            true => Value::Integer(hasher.finish_number()),
            false => Value::String(hex::encode(hasher.finish())),
        })
    })
}

pub fn content(call: &Call) -> Program {
    program(call, ValueType::Binary, Value::Null, |file| Ok(Value::Binary(load(file)?)))
}

pub fn is_xml(call: &Call) -> Program {
    program(call, ValueType::Boolean, Value::Boolean(false), |file| {
        holds_xml(&load(file)?).map(Value::Boolean).map_err(io::Error::other)
    })
}

/// Only the markup matters, so any encoding that extends ASCII can be read as UTF-8.
pub fn holds_xml(bytes: &[u8]) -> Result<bool, String> {
    text::is_well_formed_xml(&UTF_8.decode(bytes).0)
}

/// Like Hop on a UTF-8 system, it calls UTF-8 whatever has no byte order mark and is not ASCII.
pub fn encoding(call: &Call) -> Program {
    program(call, ValueType::String, Value::Null, |file| {
        let mut start = Vec::new();
        file.take(ENCODING_SAMPLE_BYTES).read_to_end(&mut start)?;
        let name = match Encoding::for_bom(&start) {
            Some((encoding, _)) => encoding.name(),
            None if start.is_ascii() => "US-ASCII",
            None => "UTF-8",
        };
        Ok(Value::String(name.into()))
    })
}

fn load(file: File) -> io::Result<Vec<u8>> {
    if file.metadata()?.len() > MAX_LOADED_BYTES {
        return Err(io::Error::other("the file is larger than 2 GiB"));
    }
    let mut bytes = Vec::new();
    file.take(MAX_LOADED_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
