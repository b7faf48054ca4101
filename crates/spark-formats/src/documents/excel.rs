//! The rows of a sheet.

use penstock_core::{Error, Result, quoted};
use penstock_documents::json::{Json, Style};
use penstock_documents::workbook::{Content, Workbook, place};

use super::Visit;
use crate::Options;

const MOST_TITLES: usize = 5;

pub fn read(bytes: Vec<u8>, options: &Options, visit: Visit) -> Result<()> {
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
    let sheet = book.sheet(found.ok_or_else(|| {
        Error::invalid(format!("there is no sheet {}", quoted(name)))
            .hint(format!("there are {}", names.join(", ")))
    })?)?;
    let mut corners = range.split(':').filter(|own| !own.is_empty()).map(place);
    let (first, last) = (corners.next().transpose()?, corners.next().transpose()?);
    let columns = first.map_or(sheet.columns().start, |own| own.0 - 1)
        ..last.map_or(sheet.columns().end, |own| own.0);
    let cells = |row: u32| {
        Vec::from_iter(columns.clone().map(|column| json_of(sheet.content(row, column))))
    };
    let filled = |row: &Vec<Json>| row.iter().filter(|own| **own != Json::Null).count();
    let mut rows = (first.map_or(0, |own| own.1 - 1)
        ..last.map_or(sheet.height(), |own| own.1.min(sheet.height())))
        .map(cells)
        .filter(|own| filled(own) > 0)
        .peekable();
    let has_header = options
        .get("headerRows")
        .map_or_else(|| options.flag("header", true), |own| Ok(own != "0"))?;
    // A title is a few lone cells at the left, above a row of names and a row of several values.
    let start = Vec::from_iter(rows.clone().take(MOST_TITLES + 2));
    let titles = start.iter().take_while(|own| filled(own) == 1 && own[0] != Json::Null).count();
    let is_names = |row: &Vec<Json>| {
        filled(row) > 1 && row.iter().all(|own| matches!(own, Json::Text(_) | Json::Null))
    };
    if has_header
        && first.is_none()
        && start.get(titles).is_some_and(is_names)
        && start.get(titles + 1).is_some_and(|own| filled(own) > 1)
    {
        rows.by_ref().take(titles).for_each(drop);
    }
    let header = rows.next_if(|_| has_header).unwrap_or_default();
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
    rows.try_for_each(|row| visit(Json::Object(titles.iter().map(Into::into).zip(row).collect())))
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
