//! Beam's coders. The first bytes choose one, and the rest is what a runner sends.

use bytes::{Buf, Bytes};

use crate::coder::{Coder, Context};

fn choose(input: &mut Bytes, depth: usize) -> Coder {
    let kind = input.try_get_u8().unwrap_or(0) % if depth < 3 { 8 } else { 4 };
    let mut part = || Box::new(choose(input, depth + 1));
    match kind {
        0 => Coder::Bytes,
        1 => Coder::Varint,
        2 => Coder::Double,
        3 => Coder::IntervalWindow,
        4 => Coder::Pair(part(), part()),
        5 => Coder::List(part()),
        6 => Coder::LengthPrefix(part()),
        _ => Coder::Windowed {
            value: part(),
            windows: Coder::List(Coder::GlobalWindow.into()).into(),
        },
    }
}

pub fn decode(input: &[u8]) {
    let mut input = Bytes::copy_from_slice(input);
    let coder = choose(&mut input, 0);
    for value in coder.decode_stream(&mut input) {
        let mut encoded = Vec::new();
        coder.encode(&value, Context::Nested, &mut encoded).unwrap();
        assert_eq!(coder.decode(&mut encoded.into(), Context::Nested), Some(value));
    }
}
