//! The reference manual in Markdown, made from the JSON Schemas of the settings.

use std::collections::{BTreeMap, BTreeSet};

use penstock_spark_values::{Binder, Registry};
use schemars::Schema;
use serde_json::Value;

pub struct Entry {
    pub ids: &'static [&'static str],
    pub schema: fn() -> Schema,
}

pub fn page(title: &str, mut entries: Vec<Entry>) -> String {
    entries.sort_by_key(|entry| entry.id().to_lowercase());
    let link = |entry: &Entry| format!("[{}](#{})", entry.id(), entry.id().to_lowercase());
    let links: Vec<_> = entries.iter().map(link).collect();
    let sections: Vec<_> = entries.iter().map(Entry::section).collect();
    format!(
        "# {title}\n\nWritten by `penstock describe {}`. A setting is named by its tag in Hop's \
         file, and `[]` marks a tag that repeats.\n\n{}\n\n{}",
        title.to_lowercase(),
        links.join(", "),
        sections.join("\n"),
    )
}

pub fn function_page(functions: &Registry) -> String {
    let mut kinds: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for name in functions.names() {
        let kind = match functions.get(name) {
            Some(Binder::Aggregate(_)) => "Aggregate",
            Some(Binder::Window(_)) => "Window",
            Some(Binder::Generator(..)) => "Generator",
            _ => "Scalar",
        };
        kinds.entry(kind).or_default().insert(name);
    }
    let section = |(kind, names): (_, BTreeSet<_>)| {
        format!("\n## {kind} functions\n\n{}\n", code_list(names.into_iter()))
    };
    let sections = String::from_iter(kinds.into_iter().map(section));
    format!("# Functions\n\nWritten by `penstock describe functions`.\n{sections}")
}

impl Entry {
    fn id(&self) -> &'static str {
        self.ids.first().copied().unwrap_or_default()
    }

    pub fn section(&self) -> String {
        let schema = (self.schema)().to_value();
        let about = description(&schema).replace("\n# ", "\n### ");
        let (summary, notes) = about.split_at(about.find("\n### ").unwrap_or(about.len()));
        let mut parts = vec![format!("## {}", self.id()), summary.trim().to_owned()];
        if let Some(older) = self.ids.get(1..).filter(|older| !older.is_empty()) {
            parts.push(format!("Also known as {}.", code_list(older.iter().copied())));
        }
        let mut table = Table { root: &schema, open: Vec::new(), rows: Vec::new() };
        table.add_settings("", &schema);
        if !table.rows.is_empty() {
            let head = "| Setting | Meaning | Injection key |\n|---|---|---|";
            parts.push(format!("{head}\n{}", table.rows.join("\n")));
        }
        parts.push(notes.trim().to_owned());
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n") + "\n"
    }
}

struct Table<'a> {
    root: &'a Value,
    /// The structs that are being listed, as a condition holds conditions.
    open: Vec<&'a Value>,
    rows: Vec<String>,
}

impl<'a> Table<'a> {
    fn add_settings(&mut self, prefix: &str, owner: &'a Value) {
        let Some(settings) = owner["properties"].as_object() else { return };
        if self.open.contains(&owner) {
            return;
        }
        self.open.push(owner);
        for (tag, setting) in settings {
            let (shape, repeats) = self.shape_of(setting);
            if tag == "." && shape.get("properties").is_some() {
                self.add_settings(prefix, shape);
                continue;
            }
            let path = format!("{prefix}{tag}{}", if repeats { "[]" } else { "" });
            self.add_row(&path, setting, shape);
            self.add_settings(&format!("{path}/"), shape);
        }
        self.open.pop();
    }

    fn add_row(&mut self, path: &str, setting: &Value, shape: &Value) {
        let mut meaning = description(setting).replace('\n', " ");
        let variants = shape["oneOf"].as_array().into_iter().flatten().chain([shape]);
        let choices: Vec<_> =
            variants.flat_map(|v| texts(&v["enum"]).chain(texts(&v["const"]))).collect();
        if !choices.is_empty() {
            meaning += &format!(" One of {}.", code_list(choices.into_iter()));
        }
        if !meaning.is_empty() {
            let (meaning, keys) = (meaning.trim().replace('|', "\\|"), texts(&setting["inject"]));
            self.rows.push(format!("| `{path}` | {meaning} | {} |", code_list(keys)));
        }
    }

    /// What a setting holds behind references, options and lists, and whether it is a list.
    fn shape_of(&self, setting: &'a Value) -> (&'a Value, bool) {
        let target =
            setting["$ref"].as_str().and_then(|to| self.root.pointer(to.strip_prefix('#')?));
        match (target.or_else(|| setting["anyOf"].get(0)), setting.get("items")) {
            (Some(inner), _) => self.shape_of(inner),
            (None, Some(item)) => (self.shape_of(item).0, true),
            (None, None) => (setting, false),
        }
    }
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

/// A text, or each text of a list.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    let list = value.as_array().into_iter().flatten().chain([value]);
    list.filter_map(Value::as_str).filter(|text| !text.is_empty())
}

fn code_list<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}
