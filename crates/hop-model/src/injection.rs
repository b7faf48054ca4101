//! Metadata injection: writes values into a transform's tags, guided by the JSON Schema of its
//! settings struct.
//!
//! A field names Hop's key for it with `#[schemars(extend("inject" = "FIELD_NAME"))]`, or several
//! with `"inject" = ["A", "B"]`. Without that, its key is its tag's name, in any letter case. A key
//! on a nested struct takes that struct's XML, as a filter's condition does.

use penstock_core::{Error, Result, closest, quoted};
use schemars::Schema;
use serde_json::Value;

use crate::Element;
use crate::xml::{is_true, segments, split_last};

/// What is injected under one key. As in Hop, a null or empty value leaves its setting as it is.
#[derive(Clone, Copy)]
pub enum Injected<'a> {
    /// A single setting takes the first. A list takes one for each entry, and grows to fit.
    Rows(&'a [Option<String>]),
    /// A list takes it in every entry that it has, or in a first one.
    Constant(&'a str),
}

/// Sets the setting that `key` names in a transform's `element`.
pub fn inject(element: &mut Element, schema: &Schema, key: &str, values: Injected) -> Result<()> {
    let targets = targets(schema);
    let target = find(&targets, key)?;
    let count = match (values, &target.list) {
        (Injected::Rows(rows), _) => rows.len(),
        (Injected::Constant(_), Some(list)) => element.children(list).count().max(1),
        (Injected::Constant(_), None) => 1,
    };
    let value = |index: usize| match values {
        Injected::Rows(rows) => rows.get(index).and_then(Option::as_deref).unwrap_or_default(),
        Injected::Constant(text) => text,
    };
    let Some(list) = &target.list else { return target.write(element, value(0)) };
    let (parent, tag) = split_last(list);
    for _ in element.children(list).count()..count {
        element.ensure(parent).push(Element::new(tag));
    }
    let mut entries = element.children_mut(list).take(count).enumerate();
    entries.try_for_each(|(index, entry)| target.write(entry, value(index)))
}

/// The keys that [`inject`] takes, in the order of the fields.
pub fn injection_keys(schema: &Schema) -> Vec<String> {
    targets(schema).into_iter().flat_map(|target| target.keys).collect()
}

/// A setting that can be injected.
struct Target {
    keys: Vec<String>,
    /// Whether the keys were given, rather than taken from the tag's name.
    declared: bool,
    /// The repeated tag of the list that holds the setting.
    list: Option<String>,
    /// From the list's entry, or else from the transform.
    path: String,
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Shape {
    Text,
    Boolean,
    Xml,
}

impl Target {
    fn full_path(&self) -> String {
        join(self.list.as_deref().unwrap_or_default(), &self.path)
    }

    fn write(&self, element: &mut Element, value: &str) -> Result<()> {
        match self.shape {
            _ if value.is_empty() => {}
            Shape::Text => element.set(&self.path, value),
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

fn find<'a>(targets: &'a [Target], key: &str) -> Result<&'a Target> {
    let has_key = |target: &&Target| target.keys.iter().any(|own| own.eq_ignore_ascii_case(key));
    let (declared, by_tag): (Vec<_>, Vec<_>) =
        targets.iter().filter(has_key).partition(|target| target.declared);
    let exact = declared.iter().find(|target| target.keys.iter().any(|own| own == key));
    if let Some(target) = exact.or(declared.first()) {
        return Ok(target);
    }
    let by_path = targets.iter().find(|target| target.full_path().eq_ignore_ascii_case(key));
    match (by_path, by_tag.as_slice()) {
        (Some(target), _) | (None, &[target]) => Ok(target),
        (None, []) => Err(unknown_key(targets, key)),
        (None, several) => {
            let paths: Vec<_> = several.iter().map(|target| target.full_path()).collect();
            Err(Error::invalid(format!("the injection key {} fits several settings", quoted(key)))
                .hint(format!("use one of: {}", paths.join(", "))))
        }
    }
}

fn unknown_key(targets: &[Target], key: &str) -> Error {
    let keys: Vec<_> = targets.iter().flat_map(|target| &target.keys).map(String::as_str).collect();
    let error = Error::invalid(format!("there is no injection key {}", quoted(key)));
    match closest(key, keys.iter().copied()) {
        Some(similar) => error.hint(format!("did you mean {}?", quoted(similar))),
        None if keys.is_empty() => error.hint("this transform has no settings"),
        None => error.hint(format!("the keys are: {}", keys.join(", "))),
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
        self.open.pop();
    }

    fn setting(&mut self, field: &Value, schema: &'a Value, list: Option<&str>, path: &str) {
        let mut keys: Vec<_> = strings(&field["inject"]).map(str::to_owned).collect();
        let declared = !keys.is_empty();
        let shape = if schema.get("properties").is_some() {
            self.fields(schema, list, path);
            if !declared {
                return;
            }
            Shape::Xml
        } else if strings(&schema["type"]).any(|name| name == "boolean") {
            Shape::Boolean
        } else {
            Shape::Text
        };
        if !declared {
            keys.push(split_last(&join(list.unwrap_or_default(), path)).1.to_uppercase());
        }
        let (list, path) = (list.map(str::to_owned), path.to_owned());
        self.targets.push(Target { keys, declared, list, path, shape });
    }

    /// Looks through a reference, and through the choice that an `Option` makes.
    fn definition(&self, schema: &'a Value) -> &'a Value {
        let schema = schema["anyOf"].get(0).unwrap_or(schema);
        let pointer = schema["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
        pointer.and_then(|pointer| self.root.pointer(pointer)).unwrap_or(schema)
    }
}

/// A string, or those of a list.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str)
}
