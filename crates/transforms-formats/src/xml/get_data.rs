//! Get data from XML

use std::cell::LazyCell;

use penstock_core::{Error, Result};
use penstock_documents::xml::{NodeId, Style, Tree, XPath};
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list::{self, FileEntry};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::Trim;
use penstock_transforms_files::input_files::{Fact, FileFacts};

use crate::reading::settings::value_field;
use crate::reading::{Cell, Document, Format, Outline, Part, Reading, Rows};

/// Gives a row for each match of an XPath, with each field's XPath evaluated from there.
///
/// # Differences from Hop
///
/// - A name matches as the document spells it, so a default namespace needs no setting.
/// - A file's encoding is the one that it declares.
/// - `text()` gives a text whole, and not only up to its first entity.
/// - External entities and DTDs are never read.
///
/// # Limits
///
/// - Without a prune path, a document must fit into memory. It may nest 200 levels deep.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct GetXmlData {
    /// The files, and the folders to look in.
    #[serde(rename = "files/file")]
    entries: Vec<FileEntry>,
    /// Takes a document from each incoming row, and passes the row's fields on.
    #[serde(rename = "IsInFields")]
    #[schemars(extend("inject" = "IsInFields"))]
    is_in_field: bool,
    /// The incoming field.
    #[serde(rename = "XmlField")]
    #[schemars(extend("inject" = "XmlField"))]
    source: String,
    /// That field names a file.
    #[serde(rename = "IsAFile")]
    #[schemars(extend("inject" = "IsAFile"))]
    names_file: bool,
    /// That field is a URL. Not implemented.
    #[schemars(extend("inject" = "readurl"))]
    readurl: bool,
    /// Validates the document. Not implemented.
    #[schemars(extend("inject" = "validating"))]
    validating: bool,
    /// The XPath of the rows.
    #[schemars(extend("inject" = "loopxpath"))]
    loopxpath: String,
    /// The elements at this path are read and forgotten one by one.
    #[serde(rename = "prunePath")]
    #[schemars(extend("inject" = "prunePath"))]
    prune_path: String,
    /// Leaves comments out.
    #[schemars(extend("inject" = "ignorecomments"))]
    ignorecomments: bool,
    /// In an XPath, `@_name-` stands for the text of that field.
    #[schemars(extend("inject" = "usetoken"))]
    usetoken: bool,
    /// Skips files of no bytes.
    #[serde(rename = "IsIgnoreEmptyFile")]
    #[schemars(extend("inject" = "IsIgnoreEmptyFile"))]
    skips_empty: bool,
    /// Finding no file is no error.
    #[serde(rename = "doNotFailIfNoFile")]
    #[schemars(extend("inject" = "doNotFailIfNoFile"))]
    allows_no_files: bool,
    /// Adds each file to the result files.
    #[schemars(extend("inject" = "addresultfile"))]
    addresultfile: bool,
    /// The most rows to give; 0 for all.
    #[schemars(extend("inject" = "limit"))]
    limit: i64,
    /// The fields to fill.
    #[serde(rename = "fields/field")]
    fields: Vec<XmlField>,
    /// Adds the file's full name.
    #[schemars(extend("inject" = "include"))]
    include: bool,
    /// The name of the field with it.
    #[schemars(extend("inject" = "include_field"))]
    include_field: String,
    /// Adds the row's number.
    #[schemars(extend("inject" = "rownum"))]
    rownum: bool,
    /// The name of the field with it.
    #[schemars(extend("inject" = "rownum_field"))]
    rownum_field: String,
    #[serde(rename = ".")]
    facts: FileFacts,
}

value_field! {
    XmlField ["name" "type" "format" "length" "precision" "currency" "decimal" "group" "trim_type" "repeat"] {
    /// The XPath of its value.
        #[serde(alias = "xpath")]
    #[serde(rename = "xPath")]
    #[schemars(extend("inject" = "xPath"))]
    path: String,
    /// With `attribut`, the XPath's last name is an attribute's.
    #[schemars(extend("inject" = "element_type"))]
    element_type: String,
    /// With `singlenode`, the value is the first match as XML.
    #[schemars(extend("inject" = "result_type"))]
    result_type: String,
    }
}

impl XmlField {
    fn path(&self, cx: &PlanContext) -> String {
        let mut path = cx.resolve(&self.path);
        let last = path.rfind('/').map_or(0, |at| at + 1);
        if self.element_type.to_lowercase().starts_with("attribut") && !path[last..].contains('@') {
            path.insert(last, '@');
        }
        path
    }
}

impl Transform for GetXmlData {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, Some("files"));
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.validating {
            return Err(Error::unsupported("validating XML against a DTD or an XSD"));
        }
        let selector = |own: &XmlField| {
            let text = own.path(cx);
            let path =
                (!self.usetoken || !text.contains("@_")).then(|| XPath::new(&text)).transpose()?;
            Ok(Selector {
                token: format!("@_{}-", own.name),
                text,
                path,
                trim: own.trim_type,
                gives_xml: own.result_type.eq_ignore_ascii_case("singlenode"),
            })
        };
        let rows = cx.resolve(&self.loopxpath);
        let selecting = Selecting {
            rows_text: rows.clone(),
            rows: XPath::new(&if rows.starts_with(['/', '(']) {
                rows
            } else {
                format!("/{rows}")
            })?,
            fields: self.fields.iter().map(selector).collect::<Result<_>>()?,
            pruned: cx
                .resolve(&self.prune_path)
                .rsplit('/')
                .filter(|own| !own.is_empty())
                .map(str::to_owned)
                .collect(),
            keeps_comments: !self.ignorecomments,
        };
        let mut parts = Vec::from_iter(self.fields.iter().map(|own| own.part(cx)));
        parts.extend(self.include.then(|| Part::fact(Fact::Name, cx.resolve(&self.include_field))));
        parts.extend(self.rownum.then(|| Part::row_number(cx.resolve(&self.rownum_field))));
        parts.extend(Part::facts(&self.facts, cx));
        let reading = Reading {
            entries: &self.entries,
            field: self.is_in_field.then_some(&self.source),
            field_names_file: self.names_file,
            field_names_url: self.readurl,
            skips_empty_files: self.skips_empty,
            allows_no_files: self.allows_no_files,
            adds_results: self.addresultfile,
            limit: self.limit,
            parts,
            code: "GetXMLData001",
            ..Reading::default()
        };
        reading.step(cx, selecting)
    }
}

struct Selector {
    token: String,
    text: String,
    /// `None` if the text holds tokens.
    path: Option<XPath>,
    trim: Trim,
    gives_xml: bool,
}

struct Selecting {
    rows: XPath,
    rows_text: String,
    fields: Vec<Selector>,
    /// The prune path's names, from the inside out.
    pruned: Vec<String>,
    keeps_comments: bool,
}

impl Format for Selecting {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        let (mut tree, mut has_pruned) = (Tree::default(), false);
        tree.read(
            Tree::ROOT,
            &mut super::events(document)?,
            self.keeps_comments,
            |tree, element| {
                let names = [element]
                    .into_iter()
                    .chain(tree.ancestors(element))
                    .filter(|own| *own != Tree::ROOT)
                    .map(|own| &tree.nodes[own].name);
                if names.eq(&self.pruned) {
                    self.push(tree, element, !has_pruned && rows.is_sample(), rows)?;
                    tree.prune(element);
                    has_pruned = true;
                }
                Ok(!rows.is_full())
            },
        )?;
        if has_pruned { Ok(()) } else { self.push(&tree, Tree::ROOT, rows.is_sample(), rows) }
    }
}

impl Selecting {
    fn push(&self, tree: &Tree, from: NodeId, is_sample: bool, rows: &mut Rows) -> Result<()> {
        // A path that starts above the row is searched once for all rows that share that place.
        let mut known = vec![(None, String::new()); self.fields.len()];
        let mut nodes = self.rows.nodes(tree, Tree::ROOT);
        nodes.retain(|own| *own >= from);
        if is_sample {
            rows.warn("path", || self.doubt(tree, &nodes));
        }
        for node in nodes {
            for (field, (place, text)) in self.fields.iter().zip(&mut known) {
                let anchor = Some(field.path.as_ref().map_or(node, |own| own.anchor(tree, node)));
                if anchor != *place {
                    (*place, *text) = (anchor, self.text(field, tree, node)?);
                }
            }
            let texts = known.iter().map(|(_, text)| text.as_str());
            rows.push(texts.zip(&self.fields).map(|(text, own)| {
                if own.trim.apply(text).is_empty() { Cell::Null } else { Cell::text(text) }
            }))?;
        }
        Ok(())
    }

    /// About a path that finds nothing. `nodes` are the rows.
    fn doubt(&self, tree: &Tree, nodes: &[NodeId]) -> Option<Error> {
        let Some(&first) = nodes.first() else {
            return Outline::of_xml(tree, &[Tree::ROOT]).near_xml_rows(&self.rows_text);
        };
        let is_empty = |path: &XPath| path.nodes(tree, first).is_empty();
        let mut empty = self.fields.iter().filter(|own| own.path.as_ref().is_some_and(is_empty));
        let outline = LazyCell::new(|| Outline::of_xml(tree, nodes));
        empty.find_map(|field| outline.near_xml_field(&field.text))
    }

    fn text(&self, field: &Selector, tree: &Tree, node: NodeId) -> Result<String> {
        let fill = |text: String, own: &Selector| match &own.path {
            Some(path) if text.contains(&own.token) => {
                text.replace(&own.token, &literal(&path.text(tree, node)))
            }
            _ => text,
        };
        let path = match &field.path {
            Some(path) => path,
            None => &XPath::new(&self.fields.iter().fold(field.text.clone(), fill))?,
        };
        match field.gives_xml {
            true => path
                .nodes(tree, node)
                .first()
                .map_or(Ok(String::new()), |&own| tree.spelled(own, Style::Dom4j)),
            false => Ok(path.text(tree, node).into_owned()),
        }
    }
}

fn literal(text: &str) -> String {
    format!("concat('','{}')", text.replace('\'', "',\"'\",'"))
}
