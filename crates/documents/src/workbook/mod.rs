//! The cells of a spreadsheet file.

mod budget;
mod cells;
mod encryption;
mod refusal;

use std::io::Cursor;

use calamine::{Data, Reader, Sheets};
use chrono::{NaiveDate, NaiveDateTime};
use penstock_core::{Error, Position, Result, quoted};

use self::budget::Budget;
use self::cells::Cells;

pub const MOST_ROWS: u32 = 1 << 20;
pub const MOST_COLUMNS: u32 = 1 << 14;

/// The column and the row, from 1, of a name such as `B3`.
pub fn place(name: &str) -> Result<(u32, u32)> {
    let plain = name.trim().replace('$', "").to_ascii_uppercase();
    let (letters, digits) =
        plain.split_at(plain.find(|own: char| !own.is_ascii_uppercase()).unwrap_or(0));
    let column = letters.bytes().take(4).fold(0, |sum, letter| sum * 26 + u32::from(letter - b'@'));
    let row = digits
        .parse()
        .ok()
        .filter(|row| (1..=MOST_ROWS).contains(row) && (1..=MOST_COLUMNS).contains(&column));
    row.map(|row| (column, row))
        .ok_or_else(|| Error::invalid(format!("{} names no cell", quoted(name))))
}

/// Reads `book.xlsx[Sheet1]:3` for the `row` 2.
pub fn position(file: &str, sheet: &str, row: u32) -> Position {
    Position::new(format!("{file}[{sheet}]"), u64::from(row) + 1)
}

pub struct Workbook(Sheets<Cursor<Vec<u8>>>, Budget);

pub struct Sheet(Cells);

#[derive(Clone, Copy, PartialEq)]
pub enum Content<'a> {
    /// A formula's error counts as this.
    Empty,
    Text(&'a str),
    Number(f64),
    Boolean(bool),
    /// Milliseconds since 1970 on the wall clock.
    Time(i64),
    /// A time of day or a duration, which is also a moment about the year 1900.
    Clock {
        days: f64,
        millis: i64,
    },
}

impl Workbook {
    pub fn open(bytes: Vec<u8>, password: &str) -> Result<Self> {
        let refusal = refusal::of(&bytes);
        let bytes = if password.is_empty() { bytes } else { encryption::decrypt(bytes, password)? };
        let budget = Budget::of_file(&bytes)?;
        let sheets = calamine::open_workbook_auto_from_rs(Cursor::new(bytes));
        sheets.map(|own| Self(own, budget)).map_err(|_| refusal)
    }

    pub fn sheet_names(&self) -> Vec<String> {
        self.0.sheet_names()
    }

    pub fn sheet(&mut self, name: &str) -> Result<Sheet> {
        let cells = Cells::read(&mut self.0, name, self.1);
        cells
            .map(Sheet)
            .map_err(|e| e.context(format!("the sheet {} cannot be read", quoted(name))))
    }
}

/// Rows and columns count from 0.
impl Sheet {
    pub fn height(&self) -> u32 {
        self.0.end().map_or(0, |(row, _)| row + 1)
    }

    pub fn columns(&self) -> std::ops::Range<u32> {
        self.0.start().zip(self.0.end()).map_or(0..0, |(first, last)| first.1..last.1 + 1)
    }

    pub fn is_empty(&self, row: u32) -> bool {
        self.columns().all(|column| self.content(row, column) == Content::Empty)
    }

    /// A warning if the cell holds a formula's error.
    pub fn doubt(&self, row: u32, column: u32) -> Option<Error> {
        let Data::Error(error) = self.0.get_value((row, column))? else { return None };
        let message = format!("the error {error} in column {} is read as null", column + 1);
        Some(Error::warning(message).hint("correct the formula, or give it a value with IFERROR"))
    }

    /// Roughly what a row shows, by which a header is told from data.
    pub fn texts(&self, row: u32, columns: std::ops::Range<u32>) -> Vec<String> {
        let text = |column| match self.content(row, column) {
            Content::Empty => String::new(),
            Content::Text(text) => text.trim().to_owned(),
            Content::Number(number) => number.to_string(),
            Content::Boolean(own) => own.to_string(),
            Content::Time(millis) | Content::Clock { millis, .. } => {
                chrono::DateTime::from_timestamp_millis(millis)
                    .map_or(String::new(), |own| own.naive_utc().to_string())
            }
        };
        columns.map(text).collect()
    }

    pub fn content(&self, row: u32, column: u32) -> Content<'_> {
        let time = |own: NaiveDateTime| Content::Time(own.and_utc().timestamp_millis());
        match self.0.get_value((row, column)) {
            Some(Data::String(text) | Data::DurationIso(text)) if !text.is_empty() => {
                Content::Text(text)
            }
            Some(Data::Float(number)) => Content::Number(*number),
            Some(Data::Int(number)) => Content::Number(*number as f64),
            Some(Data::Bool(own)) => Content::Boolean(*own),
            Some(Data::DateTime(own)) => {
                let (year, month, day, hour, minute, second, milli) = own.to_ymd_hms_milli();
                let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into());
                date.and_then(|date| {
                    date.and_hms_milli_opt(hour.into(), minute.into(), second.into(), milli.into())
                })
                .map_or(Content::Number(own.as_f64()), |moment| {
                    match own.is_duration() || own.as_f64() < 1.0 {
                        true => Content::Clock {
                            days: own.as_f64(),
                            millis: moment.and_utc().timestamp_millis(),
                        },
                        false => time(moment),
                    }
                })
            }
            Some(Data::DateTimeIso(text)) => text
                .parse()
                .or_else(|_| text.parse::<NaiveDate>().map(Into::into))
                .map_or(Content::Text(text), time),
            _ => Content::Empty,
        }
    }
}
