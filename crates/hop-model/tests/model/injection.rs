#![cfg(test)]

use penstock_hop_model::{Element, Injected, Located, inject, injection_keys};
use schemars::{JsonSchema, schema_for};
use serde::Deserialize;

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {"BUFFER": "file/buffer"}))]
struct Settings {
    #[serde(rename = "file/name")]
    #[schemars(extend("inject" = ["FILENAME", "FILE"]))]
    file: Located<String>,
    header: bool,
    #[serde(rename = "fields/field")]
    fields: Vec<Field>,
    #[serde(rename = "keys/name")]
    keys: Vec<String>,
    #[schemars(extend("inject" = "CONDITION"))]
    condition: Option<Condition>,
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
struct Field {
    #[schemars(extend("inject" = "FIELD_NAME"))]
    name: String,
    length: i32,
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
struct Condition {
    name: String,
    inner: Option<Box<Condition>>,
}

const TEMPLATE: &str = "<t><file><name>old</name></file>
    <fields><field><name>a</name><length>5</length></field></fields></t>";

fn injected(steps: &[(&str, Injected)]) -> penstock_core::Result<Settings> {
    let mut element = Element::parse(TEMPLATE, "a.hpl")?;
    inject(&mut element, &schema_for!(Settings), steps)?;
    element.settings()
}

fn fields(settings: &Settings) -> Vec<(&str, i32)> {
    settings.fields.iter().map(|field| (field.name.as_str(), field.length)).collect()
}

#[test]
fn a_single_setting_takes_the_first_row_unless_it_is_null() {
    let rows = [Some("1".into()), Some("2".into())];
    let settings = injected(&[("FILE", Injected::Rows(&rows)), ("header", Injected::Rows(&rows))]);
    assert_eq!(settings.map(|s| (s.file.value, s.header)), Ok(("1".into(), true)));
    assert_eq!(*injected(&[("FILENAME", Injected::Rows(&[None]))]).unwrap().file, "old");
}

#[test]
fn rows_overwrite_and_extend_a_list_and_a_constant_fills_it() {
    let rows = Injected::Rows(&[Some("x".into()), None, Some("z".into())]);
    let settings = injected(&[("FIELD_NAME", rows), ("keys/name", rows)]).unwrap();
    assert_eq!(fields(&settings), [("x", 5), ("", 0), ("z", 0)]);
    assert_eq!(settings.keys, ["x", "", "z"]);
    let settings = injected(&[("FIELD_NAME", rows), ("LENGTH", Injected::Constant("9"))]).unwrap();
    assert_eq!(fields(&settings), [("x", 9), ("", 9), ("z", 9)]);
}

#[test]
fn a_key_may_differ_in_letter_case_and_underscores() {
    let settings = injected(&[("fieldName", Injected::Constant("b"))]).unwrap();
    assert_eq!(fields(&settings), [("b", 5)]);
}

#[test]
fn a_setting_without_a_field_is_written() {
    let mut element = Element::new("transform");
    inject(&mut element, &schema_for!(Settings), &[("BUFFER", Injected::Constant("9"))]).unwrap();
    assert_eq!(element.text("file/buffer"), Some("9"));
}

#[test]
fn a_tag_that_the_transform_holds_is_a_key_unless_all_transforms_have_it() {
    let mut element = Element::parse("<t><copies>1</copies><temp_dir/></t>", "a.hpl").unwrap();
    let mut set =
        |key| inject(&mut element, &schema_for!(Settings), &[(key, Injected::Constant("9"))]);
    assert!(set("TEMP_DIR").is_ok() && set("copies").is_err());
    assert_eq!(element.text("temp_dir"), Some("9"));
}

#[test]
fn a_struct_takes_xml() {
    let xml = Injected::Constant("<condition><name>id</name></condition>");
    assert_eq!(injected(&[("CONDITION", xml)]).unwrap().condition.unwrap().name, "id");
}

#[test]
fn unknown_and_ambiguous_keys_get_a_hint() {
    let hint = |key| injected(&[(key, Injected::Constant("x"))]).unwrap_err().hint.clone().unwrap();
    assert_eq!(hint("FIELD_NAMES"), "did you mean \"FIELD_NAME\"?");
    assert_eq!(hint("NAME"), "use one of: file/name, fields/field/name, keys/name, condition/name");
    let keys = injection_keys(&schema_for!(Settings));
    assert!(["FILE", "header", "length"].iter().all(|key| keys.contains(&key.to_string())));
}
