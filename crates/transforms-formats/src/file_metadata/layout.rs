//! Guesses how a text file is delimited.

use std::ops::Range;

/// How many lines may stand before the data, and after it.
const MOST_SKIPPED: usize = 30;

pub struct Layout {
    pub delimiter: char,
    pub enclosure: Option<char>,
    pub data: Range<usize>,
}

/// The first candidates under which most lines have one number of fields.
pub fn guess(lines: &[&str], delimiters: &[char], enclosures: &[char]) -> Option<Layout> {
    let mut trials = delimiters.iter().flat_map(|&delimiter| {
        enclosures
            .iter()
            .copied()
            .map(Some)
            .chain([None])
            .map(move |enclosure| (delimiter, enclosure))
    });
    trials.find_map(|(delimiter, enclosure)| {
        let counts = Vec::from_iter(
            lines.iter().map(|line| split(line, delimiter, enclosure).map(|own| own.len())),
        );
        let runs = counts
            .chunk_by(|one, next| one == next && one.is_some())
            .scan(0, |start, run| Some(std::mem::replace(start, *start + run.len())..*start));
        let data = runs.filter(|run| counts[run.start].is_some()).max_by_key(Range::len)?;
        let is_used = enclosure.is_none_or(|own| lines.iter().any(|line| line.contains(own)));
        (counts[data.start] > Some(1)
            && is_used
            && data.start <= MOST_SKIPPED
            && lines.len() - data.end <= MOST_SKIPPED)
            .then_some(Layout { delimiter, enclosure, data })
    })
}

/// `None` if an enclosure stands where none can.
pub fn split(line: &str, delimiter: char, enclosure: Option<char>) -> Option<Vec<String>> {
    let (mut fields, mut field, mut is_open, mut before) =
        (Vec::new(), String::new(), false, delimiter);
    for letter in line.chars() {
        let follows_closer = !is_open && Some(before) == enclosure;
        match Some(letter) == enclosure {
            true if !is_open && !follows_closer && before != delimiter => return None,
            true => {
                field.extend(follows_closer.then_some(letter));
                is_open = !is_open;
            }
            false if letter == delimiter && !is_open => fields.push(std::mem::take(&mut field)),
            false if follows_closer => return None,
            false => field.push(letter),
        }
        before = letter;
    }
    fields.push(field);
    (!is_open).then_some(fields)
}
