//! Metadata injection: writes values into a transform's tags, guided by the JSON Schema of its
//! settings struct.
//!
//! A field names Hop's key for it with `#[schemars(extend("inject" = "FIELD_NAME"))]`, or several
//! with `"inject" = ["A", "B"]`. Its tag's name and its path serve as keys too. A key on a nested
//! struct takes that struct's XML, as a filter's condition does.
//!
//! Hop also injects settings that change no result, for which a struct has no field. Unless the
//! key is the name of a tag that the transform holds, the struct lists it with its path:
//! `#[schemars(extend("inject_unused" = {"KEY": "path"}))]`.
//!
//! Where a new entry of a list differs from one whose tag is absent, the field gives the tag's text
//! with `"inject_default" = "Y"`.

use std::collections::BTreeMap;

use penstock_core::{Code, Error, Result, quoted};
use schemars::Schema;
use serde_json::Value;

use crate::Element;
use crate::xml::{is_true, segments, split_last};

/// Every transform has these, and they are not its settings.
const COMMON_TAGS: [&str; 6] =
    ["name", "type", "description", "distribute", "copies", "attributes"];

/// What is injected under one key. As in Hop, a null or empty value leaves its setting as it is.
#[derive(Clone, Copy)]
pub enum Injected<'a> {
    /// A single setting takes the first. A list takes one for each entry.
    Rows(&'a [Option<String>]),
    /// A list takes it in every entry.
    Constant(&'a str),
}

impl Injected<'_> {
    fn at(&self, index: usize) -> &str {
        match self {
            Self::Rows(rows) => rows.get(index).and_then(Option::as_deref).unwrap_or_default(),
            Self::Constant(text) => text,
        }
    }
}

/// Sets the settings that the keys name in a transform's `element`.
///
/// A list gets as many entries as its longest key has rows, and those that were there keep what is
/// not injected. One that gets only constants keeps its length, or gets a first entry.
pub fn inject(element: &mut Element, schema: &Schema, values: &[(&str, Injected)]) -> Result<()> {
    let mut targets = targets(schema);
    for (key, _) in values {
        if find(&targets, key).is_err_and(|error| error.code == Code::Unsupported) {
            targets.extend(unused_tag(element, key));
        }
    }
    let found = values.iter().map(|(key, values)| Ok((find(&targets, key)?, values)));
    let found = found.collect::<Result<Vec<_>>>()?;
    let mut lengths = BTreeMap::new();
    for (target, values) in &found {
        let Some(list) = &target.list else { continue };
        let wanted = match values {
            Injected::Rows([]) => continue,
            Injected::Rows(rows) => Some(rows.len()),
            Injected::Constant(_) => None,
        };
        let length = lengths.entry(list).or_default();
        *length = wanted.max(*length);
    }
    for (list, length) in lengths {
        let length = length.unwrap_or_else(|| element.children(list).count().max(1));
        resize(element, list, length, &new_entry(&targets, list));
    }
    found.iter().try_for_each(|(target, values)| match &target.list {
        None => target.write(element, values.at(0)),
        Some(list) => {
            let mut entries = element.children_mut(list).enumerate();
            entries.try_for_each(|(index, entry)| target.write(entry, values.at(index)))
        }
    })
}

/// A setting that the struct has no field for, but that the element holds under the key's name.
fn unused_tag(element: &Element, key: &str) -> Option<Target> {
    let is_setting = |tag: &&Element| {
        tag.elements().is_empty() && !COMMON_TAGS.iter().any(|common| tag.is(common))
    };
    let tag = element.elements().iter().filter(is_setting).find(|tag| is_alike(tag.name(), key))?;
    let (keys, path) = (vec![key.to_owned()], tag.name().to_owned());
    Some(Target { keys, list: None, path, shape: Shape::Text(Vec::new()), default: None })
}

fn new_entry(targets: &[Target], list: &str) -> Element {
    let mut entry = Element::new(split_last(list).1);
    for target in targets.iter().filter(|target| target.list.as_deref() == Some(list)) {
        target.default.iter().for_each(|text| entry.set(&target.path, text));
    }
    entry
}

fn resize(element: &mut Element, list: &str, length: usize, new_entry: &Element) {
    let (parent, tag) = split_last(list);
    let parent = element.ensure(parent);
    let mut count = 0;
    parent.elements_mut().retain(|child| {
        count += usize::from(child.is(tag));
        !child.is(tag) || count <= length
    });
    (count..length).for_each(|_| parent.push(new_entry.clone()));
}

/// The keys that [`inject`] takes, in the order of the fields.
pub fn injection_keys(schema: &Schema) -> Vec<String> {
    targets(schema).iter().flat_map(Target::shown_keys).map(str::to_owned).collect()
}

/// A setting that can be injected.
struct Target {
    /// Those that the struct declares.
    keys: Vec<String>,
    /// The repeated tag of the list that holds the setting.
    list: Option<String>,
    /// From the list's entry, or else from the transform.
    path: String,
    shape: Shape,
    /// What a new entry of the list starts with.
    default: Option<String>,
}

enum Shape {
    /// With the spellings that Hop saves, if it is a choice.
    Text(Vec<String>),
    Boolean,
    Xml,
}

impl Target {
    fn full_path(&self) -> String {
        join(self.list.as_deref().unwrap_or_default(), &self.path)
    }

    fn tag(&self) -> &str {
        let list = self.list.as_deref().filter(|_| self.path.is_empty());
        split_last(list.unwrap_or(&self.path)).1
    }

    fn shown_keys(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().map(String::as_str).chain(self.keys.is_empty().then(|| self.tag()))
    }

    fn write(&self, element: &mut Element, value: &str) -> Result<()> {
        match &self.shape {
            _ if value.is_empty() => {}
            Shape::Text(choices) => {
                let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(value));
                element.set(&self.path, choice.map_or(value, String::as_str));
            }
            // Some transforms save these two as the codes of a choice, and read no other spelling.
            Shape::Boolean if matches!(value, "yes" | "no") => element.set(&self.path, value),
            Shape::Boolean if is_true(value) || value == "1" => element.set(&self.path, "Y"),
            Shape::Boolean => element.set(&self.path, "N"),
            Shape::Xml => {
                let parsed = Element::parse(value, "injected XML")?;
                *element.ensure(&self.path).elements_mut() = parsed.elements().to_vec();
            }
        }
        Ok(())
    }
}

/// Hop tells keys apart by their letter case, so the closest spelling wins.
fn find<'a>(targets: &'a [Target], key: &str) -> Result<&'a Target> {
    let declared = |target: &&Target| target.keys.iter().any(|own| own == key);
    if let Some(target) = targets.iter().find(declared) {
        return Ok(target);
    }
    let likenesses: [&dyn Fn(&Target) -> bool; 4] = [
        &|target| target.full_path() == key,
        &|target| target.keys.is_empty() && target.tag() == key,
        &|target| target.keys.iter().any(|own| is_alike(own, key)),
        &|target| is_alike(target.tag(), key) || is_alike(&target.full_path(), key),
    ];
    for fits in likenesses {
        match Vec::from_iter(targets.iter().filter(|target| fits(target))).as_slice() {
            [] => {}
            [only] => return Ok(only),
            several => {
                let paths = Vec::from_iter(several.iter().map(|target| target.full_path()));
                let message = format!("the injection key {} fits several settings", quoted(key));
                return Err(
                    Error::invalid(message).hint(format!("use one of: {}", paths.join(", ")))
                );
            }
        }
    }
    Err(unknown_key(targets, key))
}

/// Whether two names differ only in letter case and underscores, as keys do between Hop's versions.
fn is_alike(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|name| name.replace('_', ""));
    left.eq_ignore_ascii_case(&right)
}

fn unknown_key(targets: &[Target], key: &str) -> Error {
    let keys: Vec<_> = targets.iter().flat_map(Target::shown_keys).collect();
    let error = Error::unsupported(format!("there is no injection key {}", quoted(key)));
    match keys.is_empty() {
        true => error.hint("this transform has no settings"),
        false => error.hint(format!("the keys are: {}", keys.join(", "))).suggest(key, keys),
    }
}

fn join(parent: &str, path: &str) -> String {
    let segments = segments(parent).chain(segments(path));
    segments.collect::<Vec<_>>().join("/")
}

fn targets(schema: &Schema) -> Vec<Target> {
    let root = schema.as_value();
    let mut walk = Walk { root, open: Vec::new(), targets: Vec::new() };
    walk.fields(root, None, "");
    walk.targets
}

struct Walk<'a> {
    root: &'a Value,
    /// The structs being walked, so that one which contains itself is entered once.
    open: Vec<&'a Value>,
    targets: Vec<Target>,
}

impl<'a> Walk<'a> {
    fn fields(&mut self, object: &'a Value, list: Option<&str>, parent: &str) {
        if self.open.iter().any(|open| std::ptr::eq(*open, object)) {
            return;
        }
        self.open.push(object);
        for (name, field) in object["properties"].as_object().into_iter().flatten() {
            let (path, schema) = (join(parent, name), self.definition(field));
            match (schema.get("items"), list) {
                (None, _) => self.setting(field, schema, list, &path),
                (Some(item), None) => self.setting(field, self.definition(item), Some(&path), ""),
                // Hop cannot inject into a list within a list either.
                (Some(_), Some(_)) => {}
            }
        }
        for (key, path) in object["inject_unused"].as_object().into_iter().flatten() {
            self.targets.push(Target {
                keys: vec![key.clone()],
                list: list.map(str::to_owned),
                path: join(parent, path.as_str().unwrap_or_default()),
                shape: Shape::Text(Vec::new()),
                default: None,
            });
        }
        self.open.pop();
    }

    fn setting(&mut self, field: &Value, schema: &'a Value, list: Option<&str>, path: &str) {
        let keys: Vec<_> = strings(&field["inject"]).map(str::to_owned).collect();
        let shape = if schema.get("properties").is_some() {
            self.fields(schema, list, path);
            if keys.is_empty() {
                return;
            }
            Shape::Xml
        } else if strings(&schema["type"]).any(|name| name == "boolean") {
            Shape::Boolean
        } else {
            Shape::Text(choices(schema))
        };
        let (list, path) = (list.map(str::to_owned), path.to_owned());
        let default = field["inject_default"].as_str().map(str::to_owned);
        self.targets.push(Target { keys, list, path, shape, default });
    }

    /// Looks through a reference, and through the choice that an `Option` makes.
    fn definition(&self, schema: &'a Value) -> &'a Value {
        let schema = schema["anyOf"].get(0).unwrap_or(schema);
        let pointer = schema["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
        pointer.and_then(|pointer| self.root.pointer(pointer)).unwrap_or(schema)
    }
}

/// The variants of an enum. Those with a doc comment are listed one by one.
fn choices(schema: &Value) -> Vec<String> {
    let parts = schema["oneOf"].as_array().into_iter().flatten().chain([schema]);
    let names = parts.flat_map(|part| strings(&part["enum"]).chain(strings(&part["const"])));
    names.map(str::to_owned).collect()
}

/// A string, or those of a list.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str)
}
