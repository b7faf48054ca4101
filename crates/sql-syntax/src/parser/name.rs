//! Names and aliases.

use penstock_core::Result;

use super::Parser;
use crate::ast::Name;
use crate::lexer::TokenKind;
use crate::source::Source;

/// Words that go on with the statement where an alias could stand.
const CLAUSES: [&str; 43] = [
    "FROM",
    "WHERE",
    "GROUP BY",
    "HAVING",
    "QUALIFY",
    "ORDER BY",
    "SORT BY",
    "CLUSTER BY",
    "DISTRIBUTE BY",
    "LIMIT",
    "OFFSET",
    "UNION",
    "INTERSECT",
    "EXCEPT",
    "MINUS",
    "LATERAL",
    "FOR",
    "SELECT",
    "JOIN",
    "INNER",
    "CROSS",
    "LEFT",
    "RIGHT",
    "FULL",
    "NATURAL",
    "SEMI",
    "ANTI",
    "ON",
    "USING",
    "ASOF JOIN",
    "APPROX NEAREST",
    "EXACT NEAREST",
    "PIVOT (",
    "UNPIVOT",
    "TABLESAMPLE (",
    "WATERMARK",
    "DELAY OF",
    "KEYS (",
    "SET",
    "WITH",
    "CREATE",
    "INSERT",
    "AS",
];

impl Parser<'_> {
    pub(super) fn identifier(&mut self) -> Result<String> {
        let token = *self.peek(0);
        let name = match token.kind {
            TokenKind::Quoted => token.text[1..token.text.len() - 1].replace("``", "`"),
            TokenKind::Word if token.text.is_ascii() => token.text.to_owned(),
            TokenKind::Word => {
                let message = format!("the name {} needs backticks", token.text);
                let hint = format!("write `{}`", token.text);
                return Err(self.invalid("INVALID_IDENTIFIER", message).hint(hint));
            }
            _ => return Err(self.expected("a name")),
        };
        self.advance();
        Ok(name)
    }

    /// Where no minus sign can follow, one is taken for part of the name.
    pub(super) fn declared_identifier(&mut self) -> Result<String> {
        let name = self.identifier()?;
        self.refuse_hyphen()?;
        Ok(name)
    }

    fn refuse_hyphen(&self) -> Result<()> {
        if self.at("-") {
            let error = self.invalid("INVALID_IDENTIFIER", "a name with a hyphen needs backticks");
            return Err(error.hint("write it as in `my-name`"));
        }
        Ok(())
    }

    pub(super) fn simple_name(&mut self) -> Result<Name> {
        let position = self.position();
        Ok(Name { parts: vec![self.declared_identifier()?], position })
    }

    pub(super) fn name(&mut self) -> Result<Name> {
        let name = self.dotted_name()?;
        self.refuse_hyphen()?;
        Ok(name)
    }

    /// It stops before `.*`.
    pub(super) fn dotted_name(&mut self) -> Result<Name> {
        let mut name = Name { parts: Vec::new(), position: self.position() };
        loop {
            if self.eat("IDENTIFIER (") {
                name.parts.extend(self.computed_name()?);
            } else {
                name.parts.push(self.identifier()?);
            }
            if self.at(". *") || !self.eat(".") {
                return Ok(name);
            }
        }
    }

    fn computed_name(&mut self) -> Result<Vec<String>> {
        let (position, mut text) = (self.position(), String::new());
        while self.is_at_string() {
            text.push_str(&self.string()?);
            self.eat("||");
        }
        if !self.eat(")") {
            return Err(self.unsupported("IDENTIFIER of anything but string literals"));
        }
        let source = Source::new(&text);
        let parts = Parser::new(&source, None).whole(|inner| {
            let mut parts = vec![inner.declared_identifier()?];
            while inner.eat(".") {
                parts.push(inner.declared_identifier()?);
            }
            Ok(parts)
        });
        parts.map_err(|error| self.locate(error, &position))
    }

    pub(super) fn is_at_clause(&self) -> bool {
        CLAUSES.iter().any(|words| self.at(words)) || self.is_at_window_clause()
    }

    pub(super) fn is_at_window_clause(&self) -> bool {
        self.at("WINDOW") && self.peek(2).is("AS") && self.peek(1).is_name()
    }

    /// `[AS] name`, if it is there.
    pub(super) fn alias(&mut self) -> Result<Option<String>> {
        let is_bare =
            self.peek(0).is_name() && (!self.is_at_clause() || self.peek(1).is_any(&[",", ")"]));
        if self.eat("AS") || is_bare { self.declared_identifier().map(Some) } else { Ok(None) }
    }

    /// `(a, b)`, if it is there.
    pub(super) fn column_aliases(&mut self) -> Result<Vec<String>> {
        if self.at("(") && !self.is_at_query(1) {
            return self.enclosed_list(Self::declared_identifier);
        }
        Ok(Vec::new())
    }
}
