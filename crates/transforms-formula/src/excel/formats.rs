//! Writes numbers and dates in Excel's formats, by way of Java's masks.

use penstock_core::{Error, Result};
use penstock_hop_values::{Locale, Rounding, Zone};
use penstock_masks::{DateMask, NumberMask};

use super::cell::{WRONG_VALUE, parse_number, push_text};
use super::{Function, digits, function, serial};
use crate::cache::Cache;
use crate::value::{Outcome, Value};
use crate::workspace::Workspace;

pub fn find(name: &str) -> Option<Function> {
    match name {
        "TEXT" => Some(text()),
        "FIXED" => Some(fixed(3, |digits| digits.to_owned())),
        "DOLLAR" => Some(fixed(2, |digits| format!("${digits};(${digits})"))),
        _ => None,
    }
}

pub fn check(format: &str) -> Result<()> {
    sections(format, Locale::US).map(drop).ok_or_else(|| refusal(format))
}

fn refusal(format: &str) -> Error {
    Error::unsupported(format!("the format {format:?} of TEXT is not implemented"))
}

fn text() -> Function {
    let formats = Cache::new();
    function(2..=2, move |row| {
        let (format, space) = (row.text(1)?, row.space);
        let number = match row.value(0)? {
            Value::Double(number) => number,
            Value::Text(text) => match parse_number(text) {
                Some(number) => number,
                None => return Ok(Value::Text(text)),
            },
            other => return space.write(|out| push_text(other, out)),
        };
        formats.with(
            format,
            || sections(format, space.locale),
            |sections| match (sections.as_deref(), number) {
                (Some([_, _, zero, ..]), 0.0) => zero.write(number, space),
                (Some([_, negative, ..]), ..0.0) => negative.write(-number, space),
                (Some([first, ..]), _) => first.write(number, space),
                _ => Err(space.stop(refusal(format))),
            },
        )
    })
}

/// `decorate` makes a whole mask from that of the digits.
fn fixed(most: usize, decorate: fn(&str) -> String) -> Function {
    let masks = Cache::new();
    function(1..=most, move |row| {
        let (number, places) = (row.number(0)?, row.number_or(1, 2.0)?);
        if places > 127.0 {
            return Err(WRONG_VALUE);
        }
        let whole = if row.truth(2)? { "0" } else { "#,##0" };
        let point = if places >= 1.0 { "." } else { "" };
        let pattern = format!("{whole}{point}{}", "0".repeat(places as usize));
        let compile = || number_section(&decorate(&pattern), 0, row.space.locale);
        masks.with(&pattern, compile, |mask| {
            let rounded = digits::round(number, places, Rounding::HalfUp);
            mask.as_ref().ok_or(WRONG_VALUE)?.write(rounded, row.space)
        })
    })
}

enum Section {
    General,
    Literal(String),
    Date(Box<DateMask>),
    /// With the number of commas that divide by a thousand.
    Number(Box<NumberMask>, i32),
}

impl Section {
    fn write<'a>(&self, number: f64, space: &'a Workspace) -> Outcome<'a> {
        match self {
            Self::General => space.edit(|out| digits::push_number(number, out)),
            Self::Literal(text) => space.text(text),
            Self::Date(mask) => {
                let local = serial::to_local(number).map_err(|_| WRONG_VALUE)?;
                space.utf8(|out| mask.format(local, out))
            }
            Self::Number(mask, thousands) => {
                let number = digits::decimal(number / 1000f64.powi(*thousands));
                let mut written = Ok(());
                let text = space.utf8(|out| written = mask.format_decimal(&number, out));
                written.map_err(|_| WRONG_VALUE).and(text)
            }
        }
    }
}

/// A character of a format, and whether it is quoted.
type Symbol = (char, bool);

fn sections(format: &str, locale: Locale) -> Option<Vec<Section>> {
    if format == "@" || format.eq_ignore_ascii_case("general") {
        return Some(vec![Section::General]);
    }
    let (mut symbols, mut chars) = (Vec::<Symbol>::new(), format.chars());
    while let Some(c) = chars.next() {
        match c {
            '"' => symbols.extend(chars.by_ref().take_while(|c| *c != '"').map(|c| (c, true))),
            '\\' => symbols.push((chars.next()?, true)),
            '_' | '*' => _ = chars.next(),
            '[' | '?' | '@' => return None,
            _ => symbols.push((c, false)),
        }
    }
    symbols.split(|symbol| *symbol == (';', false)).map(|part| section(part, locale)).collect()
}

fn section(symbols: &[Symbol], locale: Locale) -> Option<Section> {
    let is_in = |set: &str, (c, quoted): &Symbol| !quoted && set.contains(c.to_ascii_lowercase());
    if symbols.iter().any(|symbol| is_in("ymdhs", symbol)) {
        let mask = DateMask::new(&date_pattern(symbols), locale, Zone::UTC, false).ok()?;
        return Some(Section::Date(Box::new(mask)));
    }
    let Some(first) = symbols.iter().position(|symbol| is_in("0#.", symbol)) else {
        return Some(Section::Literal(symbols.iter().map(|symbol| symbol.0).collect()));
    };
    let end = symbols.iter().rposition(|symbol| is_in("0#.,", symbol))? + 1;
    if !symbols[first..end].iter().all(|symbol| is_in("0#.,", symbol)) {
        return None;
    }
    let body = String::from_iter(symbols[first..end].iter().map(|symbol| symbol.0));
    let digits = body.trim_end_matches(',');
    let affix = |symbols: &[Symbol]| {
        let mut affix = String::new();
        for &(c, quoted) in symbols {
            match c {
                '%' if !quoted => affix.push(c),
                _ => push_literal(c, &mut affix),
            }
        }
        affix
    };
    let pattern = format!("{}{digits}{}", affix(&symbols[..first]), affix(&symbols[end..]));
    number_section(&pattern, (body.len() - digits.len()) as i32, locale)
}

fn number_section(pattern: &str, thousands: i32, locale: Locale) -> Option<Section> {
    let mask = NumberMask::new(pattern, &locale.number_symbols(), Rounding::HalfUp).ok()?;
    Some(Section::Number(Box::new(mask), thousands))
}

fn push_literal(c: char, pattern: &mut String) {
    // Two quoted parts in a row would read as a quote.
    if pattern.ends_with('\'') {
        pattern.pop();
    } else {
        pattern.push('\'');
    }
    pattern.extend((c == '\'').then_some(c).into_iter().chain([c, '\'']));
}

fn date_pattern(symbols: &[Symbol]) -> String {
    let code = |&(c, quoted): &Symbol| if quoted { ' ' } else { c.to_ascii_lowercase() };
    let codes = Vec::from_iter(symbols.iter().map(code));
    let halves = ['a', 'm', '/', 'p', 'm'];
    let has_halves = codes.windows(halves.len()).any(|window| window == halves);
    let is_unit = |c: &&char| "ymdhs".contains(**c);
    let (mut pattern, mut at) = (String::new(), 0);
    while let Some(&code) = codes.get(at) {
        let run = codes[at..].iter().take_while(|c| **c == code).count();
        let before = codes[..at].iter().rfind(is_unit);
        let is_minute =
            before == Some(&'h') || codes[at + run..].iter().find(is_unit) == Some(&'s');
        let (letter, width, taken) = match code {
            'a' if codes[at..].starts_with(&halves) => ("a", 1, halves.len()),
            'y' => ("y", if run > 2 { 4 } else { 2 }, run),
            'm' => (if is_minute && run < 3 { "m" } else { "M" }, run, run),
            'd' => (if run > 2 { "E" } else { "d" }, run, run),
            'h' => (if has_halves { "h" } else { "H" }, run, run),
            's' => ("s", run, run),
            '0' if before == Some(&'s') => ("S", run, run),
            _ => {
                push_literal(symbols[at].0, &mut pattern);
                ("", 0, 1)
            }
        };
        pattern.push_str(&letter.repeat(width));
        at += taken;
    }
    pattern
}
