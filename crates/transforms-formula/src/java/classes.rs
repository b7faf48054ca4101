//! The classes that an expression can name.

use std::fmt::Display;

use penstock_core::{Error, Result};

use super::types::Type;

/// Those in the first two packages need no import.
const CLASSES: [(&str, &str); 9] = [
    ("java.lang", "Boolean Character Double Float Integer Long Math Object String System"),
    ("org.apache.hop.pipeline.transforms.janino.function", "HopFunctions"),
    ("java.math", "BigDecimal MathContext RoundingMode"),
    ("java.util", "Date Locale Objects UUID"),
    ("java.sql", "Timestamp"),
    ("java.text", "DecimalFormat SimpleDateFormat"),
    ("java.util.regex", "Pattern"),
    ("org.apache.commons.lang", "StringUtils"),
    ("org.apache.commons.lang3", "StringUtils"),
];

pub fn needs_jvm(what: impl Display) -> Error {
    Error::unsupported(format!("{what} needs a JVM"))
        .hint("rewrite it with Formula, Calculator or JavaScript")
}

#[derive(Default)]
pub struct Imports(Vec<String>);

impl Imports {
    pub fn add(&mut self, path: &str) -> Result<()> {
        if path.starts_with("static ") {
            return Err(needs_jvm("a static import"));
        }
        if !path.ends_with(".*") {
            self.resolve(path)?;
        }
        self.0.push(path.to_owned());
        Ok(())
    }

    /// The class's simple name.
    pub fn resolve(&self, path: &str) -> Result<&'static str> {
        let (written, name) = path.rsplit_once('.').unwrap_or(("", path));
        let mut error = needs_jvm(format_args!("the class {path}"));
        for (rank, (package, classes)) in CLASSES.into_iter().enumerate() {
            let Some(class) = classes.split(' ').find(|class| *class == name) else { continue };
            let is_imported =
                [name, "*"].iter().any(|n| self.0.contains(&format!("{package}.{n}")));
            if written == package || written.is_empty() && (rank < 2 || is_imported) {
                return Ok(class);
            }
            if written.is_empty() {
                error = Error::on_first_row(format!("the class {name} is not imported"))
                    .hint(format!("write {package}.{name}"));
            }
        }
        Err(error)
    }

    pub fn resolve_type(&self, path: &str) -> Result<Type> {
        let plain = [Type::BOOLEAN, Type::CHAR, Type::INT, Type::LONG, Type::FLOAT, Type::DOUBLE];
        match plain.into_iter().find(|kind| kind.to_string() == path) {
            Some(kind) => Ok(kind),
            None => {
                type_of(self.resolve(path)?).ok_or_else(|| needs_jvm(format!("the type {path}")))
            }
        }
    }
}

pub fn type_of(class: &str) -> Option<Type> {
    Some(match class {
        "Boolean" => Type::BOOLEAN.boxed(),
        "Character" => Type::CHAR.boxed(),
        "Integer" => Type::INT.boxed(),
        "Long" => Type::LONG.boxed(),
        "Float" => Type::FLOAT.boxed(),
        "Double" => Type::DOUBLE.boxed(),
        "Object" => Type::Object,
        "String" => Type::String,
        "BigDecimal" => Type::BigDecimal,
        "Date" => Type::Date,
        "Timestamp" => Type::Timestamp,
        _ => return None,
    })
}
