//! Aligns cells in columns.

use unicode_width::UnicodeWidthStr;

/// A longer cell juts out of its column, or else every other row would be padded to its length.
const WIDEST_COLUMN: usize = 1000;
const GAP: usize = 2;

/// Plain columns, of which those that `is_number` names are aligned to the right.
pub fn table(rows: Vec<Vec<String>>, is_number: impl Fn(usize) -> bool) -> String {
    let lines = Vec::from_iter(rows.iter().flat_map(|row| lines_of(row)));
    let mut widths = vec![1; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in lines.iter().flat_map(|line| line.iter().enumerate()) {
        let width = Some(cell.width()).filter(|&own| own <= WIDEST_COLUMN);
        widths[column] = widths[column].max(width.unwrap_or(0));
    }
    let aligned = |line: &Vec<&str>| {
        let mut text = String::new();
        for (column, cell) in line.iter().enumerate() {
            let room = widths[column].saturating_sub(cell.width());
            let before = if is_number(column) { room } else { 0 };
            text.extend([&" ".repeat(before), *cell, &" ".repeat(room - before + GAP)]);
        }
        text.truncate(text.trim_end().len());
        text
    };
    Vec::from_iter(lines.iter().map(aligned)).join("\n")
}

/// A row takes as many lines as its highest cell.
fn lines_of(row: &[String]) -> Vec<Vec<&str>> {
    let mut lines = Vec::new();
    for (column, cell) in row.iter().enumerate() {
        for (index, part) in cell.split('\n').enumerate() {
            lines.resize_with(lines.len().max(index + 1), || vec![""; row.len()]);
            lines[index][column] = part;
        }
    }
    lines
}
