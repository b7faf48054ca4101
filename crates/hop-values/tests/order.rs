//! Sort keys and comparisons of seeded values, against Java's orders written out plainly.

use std::cmp::Ordering;

use arrow::array::ArrayRef;
use arrow::row::{RowConverter, SortField};
use penstock_core::{Failures, Result};
use penstock_hop_values::{
    ColumnBuilder, Comparator, Decimal, Field, KeyEncoder, Rules, Value, ValueType,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const VALUES: usize = 120;

fn column(kind: ValueType, values: &[Value]) -> Result<ArrayRef> {
    let mut column = ColumnBuilder::new(kind);
    values.iter().try_for_each(|value| column.push(value))?;
    Ok(column.finish())
}

/// Checks every pair of some drawn values, in both directions. A null has no `rank`.
fn check<T, R: Ord>(
    field: &Field,
    mut draw: impl FnMut(&mut StdRng) -> T,
    value: impl Fn(&T) -> Value,
    rank: impl Fn(&T) -> Option<R>,
) -> Result<()> {
    let mut random = StdRng::seed_from_u64(7);
    let drawn = (0..VALUES).map(|_| draw(&mut random)).map(|drawn| (value(&drawn), rank(&drawn)));
    let (values, ranks): (Vec<_>, Vec<_>) = drawn.chain([(Value::Null, None)]).unzip();
    let (rules, all) = (Rules::default(), column(field.kind, &values)?);
    for descending in [false, true] {
        let field = Field { descending, ..field.clone() };
        let (encoder, comparator) =
            (KeyEncoder::new(&rules, &field)?, Comparator::new(&rules, &field, &field)?);
        let rows = RowConverter::new(vec![SortField::new_with_options(
            encoder.data_type(),
            encoder.sort_options(),
        )])?;
        let keys = rows.convert_columns(&[encoder.encode(&all)?])?;
        for right in 0..values.len() {
            // Encoded by itself, as the keys of different batches must compare.
            let single = all.slice(right, 1);
            let key = rows.convert_columns(&[encoder.encode(&single)?])?;
            let compared = comparator.compare(&all, &single, &mut Failures::new())?;
            for left in 0..values.len() {
                let order: Ordering = ranks[left].cmp(&ranks[right]);
                let expected = if descending { order.reverse() } else { order };
                let found = (keys.row(left).cmp(&key.row(0)), compared[left]);
                assert_eq!(
                    found,
                    (expected, expected),
                    "{:?} and {:?}",
                    values[left],
                    values[right]
                );
            }
        }
    }
    Ok(())
}

fn pick<T: Copy>(random: &mut StdRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

fn text(random: &mut StdRng) -> String {
    let start = pick(random, &["", "", "more than twelve bytes"]);
    let characters = ['a', 'A', 'z', '_', ' ', '\0', 'é', 'É', '\u{e000}', '\u{ffe6}', '😀'];
    let end = (0..random.random_range(0..4)).map(|_| pick(random, &characters));
    start.chars().chain(end).collect()
}

fn units(text: &str) -> Option<Vec<u16>> {
    (!text.is_empty()).then(|| text.encode_utf16().collect())
}

#[test]
fn text_is_ordered_by_utf16_units() -> Result<()> {
    check(&Field::new("", ValueType::String), text, |text| text.as_str().into(), |text| units(text))
}

#[test]
fn text_without_case_is_ordered_as_lower_case() -> Result<()> {
    let field = Field { case_insensitive: true, ..Field::new("", ValueType::String) };
    check(&field, text, |text| text.as_str().into(), |text| units(&text.to_lowercase()))
}

#[test]
fn integers_are_ordered_to_their_ends() -> Result<()> {
    let draw = |random: &mut StdRng| {
        pick(random, &[i64::MIN, 0, i64::MAX]).wrapping_add(random.random_range(-3..3))
    };
    check(&Field::new("", ValueType::Integer), draw, |&n| Value::Integer(n), |&n| Some(n))
}

#[test]
fn numbers_have_a_negative_zero_and_one_greatest_nan() -> Result<()> {
    let draw = |random: &mut StdRng| {
        let any = f64::from_bits(random.random());
        pick(random, &[any, 0.0, 0.1, 5e-324, f64::INFINITY, f64::NAN])
            .copysign(pick(random, &[1.0, -1.0]))
    };
    let rank = |n: &f64| {
        let magnitude = i128::from(n.abs().to_bits()) + 1;
        Some(match (n.is_nan(), n.is_sign_negative()) {
            (true, _) => i128::MAX,
            (false, true) => -magnitude,
            (false, false) => magnitude,
        })
    };
    check(&Field::new("", ValueType::Number), draw, |&n| Value::Number(n), rank)
}

#[test]
fn big_numbers_are_ordered_whatever_their_scale() -> Result<()> {
    let draw = |random: &mut StdRng| {
        let digits =
            random.random_range(-12..13_i128) * pick(random, &[1, 10, 101, 10_i128.pow(20)]);
        (digits, random.random_range(-3..4_i32))
    };
    let value =
        |&(digits, scale): &_| Decimal::new(digits, scale).map_or(Value::Null, Value::BigNumber);
    let thousandths =
        |&(digits, scale): &(i128, i32)| Some(digits * 10_i128.pow(3_i32.abs_diff(scale)));
    check(&Field::new("", ValueType::BigNumber), draw, value, thousandths)
}

#[test]
fn bytes_are_ordered_by_length_and_then_with_their_sign() -> Result<()> {
    let draw = |random: &mut StdRng| {
        Vec::from_iter(
            (0..random.random_range(0..4)).map(|_| pick(random, &[0_u8, 1, 127, 128, 255])),
        )
    };
    let rank =
        |bytes: &Vec<u8>| Some((bytes.len(), Vec::from_iter(bytes.iter().map(|&byte| byte as i8))));
    check(&Field::new("", ValueType::Binary), draw, |bytes| Value::Binary(bytes.clone()), rank)
}

#[test]
fn the_left_type_decides_unless_an_integer_meets_a_number() -> Result<()> {
    let compare = |left: Value, right: Value| -> Result<Vec<Ordering>> {
        let field = |value: &Value| Field::new("", value.kind());
        let comparator = Comparator::new(&Rules::default(), &field(&left), &field(&right))?;
        comparator.compare(
            &left.repeat(left.kind(), 1)?,
            &right.repeat(right.kind(), 1)?,
            &mut Failures::new(),
        )
    };
    assert_eq!(compare(Value::Integer(9), "10".into())?, [Ordering::Less]);
    assert_eq!(compare("9".into(), Value::Integer(10))?, [Ordering::Greater]);
    assert_eq!(compare(Value::Integer(2), Value::Number(2.25))?, [Ordering::Less]);
    Ok(())
}
