//! Shows the server's answers as tables or as JSON.

use clap::ValueEnum;
use penstock_core::Result;
use reqwest::Method;
use serde_json::Value;

use super::Client;
use crate::exit::Exit;
use crate::terminal;

const WIDEST_CELL: usize = 90;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
}

/// Each heading, with a JSON pointer to its value.
pub type Columns = [(&'static str, &'static str)];

/// Text from the server cannot steer the terminal.
pub fn plain(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\t', " ")
}

pub fn cell(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => match text.parse::<penstock_control::Time>() {
            Ok(time) => time.format("%F %TZ").to_string(),
            Err(_) => plain(text),
        },
        Value::Number(number) if number.is_f64() => {
            format!("{:.2}", number.as_f64().unwrap_or_default())
        }
        Value::Array(items) => join(items.iter().map(cell).collect()),
        Value::Object(parts) if parts.contains_key("direct") => {
            format!("{} {}", cell(&parts["catalog"]), parts["version"])
        }
        Value::Object(parts) => {
            join(parts.iter().map(|(key, own)| format!("{} {}", plain(key), cell(own))).collect())
        }
        other => other.to_string(),
    }
}

fn flatten(path: &str, value: &Value, rows: &mut Vec<Vec<String>>) {
    match value {
        Value::Object(parts) if !parts.contains_key("direct") => {
            let under = |key: &str| {
                if path.is_empty() { plain(key) } else { format!("{path}.{}", plain(key)) }
            };
            parts.iter().for_each(|(key, own)| flatten(&under(key), own, rows));
        }
        Value::Null => {}
        _ if path == "recentJobs" || cell(value).is_empty() => {}
        _ => rows.push(vec![path.to_owned(), cell(value)]),
    }
}

impl Client {
    pub fn print(&self, item: &Value) -> Result<Exit> {
        let mut rows = Vec::new();
        flatten("", item, &mut rows);
        self.print_either(item, rows)
    }

    pub fn print_all(&self, items: Vec<Value>, columns: &Columns) -> Result<Exit> {
        let shortened = |text: String| match text.char_indices().nth(WIDEST_CELL) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        };
        let row = |item: &Value| {
            Vec::from_iter(
                columns
                    .iter()
                    .map(|(_, at)| shortened(cell(item.pointer(at).unwrap_or(&Value::Null)))),
            )
        };
        let headings = columns.iter().map(|(heading, _)| (*heading).to_owned()).collect();
        let rows = std::iter::once(headings).chain(items.iter().map(row)).collect();
        self.print_either(&items.into(), rows)
    }

    fn print_either(&self, json: &Value, rows: Vec<Vec<String>>) -> Result<Exit> {
        let text = match self.format {
            Format::Json => format!("{json:#}\n"),
            Format::Table => terminal::table(rows, |_| false) + "\n",
        };
        terminal::print(&text).map(|()| Exit::Success)
    }

    pub fn show(&self, path: &[&str]) -> Result<Exit> {
        self.print(&self.get(path)?)
    }

    pub fn show_all(&self, path: &[&str], columns: &Columns) -> Result<Exit> {
        self.print_all(self.all(path)?, columns)
    }

    pub fn create(&self, path: &[&str], body: &impl serde::Serialize) -> Result<Exit> {
        self.print(&self.post(path, body)?)
    }

    pub fn delete(&self, path: &[&str]) -> Result<Exit> {
        self.send(self.request(Method::DELETE, path)).map(|_| Exit::Success)
    }
}
