#![cfg(test)]

use penstock_hop_model::{Element, Located};
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default)]
struct Settings {
    #[serde(rename = "file/extension", alias = "file/extention", alias = "a_suffix")]
    extension: String,
    enclosure: Option<String>,
    header: bool,
    limit: u32,
    trim: Trim,
    #[serde(rename = "data/line")]
    lines: Vec<Line>,
    script: Located<String>,
    #[serde(rename = ".")]
    condition: Condition,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            extension: "txt".into(),
            enclosure: Some("\"".into()),
            header: true,
            limit: 7,
            trim: Trim::Both,
            lines: Vec::new(),
            script: Located::default(),
            condition: Condition::default(),
        }
    }
}

#[derive(Debug, PartialEq, Deserialize)]
enum Trim {
    #[serde(alias = "1")]
    Left,
    Both,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Line {
    item: Vec<Option<String>>,
    #[serde(rename = "text")]
    texts: Vec<String>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Condition {
    field: String,
    #[serde(rename = "conditions/condition")]
    parts: Vec<Condition>,
}

fn element(inner: &str) -> Element {
    Element::parse(&format!("<transform>{inner}</transform>"), "a.hpl").unwrap()
}

fn read(inner: &str) -> Settings {
    element(inner).settings().unwrap()
}

#[test]
fn absent_and_unknown_tags_leave_the_defaults() {
    assert_eq!(read("<other>1</other>"), Settings::default());
}

#[test]
fn an_empty_tag_clears_only_options_and_booleans() {
    let empty = read("<file><extension/></file><enclosure/><header/><limit/><trim/><script/>");
    assert_eq!(empty, Settings { enclosure: None, header: false, ..Settings::default() });
}

#[test]
fn letter_case_is_ignored_and_text_is_kept() {
    let settings =
        read("<ENCLOSURE>\t</ENCLOSURE><Header>t</Header><limit> 3 </limit><trim>LEFT</trim>");
    let enclosure = Some("\t".into());
    assert_eq!(settings, Settings { enclosure, limit: 3, trim: Trim::Left, ..Settings::default() });
    assert_eq!(read("<trim>1</trim>").trim, Trim::Left);
}

#[test]
fn a_name_wins_over_its_aliases() {
    let all = "<a_suffix>a</a_suffix><file><extention>b</extention><extension>c</extension></file>";
    assert_eq!(read(all).extension, "c");
    assert_eq!(read("<file><extention>b</extention></file>").extension, "b");
    assert_eq!(read("<file><extension/><extention>b</extention></file>").extension, "b");
}

#[test]
fn empty_items_keep_their_place() {
    let lines = read("<data><line><item/><item>x</item><text/></line><line/></data>").lines;
    let first = Line { item: vec![None, Some("x".into())], texts: vec![String::new()] };
    assert_eq!(lines, [first, Line::default()]);
}

#[test]
fn a_struct_may_be_inline_and_contain_itself() {
    let settings =
        read("<field>a</field><conditions><condition><field>b</field></condition></conditions>");
    let inner = Condition { field: "b".into(), parts: Vec::new() };
    assert_eq!(settings.condition, Condition { field: "a".into(), parts: vec![inner] });
}

#[test]
fn a_located_setting_has_its_line() {
    let script = read("\r\n\r\n<script>a &lt; <![CDATA[<b>]]>\r\nc</script>").script;
    assert_eq!(script, Located { value: "a < <b>\nc".into(), line: 3 });
}

#[test]
fn a_bad_value_is_named_with_its_line() {
    let error = |inner| element(inner).settings::<Settings>().unwrap_err().to_string();
    assert_eq!(
        error("\n<limit>many</limit>"),
        "error: <limit>: \"many\" is not a whole number\n  at a.hpl:2"
    );
    assert_eq!(
        error("\n\n<trim>up</trim>"),
        "error: <trim>: \"up\" is not a known value\n  at a.hpl:3\n  hint: use one of: 1, Left, Both"
    );
}

#[test]
fn a_catch_all_variant_takes_unknown_text() {
    #[derive(Debug, PartialEq, Deserialize)]
    enum Kind {
        Known,
        #[serde(other)]
        Other,
    }
    assert_eq!(element("known").settings::<Kind>().unwrap(), Kind::Known);
    assert_eq!(element("new").settings::<Kind>().unwrap(), Kind::Other);
}
