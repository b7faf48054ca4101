//! Tells titles, headers and totals from rows of data, in a delimited file or a sheet.

use std::collections::HashMap;

use super::Misfit;

/// How far down a header is looked for.
pub const LINES_SEARCHED: usize = 12;

const TOTALS: [&str; 9] = [
    "total",
    "totals",
    "grandtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "totale",
    "totaal",
];

pub struct Line {
    pub number: u64,
    pub cells: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Blank,
    Word,
    Number,
    /// Digits and punctuation, as in a date.
    Figures,
}

fn look(cell: &str) -> Look {
    let is_figure = |letter: char| letter.is_ascii_digit() || "+-.,/: ".contains(letter);
    match cell {
        "" => Look::Blank,
        _ if !cell.chars().all(is_figure) || !cell.contains(char::is_numeric) => Look::Word,
        _ if cell.replace(',', ".").parse::<f64>().is_ok() => Look::Number,
        _ => Look::Figures,
    }
}

fn is_value(cell: &str) -> bool {
    matches!(look(cell), Look::Number | Look::Figures)
}

/// A name without its case, quotes, spaces and punctuation.
pub fn comparable(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn all_comparable(names: &[String]) -> Vec<String> {
    names.iter().map(|name| comparable(name)).collect()
}

pub fn starts_with_names(header: &[String], names: &[String]) -> bool {
    header.starts_with(names) || all_comparable(header).starts_with(&all_comparable(names))
}

/// For columns that are taken by position, as the fields `names`.
pub fn against_names(
    header: Option<&[String]>,
    below: &[Line],
    names: &[String],
) -> Option<Misfit> {
    if header.is_some_and(|header| starts_with_names(header, names)) {
        return None;
    }
    let wanted = all_comparable(names);
    let holds_names = |cells: &[String]| {
        let same = cells.iter().zip(&wanted).filter(|(a, b)| !b.is_empty() && comparable(a) == **b);
        same.count() * 2 > wanted.len()
    };
    let is_header = |Line { cells, .. }: &&Line| {
        let indent = cells.iter().take_while(|cell| cell.is_empty()).count();
        holds_names(cells) || (indent > 0 && holds_names(&cells[indent..]))
    };
    if let Some(line) = below.iter().find(is_header) {
        return Some(Misfit::HeaderAsData { line: line.number });
    }
    let titles = all_comparable(header?);
    let columns: HashMap<&String, usize> = titles.iter().zip(1..).collect();
    if !wanted.iter().any(|name| columns.contains_key(name)) && is_data(header?, below) {
        return Some(Misfit::NoHeader);
    }
    let moved = wanted.iter().enumerate().find_map(|(index, name)| {
        let column = *columns.get(name).filter(|_| titles.get(index) != Some(name))?;
        Some(Misfit::Order { name: names[index].clone(), field: index + 1, column })
    });
    let (columns, fields) = (titles.len(), names.len());
    moved.or((columns < fields).then_some(Misfit::FewColumns { columns, fields }))
}

/// For columns that get their names from `header`.
pub fn odd_header(header: &[String], below: &[Line]) -> Option<Misfit> {
    let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
    let is_names = |line: &&Line| !line.cells.iter().any(|cell| is_value(cell));
    let is_title = filled(header) == 1 && filled(&header[1..]) == 0;
    let mut wide = below.iter().skip_while(|line| filled(&line.cells) < 2);
    if let Some(line) = wide.next().filter(|line| is_title && is_names(line))
        && wide.next().is_some_and(|next| filled(&next.cells) > 1)
    {
        return Some(Misfit::HeaderAsData { line: line.number });
    }
    if is_data(header, below) {
        return Some(Misfit::NoHeader);
    }
    let (second, rows) = below.split_first().filter(|(_, rows)| rows.len() > 1)?;
    let tops_values = |(at, cell): (usize, &String)| {
        !cell.is_empty()
            && rows.iter().all(|row| row.cells.get(at).is_some_and(|own| is_value(own)))
    };
    let is_placeholder = |cell: &String| {
        matches!(
            &*cell.to_lowercase(),
            "" | "-" | "?" | "na" | "n/a" | "#n/a" | "nan" | "null" | "none" | r"\n"
        )
    };
    let mut words = second.cells.iter().enumerate().filter(|(_, cell)| !is_placeholder(cell));
    (is_names(&second) && words.any(tops_values))
        .then_some(Misfit::SecondHeader { line: second.number })
}

/// Whether `header` has numbers or dates just where the row below it has.
fn is_data(header: &[String], below: &[Line]) -> bool {
    let Some(Line { cells, .. }) = below.first() else { return false };
    let looks = || header.iter().zip(cells).map(|(title, cell)| (look(title), look(cell)));
    looks().all(|(title, cell)| title == cell || title == Look::Blank || cell == Look::Blank)
        && looks()
            .any(|(title, cell)| title == cell && matches!(cell, Look::Number | Look::Figures))
        && !is_scale(header)
}

/// Years and evenly spaced numbers name the columns of a cross table.
fn is_scale(header: &[String]) -> bool {
    let numbers = header.iter().filter(|title| is_value(title)).map(|title| title.parse().ok());
    let Some(numbers) = numbers.collect::<Option<Vec<i32>>>() else { return false };
    let steps = Vec::from_iter(numbers.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])));
    numbers.iter().all(|number| (1900..=2100).contains(number))
        || steps == [1]
        || (steps.len() > 1 && steps.iter().all(|step| *step == steps[0]))
}

/// Whether `last` alone is labelled as a total, and has gaps or a sum of the rows `above` it.
pub fn is_total(last: &[String], above: impl Iterator<Item = Vec<String>>) -> bool {
    let label = last.iter().position(|cell| !cell.is_empty());
    let Some(label) = label.filter(|&at| TOTALS.contains(&&*comparable(&last[at]))) else {
        return false;
    };
    let (mut sums, mut has_gap, mut count) = (vec![0.0; last.len()], false, 0);
    for row in above {
        if row.get(label) == last.get(label) {
            return false;
        }
        has_gap = row.iter().zip(last).any(|(cell, own)| own.is_empty() && !cell.is_empty());
        sums.iter_mut().zip(&row).for_each(|(sum, cell)| *sum += cell.parse().unwrap_or(0.0));
        count += 1;
    }
    let is_sum = |(sum, cell): (&f64, &String)| {
        cell.parse().is_ok_and(|own: f64| own != 0.0 && (own - sum).abs() < 0.005)
    };
    last.iter().any(|cell| is_value(cell))
        && (has_gap || (count > 1 && sums.iter().zip(last).any(is_sum)))
}
