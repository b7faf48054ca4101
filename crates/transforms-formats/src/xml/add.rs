//! Add XML

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use penstock_core::{Error, Result, Task, quoted};
use penstock_documents::xml::{Kind, Style, Tree, check_name};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{encoding_or_default, restyled};
use crate::writing::{Values, Written};

/// Adds a field that holds other fields as an XML element.
///
/// # Differences from Hop
///
/// - A null number is empty, like any other null. Hop writes `none`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddXml {
    /// The new field.
    #[serde(rename = "valueName")]
    #[schemars(extend("inject" = "VALUE_NAME"))]
    output_field: String,
    /// The element.
    #[serde(rename = "xml_repeat_element")]
    #[schemars(extend("inject" = "ROOT_NODE"))]
    root: String,
    /// The character set that the declaration names.
    #[schemars(extend("inject" = "ENCODING"))]
    encoding: String,
    /// Writes no declaration.
    #[serde(rename = "file/omitXMLheader")]
    #[schemars(extend("inject" = "OMIT_XML_HEADER"))]
    omits_declaration: bool,
    /// Leaves nulls out.
    #[serde(rename = "file/omitNullValues")]
    #[schemars(extend("inject" = "OMIT_NULL_VALUES"))]
    omits_nulls: bool,
    /// The fields to write.
    #[serde(rename = "fields/field")]
    fields: Vec<Member>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "AddedXml")]
struct Member {
    /// The incoming field.
    #[schemars(extend("inject" = "OUTPUT_FIELD_NAME"))]
    name: String,
    /// Its name in the XML. The root's name makes it the root's text.
    #[schemars(extend("inject" = "OUTPUT_ELEMENT_NAME"))]
    element: String,
    /// It is an attribute.
    #[schemars(extend("inject" = "OUTPUT_ATTRIBUTE"))]
    attribute: bool,
    /// The earlier element that has the attribute; the root if empty.
    #[serde(rename = "attributeParentName")]
    #[schemars(extend("inject" = "OUTPUT_ATTRIBUTE_PARENT_NAME"))]
    parent: String,
    /// The text of a null.
    #[schemars(extend("inject" = "OUTPUT_NULL_STRING"))]
    nullif: String,
    /// Its mask.
    #[schemars(extend("inject" = "OUTPUT_FORMAT"))]
    format: String,
    /// The decimal symbol.
    #[schemars(extend("inject" = "OUTPUT_DECIMAL_SYMBOL"))]
    decimal: String,
    /// The grouping symbol.
    #[schemars(extend("inject" = "OUTPUT_GROUPING_SYMBOL"))]
    group: String,
    /// The currency symbol.
    #[schemars(extend("inject" = "OUTPUT_CURRENCY_SYMBOL"))]
    currency: String,
    /// Has no effect.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "OUTPUT_TYPE"))]
    kind: String,
    /// Has no effect.
    #[schemars(extend("inject" = "OUTPUT_LENGTH"))]
    length: String,
    /// Has no effect.
    #[schemars(extend("inject" = "OUTPUT_PRECISION"))]
    precision: String,
}

impl Transform for AddXml {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let column = |own: &Member| {
            Written::restyled(cx, cx.main().column(&own.name)?, |field| {
                restyled(field, &own.format, [&own.decimal, &own.group, &own.currency])
            })
        };
        let (columns, mut output) =
            (self.fields.iter().map(column).collect::<Result<Vec<_>>>()?, cx.input().clone());
        output.push(Field::new(&self.output_field, ValueType::String).with_origin(cx.name()));
        let settings =
            Self { encoding: encoding_or_default(cx.resolve(&self.encoding)), ..self.clone() };
        Ok(Step::new(
            output,
            Task::map(move |batch, out| {
                let columns = Written::read_all(&columns, &batch)?;
                let texts = (0..batch.len()).map(|row| {
                    settings
                        .text(&columns, row)
                        .map(Some)
                        .map_err(|error| error.in_data(batch.position(row)))
                });
                out.emit(
                    batch.append([
                        Arc::new(texts.collect::<Result<StringViewArray>>()?) as ArrayRef
                    ]),
                )
            }),
        ))
    }
}

impl AddXml {
    fn text(&self, columns: &[Values], row: usize) -> Result<String> {
        let mut tree = Tree::default();
        let root = tree.add(Tree::ROOT, Kind::Element, check_name(&self.root)?, "");
        for (member, values) in self
            .fields
            .iter()
            .zip(columns)
            .filter(|(_, own)| !self.omits_nulls || own.text(row).is_some())
        {
            let (name, text) = (
                check_name(if member.element.is_empty() { &member.name } else { &member.element })?,
                values.text(row).unwrap_or(&member.nullif),
            );
            if member.attribute {
                let parent = tree
                    .subtree(root)
                    .find(|&own| member.parent.is_empty() || tree.nodes[own].name == member.parent);
                tree.add(
                    parent.ok_or_else(|| {
                        Error::failed(format!(
                            "no element {} comes before its attribute",
                            quoted(&member.parent)
                        ))
                    })?,
                    Kind::Attribute,
                    name,
                    text,
                );
            } else {
                let element =
                    if name == self.root { root } else { tree.add(root, Kind::Element, name, "") };
                tree.add_text(element, text);
            }
        }
        Ok(declaration(&self.encoding, self.omits_declaration)
            + &tree.spelled(root, Style::Saxon)?)
    }
}

pub fn declaration(encoding: &str, is_omitted: bool) -> String {
    if is_omitted {
        String::new()
    } else {
        format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>")
    }
}
