//! Spark's hashes of values. Each value's hash is the seed of the next, and a null changes nothing.

use arrow::array::{Array, ArrayRef, AsArray};
use twox_hash::XxHash64;

use crate::{Type, Value, normal_double};

/// Both start from this seed.
pub const SEED: u64 = 42;

/// What `xxhash64` makes of each row's seed and value.
pub fn xxhash64(array: &ArrayRef, data_type: &Type, seeds: &mut [u64]) {
    hash_all(array, data_type, seeds, |bytes, seed| XxHash64::oneshot(seed, bytes));
}

/// What `hash` makes of each row's seed and value, in the low 32 bits.
pub fn murmur3(array: &ArrayRef, data_type: &Type, seeds: &mut [u64]) {
    hash_all(array, data_type, seeds, |bytes, seed| murmur3_bytes(bytes, seed as i32) as u64);
}

/// Unlike the standard function, Spark's mixes in each of the last bytes as a word of its own.
pub fn murmur3_bytes(bytes: &[u8], seed: i32) -> i32 {
    let (words, tail) = bytes.as_chunks();
    let words = words.iter().map(|word| u32::from_le_bytes(*word));
    let mixed =
        words.chain(tail.iter().map(|byte| *byte as i8 as u32)).fold(seed as u32, murmur3_mix);
    murmur3_finish(mixed, bytes.len())
}

#[inline]
fn murmur3_mix(hash: u32, word: u32) -> u32 {
    let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
    (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
}

#[inline]
fn murmur3_finish(hash: u32, len: usize) -> i32 {
    let hash = hash ^ len as u32;
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    (hash ^ hash >> 16) as i32
}

fn hash_all(array: &ArrayRef, data_type: &Type, seeds: &mut [u64], mix: Mix) {
    let rows = seeds.iter_mut().enumerate().take(array.len());
    match array.as_string_view_opt() {
        Some(strings) => rows
            .filter(|(row, _)| strings.is_valid(*row))
            .for_each(|(row, seed)| *seed = mix(strings.value(row).as_bytes(), *seed)),
        None => rows.for_each(|(row, seed)| {
            *seed = hash(&Value::at(array, data_type, row), data_type, *seed, mix);
        }),
    }
}

type Mix = fn(&[u8], u64) -> u64;

fn hash(value: &Value, data_type: &Type, seed: u64, mix: Mix) -> u64 {
    let int = |value: i32, seed| mix(&value.to_le_bytes(), seed);
    let long = |value: i64, seed| mix(&value.to_le_bytes(), seed);
    match (value, data_type) {
        (&Value::Boolean(value), _) => int(value.into(), seed),
        (&Value::Integer(value), _) if data_type.bits() <= 32 => int(value as i32, seed),
        (&Value::Integer(value), _) => long(value, seed),
        (&Value::Double(value), Type::Float) => {
            int((normal_double(value) as f32).to_bits() as i32, seed)
        }
        (&Value::Double(value), _) => long(normal_double(value).to_bits() as i64, seed),
        (&Value::Decimal(value), Type::Decimal(..=18, _)) => long(value as i64, seed),
        (&Value::Decimal(value), _) => {
            // The fewest bytes that keep its sign, as in Java's BigInteger.
            let repeats = if value < 0 { value.leading_ones() } else { value.leading_zeros() };
            mix(&value.to_be_bytes()[(repeats as usize - 1) / 8..], seed)
        }
        (Value::String(text), _) => mix(text.as_bytes(), seed),
        (Value::Binary(bytes), _) => mix(bytes, seed),
        (&Value::CalendarInterval { months, days, micros }, _) => {
            int(months, int(days, long(micros, seed)))
        }
        (Value::List(items), Type::Array(element)) => {
            items.iter().fold(seed, |seed, item| hash(item, element, seed, mix))
        }
        (Value::List(items), Type::Struct(fields)) => (items.iter().zip(fields.iter()))
            .fold(seed, |seed, (item, field)| hash(item, &field.data_type, seed, mix)),
        (Value::Map(entries), Type::Map(keys, values)) => (entries.iter())
            .fold(seed, |seed, (key, value)| hash(value, values, hash(key, keys, seed, mix), mix)),
        _ => seed,
    }
}
