//! Beam's standard coders, as far as our pipelines need them.

use std::collections::BTreeMap;

use bytes::{Buf, BufMut, Bytes};
use penstock_core::{Error, Result};
use prost::encoding::{decode_varint, encode_varint};

use crate::proto::{self, urn};

/// The count of an iterable that comes in blocks.
const UNKNOWN_COUNT: i32 = -1;
/// In the first byte of a pane.
const HAS_METADATA: u8 = 0x80;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Bytes(Bytes),
    Integer(i64),
    /// Its bits.
    Double(u64),
    /// A window's start and end, in milliseconds.
    Interval(i64, i64),
    Pair(Box<Value>, Box<Value>),
    List(Vec<Value>),
    GlobalWindow,
    Windowed(Stamp, Box<Value>),
}

impl Value {
    pub fn pair(key: Self, value: Self) -> Self {
        Self::Pair(key.into(), value.into())
    }
}

/// What an output takes over from the input that caused it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub milliseconds: i64,
    pub windows: Box<Value>,
    pub pane: Bytes,
}

impl Stamp {
    /// How often its window has fired before.
    pub fn pane_index(&self) -> u64 {
        let mut rest = self.pane.clone();
        let has_index = rest.try_get_u8().is_ok_and(|first| (first & !HAS_METADATA) >> 4 > 0);
        decode_varint(&mut rest).ok().filter(|_| has_index).unwrap_or(0)
    }
}

#[derive(Debug)]
pub enum Coder {
    Bytes,
    Varint,
    Double,
    IntervalWindow,
    Pair(Box<Coder>, Box<Coder>),
    List(Box<Coder>),
    LengthPrefix(Box<Coder>),
    GlobalWindow,
    Windowed { value: Box<Coder>, windows: Box<Coder> },
}

/// A value that nothing follows need not say where it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Nested,
    Whole,
}

impl Coder {
    /// Runners rewrite coders, so `coders` must be theirs.
    pub fn new(id: &str, coders: &BTreeMap<String, proto::Coder>) -> Result<Self> {
        let coder = coders.get(id).ok_or_else(|| Error::invalid(format!("no coder is '{id}'")))?;
        let part = |id: &String| Self::new(id, coders).map(Box::new);
        let kind = coder.spec.as_ref().map_or("", |spec| &spec.urn);
        Ok(match (kind, coder.component_coder_ids.as_slice()) {
            (urn::BYTES, []) => Self::Bytes,
            (urn::VARINT, []) => Self::Varint,
            (urn::DOUBLE, []) => Self::Double,
            (urn::INTERVAL_WINDOW, []) => Self::IntervalWindow,
            (urn::KV, [key, value]) => Self::Pair(part(key)?, part(value)?),
            (urn::ITERABLE, [item]) => Self::List(part(item)?),
            (urn::LENGTH_PREFIX, [inner]) => Self::LengthPrefix(part(inner)?),
            (urn::GLOBAL_WINDOW, []) => Self::GlobalWindow,
            (urn::WINDOWED_VALUE, [value, window]) => {
                Self::Windowed { value: part(value)?, windows: Self::List(part(window)?).into() }
            }
            _ => return Err(Error::unsupported(format!("the runner chose the coder {kind}"))),
        })
    }

    pub fn encode(&self, value: &Value, context: Context, out: &mut Vec<u8>) -> Result<()> {
        match (self, value) {
            (Self::Bytes, Value::Bytes(bytes)) if context == Context::Whole => out.put(&bytes[..]),
            (Self::Bytes, Value::Bytes(bytes)) => put_prefixed(bytes, out),
            (Self::Varint, Value::Integer(number)) => encode_varint(number.cast_unsigned(), out),
            (Self::Pair(first, second), Value::Pair(key, value)) => {
                first.encode(key, Context::Nested, out)?;
                second.encode(value, context, out)?;
            }
            (Self::List(coder), Value::List(items)) => {
                out.put_i32(items.len().try_into().map_err(Error::internal)?);
                items.iter().try_for_each(|item| coder.encode(item, Context::Nested, out))?;
            }
            (Self::LengthPrefix(coder), value) => {
                let mut inner = Vec::new();
                coder.encode(value, Context::Whole, &mut inner)?;
                put_prefixed(&inner, out);
            }
            (Self::GlobalWindow, Value::GlobalWindow) => {}
            (Self::Double, Value::Double(bits)) => out.put_u64(*bits),
            (Self::IntervalWindow, Value::Interval(start, end)) => {
                out.put_i64(end ^ i64::MIN);
                encode_varint(end.wrapping_sub(*start).cast_unsigned(), out);
            }
            (Self::Windowed { value: coder, windows }, Value::Windowed(stamp, value)) => {
                out.put_i64(stamp.milliseconds ^ i64::MIN);
                windows.encode(&stamp.windows, Context::Nested, out)?;
                out.put(&stamp.pane[..]);
                coder.encode(value, context, out)?;
            }
            _ => return Err(Error::internal(format!("an element does not fit {self:?}"))),
        }
        Ok(())
    }

    /// `None` means that the input ends within the value.
    pub fn decode(&self, input: &mut Bytes, context: Context) -> Option<Value> {
        Some(match self {
            Self::Bytes if context == Context::Whole => Value::Bytes(std::mem::take(input)),
            Self::Bytes => Value::Bytes(take_prefixed(input)?),
            Self::Varint => Value::Integer(decode_varint(input).ok()?.cast_signed()),
            Self::Pair(key, value) => {
                Value::pair(key.decode(input, Context::Nested)?, value.decode(input, context)?)
            }
            Self::List(item) => Value::List(item.decode_list(input)?),
            Self::LengthPrefix(inner) => {
                inner.decode(&mut take_prefixed(input)?, Context::Whole)?
            }
            Self::GlobalWindow => Value::GlobalWindow,
            Self::Double => Value::Double(input.try_get_u64().ok()?),
            Self::IntervalWindow => {
                let end = input.try_get_i64().ok()? ^ i64::MIN;
                Value::Interval(end.wrapping_sub(decode_varint(input).ok()?.cast_signed()), end)
            }
            Self::Windowed { value, windows } => {
                let stamp = Stamp {
                    milliseconds: input.try_get_i64().ok()? ^ i64::MIN,
                    windows: windows.decode(input, Context::Nested)?.into(),
                    pane: take_pane(input)?,
                };
                Value::Windowed(stamp, value.decode(input, context)?.into())
            }
        })
    }

    /// Takes the values that are complete, and leaves the start of the next.
    pub fn decode_stream(&self, input: &mut Bytes) -> Vec<Value> {
        let next = || {
            let mut rest = input.clone();
            let value = self.decode(&mut rest, Context::Nested)?;
            (rest.len() < input.len()).then(|| *input = rest).map(|()| value)
        };
        std::iter::from_fn(next).collect()
    }

    fn decode_list(&self, input: &mut Bytes) -> Option<Vec<Value>> {
        let count = input.try_get_i32().ok()?;
        // Only the global window takes no bytes, and an element is in it once.
        let most = input.len() + 1;
        if count != UNKNOWN_COUNT {
            let count = usize::try_from(count).ok().filter(|own| *own <= most)?;
            return (0..count).map(|_| self.decode(input, Context::Nested)).collect();
        }
        let mut items = Vec::new();
        while let block @ 1.. = decode_varint(input).ok()? {
            for _ in 0..block {
                items.push(self.decode(input, Context::Nested).filter(|_| items.len() < most)?);
            }
        }
        Some(items)
    }
}

fn put_prefixed(bytes: &[u8], out: &mut Vec<u8>) {
    encode_varint(bytes.len() as u64, out);
    out.put(bytes);
}

fn take_prefixed(input: &mut Bytes) -> Option<Bytes> {
    let length = usize::try_from(decode_varint(input).ok()?).ok()?;
    (length <= input.len()).then(|| input.split_to(length))
}

/// The first byte says how many indexes follow it, and whether metadata follows those.
fn take_pane(input: &mut Bytes) -> Option<Bytes> {
    let mut rest = input.clone();
    let first = rest.try_get_u8().ok()?;
    for _ in 0..(first & !HAS_METADATA) >> 4 {
        decode_varint(&mut rest).ok()?;
    }
    if first & HAS_METADATA != 0 {
        take_prefixed(&mut rest)?;
    }
    Some(input.split_to(input.len() - rest.len()))
}
