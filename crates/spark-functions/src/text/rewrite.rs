//! Replaces parts of a string.

use std::sync::LazyLock;

use hashbrown::HashMap;
use penstock_core::{Error, Result};
use penstock_masks::JavaRegex;
use penstock_spark_values::{Arguments, Expr, ScalarTable, Type, check_length};

use super::{rewriting, with_defaults};

pub const FUNCTIONS: ScalarTable = &[
    (&["replace"], replace),
    (&["translate"], translate),
    (&["mask"], mask),
    (&["quote"], |call| {
        rewriting("quote", &call, |text, out| {
            out.extend(format!("'{}'", text.replace('\'', "\\'")).bytes())
        })
    }),
];

fn push(character: char, out: &mut Vec<u8>) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

fn replace(call: Arguments<'_>) -> Result<Expr> {
    let arguments = with_defaults(&call, &[const { Type::String }; 3], &[Expr::string("")])?;
    Ok(Expr::rowwise("replace", arguments, Type::String, |rows| {
        rows.write(|(mut rest, old, new): (&[u8], &[u8], &[u8]), out| {
            while let Some(at) = memchr::memmem::find(rest, old).filter(|_| !old.is_empty()) {
                check_length(out.len() + new.len(), "replace")?;
                out.extend_from_slice(&rest[..at]);
                out.extend_from_slice(new);
                rest = &rest[at + old.len()..];
            }
            out.extend_from_slice(rest);
            Ok(true)
        })
    }))
}

fn translate(call: Arguments<'_>) -> Result<Expr> {
    let arguments = call.typed(3, &[const { Type::String }; 3])?;
    Ok(Expr::rowwise("translate", arguments, Type::String, |rows| {
        let mut keys = (String::new(), String::new());
        let mut table = HashMap::new();
        rows.write(|(text, from, to): (&str, &str, &str), out| {
            if keys.0 != from || keys.1 != to {
                keys = (from.to_owned(), to.to_owned());
                table.clear();
                for (old, new) in from.chars().zip(to.chars().chain(std::iter::repeat('\0'))) {
                    table.entry(old).or_insert(new);
                }
            }
            for character in text.chars() {
                match table.get(&character) {
                    Some('\0') => {}
                    new => push(new.copied().unwrap_or(character), out),
                }
            }
            Ok(true)
        })
    }))
}

fn mask(mut call: Arguments<'_>) -> Result<Expr> {
    let defaults =
        [Expr::string("X"), Expr::string("x"), Expr::string("n"), Expr::null(Type::String)];
    call.arrange(&["str", "upperchar", "lowerchar", "digitchar", "otherchar"], &defaults)?;
    let is_text = |own: &Expr| matches!(own.data_type, Type::String | Type::Null);
    if let Some(index) = call.all.iter().position(|own| !is_text(&own.expr)) {
        return Err(call.mismatch(index, "a string"));
    }
    let mut masks = [None; 4];
    for (index, mask) in masks.iter_mut().enumerate() {
        let given = call.constant(index + 1, &Type::String)?;
        *mask = given.as_str().map(str::parse::<char>).transpose().map_err(|_| {
            Error::invalid(format!("argument {} of mask must be one character", index + 2))
                .condition("DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE")
        })?;
    }
    let text = call.to(0, &Type::String)?;
    Ok(Expr::rowwise(format!("mask{masks:?}"), vec![text], Type::String, move |rows| {
        rows.write(|text: &str, out| {
            for character in text.chars() {
                push(masks[class(character)].unwrap_or(character), out);
            }
            Ok(true)
        })
    }))
}

/// The value of a decimal digit of any script. Unicode keeps each set of ten in order.
pub fn digit_value(character: char) -> Option<u32> {
    let run = || ('\0'..=character).rev().take_while(|own| class(*own) == 2).count() as u32;
    character.to_digit(10).or_else(|| Some(run().checked_sub(1)? % 10))
}

/// 0 for a capital, 1 for a small letter, 2 for a digit and 3 for any other.
fn class(character: char) -> usize {
    static CLASSES: LazyLock<[Option<JavaRegex>; 3]> =
        LazyLock::new(|| [r"\p{Lu}", r"\p{Ll}", r"\p{Nd}"].map(|class| JavaRegex::new(class).ok()));
    match character {
        'A'..='Z' => 0,
        'a'..='z' => 1,
        '0'..='9' => 2,
        _ if character.is_ascii() => 3,
        _ => {
            let text = character.to_string();
            CLASSES.iter().flatten().position(|class| class.matches(&text) == Ok(true)).unwrap_or(3)
        }
    }
}
