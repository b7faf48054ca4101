//! The rows of a sheet.

use std::ops::Range;

use penstock_core::{Error, Position, Result, quoted};
use penstock_documents::json::{Json, Style};
use penstock_documents::workbook::{Content, Sheet, Workbook, place, position};
use penstock_files::text::Misfit;
use penstock_files::text::rows::{LINES_SEARCHED, Line, is_total, odd_header};

use super::{Documents, Visit, names};
use crate::schema;

const MOST_TITLES: usize = 5;

/// Gives a null for each row that is skipped.
pub fn read(
    bytes: Vec<u8>,
    table: &Documents,
    path: &str,
    doubts: &mut Vec<Error>,
    visit: Visit,
) -> Result<()> {
    let Documents { options, expected, .. } = table;
    let (mut book, address) = (Workbook::open(bytes, "")?, options.text("dataAddress", ""));
    let names = book.sheet_names();
    let is_sheet = |name: &str| names.iter().any(|own| own.eq_ignore_ascii_case(name));
    let (name, range) = address.rsplit_once('!').unwrap_or(
        if is_sheet(&address) || place(address.split(':').next().unwrap_or_default()).is_err() {
            (&address, "")
        } else {
            ("", &address)
        },
    );
    let found = names
        .iter()
        .find(|own| name.is_empty() || own.eq_ignore_ascii_case(name.trim_matches('\'')));
    let found = found.ok_or_else(|| {
        Error::invalid(format!("there is no sheet {}", quoted(name)))
            .hint(format!("there are {}", names.join(", ")))
    })?;
    let sheet = book.sheet(found)?;
    let mut corners = range.split(':').filter(|own| !own.is_empty()).map(place);
    let (first, last) = (corners.next().transpose()?, corners.next().transpose()?);
    let columns = first.map_or(sheet.columns().start, |own| own.0 - 1)
        ..last.map_or(sheet.columns().end, |own| own.0);
    let cells = |row: u32| {
        Vec::from_iter(columns.clone().map(|column| json_of(sheet.content(row, column))))
    };
    let filled = |row: &Vec<Json>| row.iter().filter(|own| **own != Json::Null).count();
    let is_filled = |&row: &u32| columns.clone().any(|at| sheet.content(row, at) != Content::Empty);
    let all = first.map_or(0, |own| own.1 - 1)
        ..last.map_or(sheet.height(), |own| own.1.min(sheet.height()));
    let all = Vec::from_iter(all.filter(is_filled));
    let mut rows = &all[..];
    let has_header = options
        .get("headerRows")
        .map_or_else(|| options.flag("header", true), |own| Ok(own != "0"))?;
    // A title is a few lone cells at the left, above a row of names and a row of several values.
    let start = Vec::from_iter(rows.iter().copied().take(MOST_TITLES + 2).map(cells));
    let titles = start.iter().take_while(|own| filled(own) == 1 && own[0] != Json::Null).count();
    let is_names = |row: &Vec<Json>| {
        filled(row) > 1 && row.iter().all(|own| matches!(own, Json::Text(_) | Json::Null))
    };
    if has_header
        && first.is_none()
        && start.get(titles).is_some_and(is_names)
        && start.get(titles + 1).is_some_and(|own| filled(own) > 1)
    {
        rows = &rows[titles..];
    }
    let header_row = has_header.then(|| rows.split_off_first().copied()).flatten();
    let header = header_row.map(cells).unwrap_or_default();
    let title = |at: usize| {
        header
            .get(at)
            .filter(|own| **own != Json::Null)
            .map_or(format!("_c{at}"), |own| own.plain(Style::Compact).trim().to_owned())
    };
    let mut titles = Vec::from_iter((0..columns.len()).map(title));
    for at in 1..titles.len() {
        if titles[..at].iter().any(|own| own.eq_ignore_ascii_case(&titles[at])) {
            titles[at] += &at.to_string();
        }
    }
    if !has_header && titles.iter().all(|title| schema::find(expected, title).is_none()) {
        titles.iter_mut().zip(expected).for_each(|(title, field)| title.clone_from(&field.name));
    }
    let region = Region { sheet: &sheet, columns: columns.clone(), header: header_row, rows };
    let is_list = all.iter().all(|&row| filled(&cells(row)) < 2);
    let cover = (address.is_empty() && is_list).then(|| doubt_cover(&mut book, found)).flatten();
    let at = |row| Some(position(path, found, row));
    let names = Vec::from_iter(titles.iter().map(String::as_str));
    let start = cover.map(|own| own.in_data(Some(Position::file(path)))).or_else(|| {
        let doubt = region.doubt_header().or_else(|| names::doubt(&names, expected, true))?;
        Some(doubt.in_data(at(*header_row.as_ref().or(rows.first())?)))
    });
    let rest = [region.doubt_errors(), region.doubt_total()].into_iter().flatten();
    doubts.extend(start.into_iter().chain(rest.map(|(row, doubt)| doubt.in_data(at(row)))));
    let record = |row| Json::Object(titles.iter().map(Into::into).zip(cells(row)).collect());
    let mut next = 0;
    rows.iter().try_for_each(|&row| {
        (std::mem::replace(&mut next, row + 1)..row).try_for_each(|_| visit(Json::Null))?;
        visit(record(row))
    })
}

/// The `first` sheet has no table, so another may.
fn doubt_cover(book: &mut Workbook, first: &str) -> Option<Error> {
    let mut others = book.sheet_names().into_iter().skip(1);
    let other = others.find(|name| book.sheet(name).is_ok_and(|own| own.columns().len() > 1))?;
    let message =
        format!("only the first sheet, {}, is read, and it holds no table", quoted(first));
    Some(Error::warning(message).hint(format!("set dataAddress to a sheet, such as '{other}'")))
}

/// The cells that are read.
struct Region<'a> {
    sheet: &'a Sheet,
    columns: Range<u32>,
    header: Option<u32>,
    rows: &'a [u32],
}

impl Region<'_> {
    fn texts(&self, row: u32) -> Vec<String> {
        self.sheet.texts(row, self.columns.clone())
    }

    fn doubt_header(&self) -> Option<Error> {
        let line = |&row: &u32| Line { number: u64::from(row) + 1, cells: self.texts(row) };
        let below = Vec::from_iter(self.rows.iter().take(LINES_SEARCHED).map(line));
        let misfit = odd_header(&self.texts(self.header?), &below)?;
        Some(misfit.to_warning().hint(match misfit {
            Misfit::NoHeader => "if the sheet has no header, set header to false",
            _ => "set dataAddress to the cell where the table starts, such as 'A2'",
        }))
    }

    fn doubt_errors(&self) -> Option<(u32, Error)> {
        let doubt = |row| self.columns.clone().find_map(|column| self.sheet.doubt(row, column));
        let top = self.header.or(self.rows.first().copied())?;
        (top..=*self.rows.last()?).find_map(|row| Some((row, doubt(row)?)))
    }

    fn doubt_total(&self) -> Option<(u32, Error)> {
        let (&last, above) = self.rows.split_last()?;
        is_total(&self.texts(last), above.iter().map(|&row| self.texts(row)))
            .then(|| (last, Misfit::Total.to_warning()))
    }
}

fn json_of(content: Content) -> Json {
    match content {
        Content::Empty => Json::Null,
        Content::Text(text) => Json::Text(text.into()),
        Content::Number(number) => Json::number(number),
        Content::Boolean(own) => Json::Boolean(own),
        Content::Time(millis) => Json::Time(millis),
        Content::Clock { days, .. } => {
            let seconds = (days * 86_400.0).round() as i64;
            Json::Text(
                format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
                    .into(),
            )
        }
    }
}
