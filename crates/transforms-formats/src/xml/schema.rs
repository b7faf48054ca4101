//! The XSD of the advanced output's documents.

use penstock_core::Result;
use penstock_documents::xml::Style;
use penstock_hop_values::{Schema, ValueType};

use super::shape::{Kind, Node};

pub fn of(root: &Node, fields: &Schema) -> Result<String> {
    let mut text = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema""#.to_owned();
    for (name, value) in [
        ("targetNamespace", &*root.namespace),
        ("elementFormDefault", "qualified"),
        ("xmlns", &root.namespace),
    ] {
        if !root.namespace.is_empty() {
            Style::Woodstox.attribute(name, value, &mut text)?;
        }
    }
    Ok(format!("{text}>{}</xs:schema>", element(root, true, fields)))
}

fn element(node: &Node, is_root: bool, fields: &Schema) -> String {
    let repeats = if !is_root && (node.is_loop || node.group_by) {
        r#" minOccurs="0" maxOccurs="unbounded""#
    } else {
        ""
    };
    let start = format!(r#"<xs:element name="{}"{repeats}"#, node.name);
    if node.children.is_empty() {
        return format!(r#"{start} type="xs:{}"/>"#, type_of(node, fields));
    }
    let of_kind = |kind| node.children.iter().filter(move |own| own.kind == kind);
    let mut sequence =
        String::from_iter(of_kind(Kind::Element).map(|own| element(own, false, fields)));
    sequence.extend(
        of_kind(Kind::DocumentFragment)
            .map(|_| r#"<xs:any processContents="skip" minOccurs="0"/>"#),
    );
    let mut content = if sequence.is_empty() {
        sequence
    } else {
        format!("<xs:sequence>{sequence}</xs:sequence>")
    };
    for own in of_kind(Kind::Attribute) {
        content += &format!(
            r#"<xs:attribute name="{}" type="xs:{}" use="{}"/>"#,
            own.name,
            type_of(own, fields),
            if own.force_create { "required" } else { "optional" }
        );
    }
    let has_text = !node.group_by && (node.column.is_some() || !node.default_value.is_empty());
    format!(
        "{start}><xs:complexType{}>{content}</xs:complexType></xs:element>",
        if has_text { r#" mixed="true""# } else { "" }
    )
}

fn type_of(node: &Node, fields: &Schema) -> &'static str {
    match fields.field(&node.mapped_field).map(|own| own.kind) {
        Some(ValueType::Integer) => "long",
        Some(ValueType::Number | ValueType::BigNumber) => "decimal",
        Some(ValueType::Date | ValueType::Timestamp) => "dateTime",
        Some(ValueType::Boolean) => "boolean",
        Some(ValueType::Binary) => "base64Binary",
        _ => "string",
    }
}
