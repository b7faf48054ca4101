//! Decimals against `BigDecimal`.

use std::hash::{BuildHasher, RandomState};

use penstock_masks::{Decimal, DecimalError, Rounding};

use crate::oracle::{Questions, bits, or_error};
use crate::random::Random;

pub fn ask(random: &mut Random, questions: &mut Questions) {
    for _ in 0..700 {
        let (a, b, n, (rounding_name, rounding)) =
            (random.decimal(), random.decimal(), random.between(-4, 12) as i32, random.rounding());
        let a = if random.one_in(4) { a.mul(&b).unwrap().strip_trailing_zeros() } else { a };
        let count = n.unsigned_abs();
        let facts = format!(
            "[{}, {}, {}, {}, {}, {}, {}, {}]",
            a.to_plain_string(),
            a.strip_trailing_zeros(),
            a.abs(),
            a.neg(),
            a.precision(),
            a.hash_code(),
            a.to_i64(),
            bits(a.to_f64())
        );
        for (operation, answer) in [
            ("add", or_error(a.add(&b))),
            ("sub", or_error(a.sub(&b))),
            ("mul", or_error(a.mul(&b))),
            ("div", or_error(a.div(&b, count, rounding))),
            ("div-exact", or_error(a.div(&b, 0, rounding))),
            ("div-to-scale", or_error(a.div_to_scale(&b, n, rounding))),
            ("rem", or_error(a.rem(&b))),
            ("pow", or_error(a.pow(count))),
            ("round", or_error(a.round(count, rounding))),
            ("set-scale", or_error(a.set_scale(n, rounding))),
            ("compare", (a.cmp(&b) as i32).to_string()),
            ("facts", facts),
        ] {
            questions.add(&[&"decimal", &operation, &a, &b, &n, &rounding_name], answer);
        }
        let text = random.text("00123.eE+- ٣", 6);
        questions.add(&[&"decimal-text", &text], or_error(Decimal::parse(&text)));
    }
}

fn bytes(value: &Decimal, write: fn(&Decimal, &mut Vec<u8>)) -> Vec<u8> {
    let mut out = Vec::new();
    write(value, &mut out);
    out
}

#[test]
fn encoding_keeps_digits_and_scale() {
    let random = &mut Random::new(2);
    let edges = [127, 128, -128, -129, i128::MAX, i128::MIN]
        .map(|unscaled| Decimal::new(unscaled, -128).unwrap());
    for value in (0..2000).map(|_| random.decimal()).chain(edges) {
        let encoded = bytes(&value, Decimal::encode);
        assert_eq!(Decimal::decode(&encoded).unwrap().to_string(), value.to_string());
        assert!(
            encoded.len() <= 12 || value.precision() > 26 || value.scale().abs() > 127,
            "{value}"
        );
    }
    assert_eq!(Decimal::decode(&[2]), None);
}

#[test]
fn keys_and_hashes_go_by_value() {
    let (random, hasher) = (&mut Random::new(3), RandomState::new());
    for _ in 0..3000 {
        let (a, b) = (random.decimal(), random.decimal());
        assert_eq!(
            bytes(&a, Decimal::write_key).cmp(&bytes(&b, Decimal::write_key)),
            a.cmp(&b),
            "{a} {b}"
        );
        let padded = a.set_scale(a.scale() + 40, Rounding::Unnecessary).unwrap();
        assert_eq!(bytes(&a, Decimal::write_key), bytes(&padded, Decimal::write_key));
        assert_eq!(hasher.hash_one(&a), hasher.hash_one(&padded));
    }
}

#[test]
fn absurd_sizes_are_refused() {
    let too_large = Err(DecimalError::TooLarge);
    assert_eq!(Decimal::parse("1E999999999"), too_large);
    assert_eq!(Decimal::parse("1E-99999999999999999999"), too_large);
    assert_eq!(Decimal::parse(&"7".repeat(100_001)), too_large);
    assert_eq!(Decimal::from(2).pow(u32::MAX), too_large);
    assert_eq!(Decimal::ONE.set_scale(i32::MIN, Rounding::Up), too_large);
    assert_eq!(Decimal::ONE.div(&3.into(), u32::MAX, Rounding::Up), too_large);
}
