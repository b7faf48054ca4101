//! Spells XML as the libraries that Hop uses do.

use penstock_core::{Error, Result, quoted};

use super::{Kind, NodeId, Tree};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Dom4j,
    /// Sorts the attributes.
    Saxon,
    Woodstox,
}

pub fn check_name(name: &str) -> Result<&str> {
    let starts = |own: char| own.is_alphabetic() || own == '_' || own == ':';
    let continues =
        |own: char| starts(own) || own.is_ascii_digit() || "-.".contains(own) || own > '\u{b6}';
    match name.starts_with(starts) && name.chars().all(continues) {
        true => Ok(name),
        false => Err(Error::invalid(format!(
            "{} cannot be the name of an XML element or attribute",
            quoted(name)
        ))),
    }
}

impl Style {
    pub fn escape(self, text: &str, is_attribute: bool, out: &mut String) -> Result<()> {
        for letter in text.chars() {
            match (letter, self) {
                ('&', _) => out.push_str("&amp;"),
                ('<', _) => out.push_str("&lt;"),
                ('>', _) if self != Self::Woodstox || out.ends_with(']') => out.push_str("&gt;"),
                ('"', _) if is_attribute => {
                    out.push_str(if self == Self::Saxon { "&#34;" } else { "&quot;" })
                }
                ('\t' | '\n', _) if !is_attribute => out.push(letter),
                ('\t' | '\n' | '\r', Self::Woodstox) => {
                    out.push_str(&format!("&#x{:x};", letter as u32))
                }
                ('\t' | '\n' | '\r', _) => out.push_str(&format!("&#x{:X};", letter as u32)),
                (..' ', _) => {
                    return Err(Error::bad_value(format!(
                        "XML cannot hold the character U+{:04X} of {}",
                        letter as u32,
                        quoted(text)
                    )));
                }
                _ => out.push(letter),
            }
        }
        Ok(())
    }

    pub fn attribute(self, name: &str, value: &str, out: &mut String) -> Result<()> {
        out.extend([" ", name, "=\""]);
        self.escape(value, true, out).map(|()| out.push('"'))
    }
}

impl Tree {
    /// The node by itself, with the namespaces that it takes from its ancestors.
    pub fn spelled(&self, node: NodeId, style: Style) -> Result<String> {
        let named = self
            .subtree(node)
            .flat_map(|own| self.nodes[own].attributes.iter().copied().chain([own]));
        let inherited = named.filter_map(|own| self.declaration(own)).filter(|own| *own < node);
        let mut text = String::new();
        self.write(
            node,
            &Vec::from_iter(std::collections::BTreeSet::from_iter(inherited)),
            style,
            0,
            &mut text,
        )
        .map(|()| text)
    }

    fn write(
        &self,
        id: NodeId,
        inherited: &[NodeId],
        style: Style,
        depth: usize,
        out: &mut String,
    ) -> Result<()> {
        let node = &self.nodes[id];
        let children = |out: &mut String| {
            node.children
                .iter()
                .try_for_each(|&own| self.write(own, &[], style, crate::deeper(depth)?, out))
        };
        match node.kind {
            Kind::Document => children(out)?,
            Kind::Attribute => out.extend([&node.name, "=\"", &node.value, "\""]),
            Kind::CData if style == Style::Dom4j => out.extend(["<![CDATA[", &node.value, "]]>"]),
            Kind::Text | Kind::CData => style.escape(&node.value, false, out)?,
            Kind::Comment => out.extend(["<!--", &node.value, "-->"]),
            Kind::Instruction => out.extend(["<?", &node.value, "?>"]),
            Kind::Element => {
                let mut attributes = Vec::from_iter(
                    inherited.iter().chain(&node.attributes).map(|&own| &self.nodes[own]),
                );
                attributes.sort_by_key(|own| {
                    (
                        !super::is_declaration(&own.name),
                        (style == Style::Saxon).then_some(&own.name),
                    )
                });
                out.extend(["<", &node.name]);
                attributes
                    .iter()
                    .try_for_each(|own| style.attribute(&own.name, &own.value, out))?;
                if node.children.is_empty() {
                    out.push_str("/>");
                } else {
                    out.push('>');
                    children(out)?;
                    out.extend(["</", &node.name, ">"]);
                }
            }
        }
        Ok(())
    }
}
