//! XML join

use penstock_core::{Batches, Emitter, Error, Operator, Result, Task, inputs, quoted};
use penstock_documents::xml::{Events, Kind, NodeId, Style, Tree, XPath};
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::add::declaration;
use super::encoding_or_default;
use crate::writing::{Written, with_text};

/// Adds the XML of each source row to the document of the first target row, and gives that row.
///
/// # Limits
///
/// - The document must fit into memory.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XmlJoin {
    /// The transform with the document.
    #[serde(rename = "targetXmlTransform")]
    #[schemars(extend("inject" = "TARGET_XML_TRANSFORM"))]
    target: String,
    /// Its field.
    #[serde(rename = "targetXmlField")]
    #[schemars(extend("inject" = "TARGET_XML_FIELD"))]
    target_field: String,
    /// The transform with the parts.
    #[serde(rename = "sourceXmlTransform")]
    #[schemars(extend("inject" = "SOURCE_XML_TRANSFORM"))]
    source: String,
    /// Its field.
    #[serde(rename = "sourceXmlField")]
    #[schemars(extend("inject" = "SOURCE_XML_FIELD"))]
    source_field: String,
    /// The parts go into this XPath's first match.
    #[serde(rename = "targetXPath")]
    #[schemars(extend("inject" = "TARGET_XPATH"))]
    path: String,
    /// A question mark in the XPath stands for the text of a source field.
    #[serde(rename = "complexJoin")]
    #[schemars(extend("inject" = "COMPLEX_JOIN"))]
    is_complex: bool,
    /// That field.
    #[serde(rename = "joinCompareField")]
    #[schemars(extend("inject" = "JOIN_COMPARE_FIELD"))]
    compared: String,
    /// The new field.
    #[serde(rename = "valueXmlField")]
    #[schemars(extend("inject" = "VALUE_XML_FIELD"))]
    output_field: String,
    /// The character set that the declaration names.
    #[schemars(extend("inject" = "ENCODING"))]
    encoding: String,
    /// Writes no declaration.
    #[serde(alias = "omitXmlHeader")]
    #[serde(rename = "omitXMLHeader")]
    #[schemars(extend("inject" = "OMIT_XML_HEADER"))]
    omits_declaration: bool,
    /// Leaves empty elements out.
    #[serde(rename = "omitNullValues")]
    #[schemars(extend("inject" = "OMIT_NULL_VALUES"))]
    omits_empty: bool,
}

impl Transform for XmlJoin {
    fn links(&self) -> Links {
        Links::sides([&self.target, &self.source])
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (target, source) = (cx.side(0)?, cx.side(1)?);
        let mut output = target.schema().clone();
        output.push(Field::new(&self.output_field, ValueType::String).with_origin(cx.name()));
        let joining = Joining {
            document: Written::new(cx, target.column(&self.target_field)?)?,
            parts: Written::new(cx, source.column(&self.source_field)?)?,
            compared: self
                .is_complex
                .then(|| Written::new(cx, source.column(&self.compared)?))
                .transpose()?,
            path: cx.resolve(&self.path),
            declaration: declaration(
                &encoding_or_default(cx.resolve(&self.encoding)),
                self.omits_declaration,
            ),
            omits_empty: self.omits_empty,
            zone: cx.rules().zone,
        };
        Ok(Step::new(output, Task::operator(joining)))
    }
}

struct Joining {
    document: Written,
    parts: Written,
    compared: Option<Written>,
    path: String,
    declaration: String,
    omits_empty: bool,
    zone: penstock_hop_values::Zone,
}

fn first_element(tree: &Tree, path: &str) -> Result<NodeId> {
    let found = XPath::new(path)?
        .nodes(tree, Tree::ROOT)
        .into_iter()
        .find(|&own| tree.nodes[own].kind == Kind::Element);
    found.ok_or_else(|| Error::bad_value(format!("the XPath {} finds no element", quoted(path))))
}

/// From the inside out, so that one which held only empty elements goes too. The root stays.
fn remove_empty_elements(tree: &mut Tree) {
    for id in (Tree::ROOT + 1..tree.nodes.len()).rev() {
        let mut children = std::mem::take(&mut tree.nodes[id].children);
        children.retain(|&child| {
            let node = &tree.nodes[child];
            node.kind != Kind::Element || !node.attributes.is_empty() || !node.children.is_empty()
        });
        tree.nodes[id].children = children;
    }
}

impl Operator for Joining {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [_, targets, sources] = inputs(all)?;
        let Some(row) =
            targets.reduce(|first, next| next.and(first)).transpose()?.map(|own| own.slice(0, 1))
        else {
            return Ok(());
        };
        let mut tree = Tree::parse(self.document.read(&row)?.text(0).unwrap_or_default())?;
        let mut place =
            if self.compared.is_none() { first_element(&tree, &self.path)? } else { Tree::ROOT };
        for batch in sources {
            let batch = batch?;
            let (parts, compared) =
                (self.parts.read(&batch)?, Written::read_all(&self.compared, &batch)?);
            for at in 0..batch.len() {
                if let Some(values) = compared.first() {
                    place = first_element(
                        &tree,
                        &self.path.replace('?', &values.value(at)?.to_java_string(self.zone)),
                    )?;
                }
                tree.read(
                    place,
                    &mut Events::of_text(parts.text(at).unwrap_or_default()),
                    true,
                    |_, _| Ok(true),
                )
                .map_err(|error| error.in_data(batch.position(at)))?;
            }
        }
        if self.omits_empty {
            remove_empty_elements(&mut tree);
        }
        out.emit(with_text(
            &row,
            self.declaration.clone() + &tree.spelled(Tree::ROOT, Style::Saxon)?,
        )?)
    }
}
