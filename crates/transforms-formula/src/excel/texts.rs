//! Functions of texts. Positions count UTF-16 units from 1.

use penstock_hop_values::text::{fold_char, java_trim, push_lower, push_upper, utf16_len};

use super::cell::{WRONG_NUMBER, WRONG_VALUE, parse_number, push_text};
use super::{Function, MANY, function, numeric};
use crate::code::Row;
use crate::value::{Outcome, Value};
use crate::workspace::byte_offset;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "CONCATENATE" | "CONCAT" => function(1..=MANY, concatenate),
        "TEXTJOIN" => function(3..=MANY, join),
        "LEN" => numeric(1..=1, |row| Ok(utf16_len(row.text(0)?) as f64)),
        "LEFT" => function(1..=2, |row| row.space.slice(row.text(0)?, 0, count(row, 1)?)),
        "RIGHT" => function(1..=2, |row| {
            let (text, count) = (row.text(0)?, count(row, 1)?);
            let end = utf16_len(text);
            row.space.slice(text, end.saturating_sub(count), end)
        }),
        "MID" => function(3..=3, |row| {
            let (text, start) = (row.text(0)?, start(row, 1)?);
            row.space.slice(text, start, start + count(row, 2)?)
        }),
        "REPLACE" => function(4..=4, |row| {
            let (text, start, new) = (row.text(0)?, start(row, 1)?, row.text(3)?);
            let (from, to) = (byte_offset(text, start), byte_offset(text, start + count(row, 2)?));
            row.space.edit(|out| out.extend([&text[..from], new, &text[to..]]))
        }),
        "SUBSTITUTE" => function(3..=4, substitute),
        "REPT" => function(2..=2, |row| row.space.repeat(row.text(0)?, count(row, 1)?)),
        "FIND" => searching(|text, wanted| text.find(wanted)),
        "SEARCH" => searching(|text, wanted| {
            let starts_at = |offset: &usize| {
                let mut rest = text[*offset..].chars().map(fold_char);
                wanted.chars().all(|c| rest.next() == Some(fold_char(c)))
            };
            text.char_indices().map(|(offset, _)| offset).chain([text.len()]).find(starts_at)
        }),
        "EXACT" => function(2..=2, |row| Ok(Value::Boolean(row.text(0)? == row.text(1)?))),
        "UPPER" => editing(push_upper),
        "LOWER" => editing(push_lower),
        "CLEAN" => editing(|text, out| out.extend(text.split(|c| c < ' '))),
        "TRIM" => editing(|text, out| {
            for word in java_trim(text).split(' ').filter(|word| !word.is_empty()) {
                out.extend([if out.is_empty() { "" } else { " " }, word]);
            }
        }),
        "PROPER" => editing(|text, out| {
            let mut is_in_word = false;
            for c in text.chars() {
                if is_in_word {
                    out.extend(c.to_lowercase())
                } else {
                    out.extend(c.to_uppercase())
                }
                is_in_word = c.is_alphabetic();
            }
        }),
        "T" => function(1..=1, |row| match row.value(0)? {
            text @ Value::Text(_) => Ok(text),
            _ => Ok(Value::Text("")),
        }),
        "CHAR" => function(1..=1, |row| {
            let code = u8::try_from(row.whole(0)?).map_err(|_| WRONG_VALUE)?;
            row.space.display(char::from(code))
        }),
        // POI gives the code as a text.
        "CODE" => function(1..=1, |row| {
            row.space.display(row.text(0)?.encode_utf16().next().ok_or(WRONG_VALUE)?)
        }),
        "VALUE" => numeric(1..=1, |row| read_amount(row.text(0)?, '.', ',')),
        "NUMBERVALUE" => numeric(1..=3, |row| {
            let symbol = |index, usual| row.text(index).map(|s| s.chars().next().unwrap_or(usual));
            read_amount(&row.text(0)?.replace(' ', ""), symbol(1, '.')?, symbol(2, ',')?)
        }),
        "BIN2DEC" => from_radix(2),
        "OCT2DEC" => from_radix(8),
        "HEX2DEC" => from_radix(16),
        "DEC2BIN" => to_radix(2),
        "DEC2HEX" => to_radix(16),
        "ROMAN" => function(1..=1, roman),
        _ => return None,
    })
}

pub fn concatenate<'a>(row: &Row<'_, 'a>) -> Outcome<'a> {
    row.space.write(|out| (0..row.count()).try_for_each(|index| push_text(row.raw(index), out)))
}

fn count<'a>(row: &Row<'_, 'a>, index: usize) -> Outcome<'a, usize> {
    usize::try_from(row.number_or(index, 1.0)?.floor() as i32).map_err(|_| WRONG_VALUE)
}

/// Counted from 0.
fn start<'a>(row: &Row<'_, 'a>, index: usize) -> Outcome<'a, usize> {
    count(row, index)?.checked_sub(1).ok_or(WRONG_VALUE)
}

fn editing(edit: fn(&str, &mut String)) -> Function {
    function(1..=1, move |row| {
        let text = row.text(0)?;
        row.space.edit(|out| edit(text, out))
    })
}

fn searching(search: fn(&str, &str) -> Option<usize>) -> Function {
    numeric(2..=3, move |row| {
        let (wanted, text) = (row.text(0)?, row.text(1)?);
        let from = byte_offset(text, start(row, 2)?);
        let found = from + search(&text[from..], wanted).ok_or(WRONG_VALUE)?;
        Ok(utf16_len(&text[..found]) as f64 + 1.0)
    })
}

fn join<'a>(row: &Row<'_, 'a>) -> Outcome<'a> {
    let (separator, skips_empty) = (row.text(0)?, row.truth(1)?);
    row.space.write(|out| {
        let parts = (2..row.count()).map(|index| row.raw(index));
        let parts = parts.filter(|p| !(skips_empty && matches!(p, Value::Null | Value::Text(""))));
        parts.enumerate().try_for_each(|(index, part)| {
            out.push_str(if index == 0 { "" } else { separator });
            push_text(part, out)
        })
    })
}

fn substitute<'a>(row: &Row<'_, 'a>) -> Outcome<'a> {
    let (text, old, new) = (row.text(0)?, row.text(1)?, row.text(2)?);
    let occurrence = start(row, 3)?;
    match text.match_indices(old).nth(occurrence).filter(|_| !old.is_empty()) {
        None => Ok(Value::Text(text)),
        Some(_) if row.count() == 3 => row.space.replace(text, old, new),
        Some((at, _)) => {
            row.space.edit(|out| out.extend([&text[..at], new, &text[at + old.len()..]]))
        }
    }
}

/// A number that may have a dollar sign, groups of thousands and a percent sign.
fn read_amount(text: &str, point: char, group: char) -> Outcome<'static, f64> {
    if let Some(number) = parse_number(text).filter(|_| point == '.') {
        return Ok(number);
    }
    let (text, divisor) = text.trim().strip_suffix('%').map_or((text, 1.0), |text| (text, 100.0));
    let (whole, fraction) = text.split_once(point).unwrap_or((text, ""));
    if whole.split(group).skip(1).any(|digits| digits.trim_end().len() < 3) {
        return Err(WRONG_VALUE);
    }
    let whole = whole.replacen('$', "", 1).replace(group, "");
    let number = format!("{}.{}", whole.trim(), fraction.trim_end()).parse::<f64>();
    number.map(|number| number / divisor).map_err(|_| WRONG_VALUE)
}

/// Numbers in another base have up to ten digits, in two's complement.
const PLACES: u32 = 10;

fn from_radix(radix: u32) -> Function {
    numeric(1..=1, move |row| {
        let (digits, range) = (row.text(0)?, i64::from(radix).pow(PLACES));
        let number = i64::from_str_radix(digits, radix).ok().filter(|n| (0..range).contains(n));
        let number = number.ok_or(WRONG_NUMBER)?;
        Ok(if number >= range / 2 { number - range } else { number } as f64)
    })
}

fn to_radix(radix: i64) -> Function {
    function(1..=2, move |row| {
        let (number, range) = (row.number(0)? as i64, radix.pow(PLACES));
        let (places, digits) = (count(row, 1).map_err(|_| WRONG_NUMBER)?, number.rem_euclid(range));
        let needed = digits.max(1).ilog(radix) as usize + 1;
        let fits = row.count() == 1 || number < 0 || (needed..=PLACES as usize).contains(&places);
        match radix {
            _ if !fits || !(-range / 2..range / 2).contains(&number) => Err(WRONG_NUMBER),
            _ if number < 0 && places > PLACES as usize => Err(WRONG_NUMBER),
            2 => row.space.display(format_args!("{digits:0places$b}")),
            _ => row.space.display(format_args!("{digits:0places$X}")),
        }
    })
}

fn roman<'a>(row: &Row<'_, 'a>) -> Outcome<'a> {
    const WORTHS: [i32; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut rest = Some(row.whole(0)?).filter(|n| (0..4000).contains(n)).ok_or(WRONG_VALUE)?;
    row.space.edit(|out| {
        for (worth, letters) in WORTHS.iter().zip("M CM D CD C XC L XL X IX V IV I".split(' ')) {
            out.extend(std::iter::repeat_n(letters, (rest / worth) as usize));
            rest %= worth;
        }
    })
}
