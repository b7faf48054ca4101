//! How alike strings are, and check digits.

use penstock_core::Result;
use penstock_spark_values::{Arguments, Expr, ScalarTable, Type};

use super::rewrite::digit_value;
use super::{rewriting, with_defaults};

pub const FUNCTIONS: ScalarTable = &[
    (&["levenshtein"], levenshtein),
    (&["jaro_winkler_similarity"], jaro_winkler_similarity),
    (&["soundex"], |call| rewriting("soundex", &call, soundex)),
    (&["luhn_check"], luhn_check),
];

fn levenshtein(call: Arguments<'_>) -> Result<Expr> {
    let types = [Type::String, Type::String, Type::Int];
    let arguments = with_defaults(&call, &types, &[Expr::int(i32::MAX)])?;
    Ok(Expr::rowwise("levenshtein", arguments, Type::Int, |rows| {
        rows.map(|(left, right, threshold): (&str, &str, i32)| {
            let distance = strsim::levenshtein(left, right) as i32;
            Ok(Some(if distance > threshold { -1 } else { distance }))
        })
    }))
}

fn jaro_winkler_similarity(call: Arguments<'_>) -> Result<Expr> {
    let arguments = call.typed(2, &[Type::String, Type::String])?;
    Ok(Expr::rowwise(call.name, arguments, Type::Double, |rows| {
        rows.map(|(left, right): (&str, &str)| {
            let [left, right] = [left, right].map(|text| Vec::from_iter(text.encode_utf16()));
            let jaro = jaro(&left, &right);
            let prefix = left.iter().zip(&right).take(4).take_while(|(a, b)| a == b).count();
            Ok(Some(jaro + prefix as f64 * 0.1 * (1.0 - jaro)))
        })
    }))
}

/// Unlike `strsim`, Spark does not round half a transposition down.
fn jaro(left: &[u16], right: &[u16]) -> f64 {
    if left == right {
        return 1.0;
    }
    let reach = (left.len().max(right.len()) / 2).saturating_sub(1);
    let (mut is_taken, mut matched) = (vec![false; right.len()], Vec::new());
    for (at, unit) in left.iter().enumerate() {
        let mut near = at.saturating_sub(reach)..right.len().min(at + reach + 1);
        if let Some(other) = near.find(|other| !is_taken[*other] && right[*other] == *unit) {
            is_taken[other] = true;
            matched.push(unit);
        }
    }
    if matched.is_empty() {
        return 0.0;
    }
    let taken = right.iter().zip(is_taken).filter(|own| own.1).map(|own| own.0);
    let misplaced = taken.zip(&matched).filter(|(a, b)| a != *b).count() as f64;
    let count = matched.len() as f64;
    (count / left.len() as f64 + count / right.len() as f64 + (count - misplaced / 2.0) / count)
        / 3.0
}

/// Text that does not start with an ASCII letter stays as it is.
fn soundex(text: &str, out: &mut Vec<u8>) {
    // By letter: a vowel (0) parts two equal codes, and H and W (-) do not.
    const CODES: &[u8; 26] = b"0123012-02245501262301-202";
    let code = |byte: u8| match byte.to_ascii_uppercase() {
        letter @ b'A'..=b'Z' => CODES[usize::from(letter - b'A')],
        _ => b'0',
    };
    let Some(first) = text.bytes().next().filter(u8::is_ascii_alphabetic) else {
        return out.extend_from_slice(text.as_bytes());
    };
    let mut last = code(first);
    let codes = text.bytes().skip(1).map(code).filter(|own| *own != b'-');
    let sounds = codes.filter(|own| std::mem::replace(&mut last, *own) != *own && *own != b'0');
    out.push(first.to_ascii_uppercase());
    out.extend(sounds.chain(*b"000").take(3));
}

fn luhn_check(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise("luhn_check", call.typed(1, &[Type::String])?, Type::Boolean, |rows| {
        rows.map(|text: &str| {
            let sum = text.chars().rev().zip([1, 2].into_iter().cycle()).try_fold(0, |sum, own| {
                let product = digit_value(own.0)? * own.1;
                Some((sum + product / 10 + product % 10) % 10)
            });
            Ok(Some(!text.is_empty() && sum == Some(0)))
        })
    }))
}
