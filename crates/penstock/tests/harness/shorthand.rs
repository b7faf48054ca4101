//! Expands the short form of a pipeline or a workflow into Hop's XML.

use penstock_hop_model::Element;

use super::Result;
use super::text::{split_outside_quotes, unescape, words};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Pipeline,
    Workflow,
}

const OUTPUT_DEFAULTS: [(&str, &str); 10] = [
    ("separator", ";"),
    ("enclosure", "\""),
    ("enclosure_fix_disabled", "N"),
    ("header", "Y"),
    ("format", "UNIX"),
    ("compression", "None"),
    ("encoding", "UTF-8"),
    ("create_parent_folder", "Y"),
    ("file/extension", "csv"),
    ("file/do_not_open_new_file_init", "N"),
];

pub fn expand(kind: Kind, text: &str) -> Result<String> {
    let mut definition = Definition::new(kind);
    let mut lines = text.lines().filter(|line| !line.starts_with('#')).peekable();
    while let Some(head) = lines.next() {
        let is_indented = |line: &&str| line.is_empty() || line.starts_with([' ', '\t']);
        let block: Vec<_> = std::iter::from_fn(|| lines.next_if(is_indented)).collect();
        definition.add(head, &block).map_err(|error| format!("in `{head}`: {error}"))?;
    }
    definition.finish()
}

struct Definition {
    kind: Kind,
    root: Element,
    nodes: Vec<Element>,
    hops: Vec<Element>,
}

impl Definition {
    fn new(kind: Kind) -> Self {
        let mut root = Element::new(kind.choose("pipeline", "workflow"));
        root.set(kind.choose("info/name_sync_with_filename", "name_sync_with_filename"), "Y");
        Self { kind, root, nodes: Vec::new(), hops: Vec::new() }
    }

    fn add(&mut self, head: &str, block: &[&str]) -> Result<()> {
        if let Some(declaration) = head.strip_prefix("grid ") {
            self.nodes.push(grid(declaration, block)?);
            return Ok(());
        }
        let words = words(head)?;
        match words.as_slice() {
            [first, declarations @ ..] if first == "parameter" => self.parameters(declarations),
            [_, arrow, ..] if arrow.ends_with("->") => self.chain(&words)?,
            [first, name, options @ ..] if first == "output" => {
                self.nodes.push(output(name, options, block)?);
            }
            [plugin, name, options @ ..] => {
                let tag = self.kind.choose("transform", "action");
                self.nodes.push(node(tag, plugin, name, options, block)?);
            }
            [] if block.iter().all(|line| line.is_empty()) => {}
            _ => return Err("expected a type and a name, or a hop".into()),
        }
        Ok(())
    }

    fn parameters(&mut self, declarations: &[String]) {
        let list = self.root.ensure(self.kind.choose("info/parameters", "parameters"));
        for declaration in declarations {
            let (name, default) = declaration.split_once('=').unwrap_or((declaration, ""));
            list.push(record("parameter", &[("name", name), ("default_value", default)]));
        }
    }

    fn chain(&mut self, mut words: &[String]) -> Result<()> {
        let mut from = &words[0];
        words = &words[1..];
        while let [arrow, to, rest @ ..] = words {
            let count = rest.iter().take_while(|word| word.contains('=')).count();
            self.hop(from, arrow, to, &rest[..count])?;
            (from, words) = (to, &rest[count..]);
        }
        if words.is_empty() { Ok(()) } else { Err("a hop lacks its end".into()) }
    }

    fn hop(&mut self, from: &str, arrow: &str, to: &str, options: &[String]) -> Result<()> {
        let mut hop = record("hop", &[("from", from), ("to", to), ("enabled", "Y")]);
        if self.kind == Kind::Workflow {
            hop.set("evaluation", "Y");
            hop.set("unconditional", "N");
        }
        match (self.kind, arrow) {
            (Kind::Pipeline, "-error->") => {
                let ends = [("source_transform", from), ("target_transform", to)];
                let mut error = record("error", &ends);
                error.set("is_enabled", "Y");
                assign(&mut error, options)?;
                self.root.ensure("transform_error_handling").push(error);
            }
            _ if !options.is_empty() => return Err("only an error hop takes options".into()),
            (_, "->") => {}
            (_, "-off->") => hop.set("enabled", "N"),
            (Kind::Workflow, "-fail->") => hop.set("evaluation", "N"),
            (Kind::Workflow, "-always->") => hop.set("unconditional", "Y"),
            _ => return Err(format!("{arrow} is not a kind of hop here").into()),
        }
        self.hops.push(hop);
        Ok(())
    }

    fn find(&self, name: Option<&str>) -> Option<&Element> {
        self.nodes.iter().find(|node| node.text("name") == name)
    }

    fn is_undeclared(&self, end: &str, name: &str) -> bool {
        self.find(Some(name)).is_none() && self.hops.iter().any(|hop| hop.text(end) == Some(name))
    }

    fn finish(mut self) -> Result<String> {
        match self.kind {
            Kind::Pipeline if self.is_undeclared("to", "out") => {
                self.nodes.push(output("out", &[], &[])?);
            }
            Kind::Workflow if self.is_undeclared("from", "start") => {
                self.nodes.insert(0, node("action", "SPECIAL", "start", &[], &[])?);
            }
            _ => {}
        }
        for mut hop in std::mem::take(&mut self.hops) {
            if self.find(hop.text("from")).and_then(|from| from.text("type")) == Some("SPECIAL") {
                hop.set("unconditional", "Y");
            }
            self.root.ensure(self.kind.choose("order", "hops")).push(hop);
        }
        self.root.ensure(self.kind.choose(".", "actions")).elements_mut().append(&mut self.nodes);
        Ok(format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", self.root.to_xml()))
    }
}

impl Kind {
    fn choose(self, pipeline: &'static str, workflow: &'static str) -> &'static str {
        if self == Kind::Pipeline { pipeline } else { workflow }
    }
}

fn record(tag: &str, values: &[(&str, &str)]) -> Element {
    let mut element = Element::new(tag);
    values.iter().for_each(|(path, value)| element.set(path, *value));
    element
}

fn assign(element: &mut Element, assignments: &[String]) -> Result<()> {
    for assignment in assignments {
        let fault = || format!("expected PATH=VALUE, not {assignment}");
        let (path, value) = assignment.split_once('=').ok_or_else(fault)?;
        element.set(path, value);
    }
    Ok(())
}

fn node(
    tag: &str,
    plugin: &str,
    name: &str,
    options: &[String],
    block: &[&str],
) -> Result<Element> {
    let mut node = record(tag, &[("name", name), ("type", plugin)]);
    let xml_start = block.iter().position(|line| line.trim_start().starts_with('<'));
    let (short, xml) = block.split_at(xml_start.unwrap_or(block.len()));
    if let Some(first) = xml.first() {
        let indent = &first[..first.len() - first.trim_start().len()];
        let lines: Vec<_> = xml.iter().map(|l| l.strip_prefix(indent).unwrap_or(l)).collect();
        let parsed = Element::parse(&format!("<settings>\n{}</settings>", lines.join("\n")), name)?;
        node.elements_mut().extend(parsed.elements().iter().cloned());
    }
    assign(&mut node, options)?;
    for line in short {
        let words = words(line)?;
        let list = words.first().and_then(|word| word.strip_suffix(':'));
        match list.filter(|path| !path.contains('=')) {
            Some(path) => {
                let (parent, tag) = path.rsplit_once('/').unwrap_or((".", path));
                let mut item = Element::new(tag);
                assign(&mut item, &words[1..])?;
                node.ensure(parent).push(item);
            }
            None => assign(&mut node, &words)?,
        }
    }
    Ok(node)
}

fn output(name: &str, options: &[String], block: &[&str]) -> Result<Element> {
    let mut output = node("transform", "TextFileOutput", name, options, block)?;
    let file = format!("${{PROJECT_HOME}}/out/{name}");
    for (path, value) in OUTPUT_DEFAULTS.into_iter().chain([("file/name", file.as_str())]) {
        if output.child(path).is_none() {
            output.set(path, value);
        }
    }
    Ok(output)
}

fn grid(declaration: &str, rows: &[&str]) -> Result<Element> {
    let head = split_outside_quotes(declaration, |character| character == ':')[0];
    let fields = declaration.get(head.len() + 1..).ok_or("expected grid NAME: FIELDS")?;
    let head = words(head)?;
    let (name, options) = head.split_first().ok_or("the grid needs a name")?;
    let mut grid = node("transform", "DataGrid", name, options, &[])?;
    for field in split_outside_quotes(fields, |character| character == ',') {
        grid.ensure("fields").push(grid_field(&words(field)?)?);
    }
    for row in rows.iter().filter(|row| !row.trim().is_empty()) {
        let mut line = Element::new("line");
        for cell in row.replace("\\|", "\\x7C").split('|') {
            line.push(Element::leaf("item", String::from_utf8(unescape(cell.trim())?)?));
        }
        grid.ensure("data").push(line);
    }
    Ok(grid)
}

fn grid_field(words: &[String]) -> Result<Element> {
    let (name, kind, options) = match words {
        [name, kind, options @ ..] if !kind.contains('=') => (name, kind.as_str(), options),
        [name, options @ ..] => (name, "String", options),
        [] => return Err("a field needs a name".into()),
    };
    let tags = [("name", name.as_str()), ("type", kind), ("length", "-1"), ("precision", "-1")];
    let mut field = record("field", &tags);
    assign(&mut field, options)?;
    Ok(field)
}
