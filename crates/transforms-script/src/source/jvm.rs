//! Finds the code that only a JVM could run.

use penstock_core::{Error, Result};

use super::Script;
use super::tokens::{Kind, Tokens};
use crate::js::provides_java;

const PACKAGE_ROOTS: [&str; 7] = ["Packages", "java", "javax", "org", "com", "net", "edu"];
const JAVA_HINT: &str =
    "the reference of ScriptValueMod lists the Java classes that scripts can use";

/// `is_field` tells a field named like a package, such as `net`, from the package.
pub fn refuse_jvm_code(scripts: &[&Script], is_field: impl Fn(&str) -> bool) -> Result<()> {
    let all: Vec<_> = scripts.iter().map(|script| Tokens::of(&script.text)).collect();
    let is_own = |name: &str| is_field(name) || all.iter().any(|tokens| defines(tokens, name));
    for (script, tokens) in scripts.iter().zip(&all) {
        for (index, token) in tokens.names() {
            let refusal = match (token.text, tokens.text(index + 1)) {
                ("importClass" | "importPackage" | "JavaImporter" | "JavaAdapter", "(") => {
                    needs_jvm(token.text)
                }
                ("fireToDB", "(") => Error::unsupported("the script function fireToDB"),
                ("XML" | "XMLList", "(") => Error::unsupported("XML objects (E4X) in a script"),
                ("Java", ".") if tokens.text(index + 2) == "type" => {
                    let class = tokens.text(index + 4).trim_matches(['"', '\'']);
                    match provides_java(class)? {
                        true => continue,
                        false => needs_jvm(class),
                    }
                }
                ("Java", ".") if !matches!(tokens.text(index + 2), "from" | "to") => {
                    needs_jvm(&path_at(tokens, index))
                }
                (root, ".") if PACKAGE_ROOTS.contains(&root) => {
                    let path = path_at(tokens, index);
                    match is_own(root) || provides_java(path.trim_start_matches("Packages."))? {
                        true => continue,
                        false => needs_jvm(&path),
                    }
                }
                _ => continue,
            };
            if !is_own(token.text) {
                return Err(refusal.at(script.position_of(token.line)));
            }
        }
    }
    Ok(())
}

fn needs_jvm(what: &str) -> Error {
    Error::unsupported(format!("the script uses {what}, which needs a JVM")).hint(JAVA_HINT)
}

/// Whether `name` is the script's own variable, parameter or function.
fn defines(tokens: &Tokens, name: &str) -> bool {
    tokens.names().filter(|(_, token)| token.text == name).any(|(index, _)| {
        tokens.before(index) == "function" || !matches!(tokens.text(index + 1), "." | "(")
    })
}

fn path_at(tokens: &Tokens, start: usize) -> String {
    let is_part = |index: &usize| {
        let is_word = tokens.0.get(*index).is_some_and(|token| token.kind == Kind::Word);
        is_word && (*index == start || tokens.before(*index) == ".")
    };
    let parts = (start..).step_by(2).take_while(is_part);
    Vec::from_iter(parts.map(|index| tokens.text(index))).join(".")
}
