//! Reads a Java expression and gives its code.

use penstock_core::{Error, Result};
use penstock_hop_values::ValueType;

use super::classes::{Imports, needs_jvm};
use super::types::Type;
use super::{Typed, literals, members, operators};
use crate::assignment::Scope;
use crate::scanner::Scanner;
use crate::value::Value;

const RELATIONAL: usize = 7;
/// Each with how tightly it binds, and before any shorter one that it starts with.
#[rustfmt::skip]
const OPERATORS: [(&str, usize); 20] = [
    ("||", 1), ("&&", 2), ("|", 3), ("^", 4), ("&", 5), ("==", 6), ("!=", 6), (">>>", 8), (">>", 8),
    ("<<", 8), ("<=", RELATIONAL), (">=", RELATIONAL), ("<", RELATIONAL), (">", RELATIONAL),
    ("instanceof", RELATIONAL), ("+", 9), ("-", 9), ("*", 10), ("/", 10), ("%", 10),
];

pub fn parse(text: &str, scope: &mut Scope) -> Result<Typed> {
    let mut parser = Parser { text: Scanner::new(text, true)?, scope, imports: Imports::default() };
    while parser.text.eat("import ") {
        let path = parser.text.take_while(|c| c != ';');
        parser.imports.add(path.trim())?;
        parser.text.require(";")?;
    }
    let expression = parser.expression()?;
    parser.text.finish()?;
    match expression.kind.fits(Type::Object) {
        true => Ok(expression),
        false => Err(needs_jvm(format_args!("a result of the type {}", expression.kind))),
    }
}

struct Parser<'p, 's> {
    text: Scanner<'p>,
    scope: &'p mut Scope<'s>,
    imports: Imports,
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

impl<'p> Parser<'p, '_> {
    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Typed>) -> Result<Typed> {
        self.text.enter()?;
        let typed = parse(self)?;
        self.text.leave();
        Ok(typed)
    }

    /// A chain of `? :` is read in a loop, since it may be long.
    fn expression(&mut self) -> Result<Typed> {
        let mut branches = Vec::new();
        let mut last = self.nested(|parser| parser.binary(1))?;
        while self.text.eat("?") {
            branches.push((last, self.nested(Self::expression)?));
            self.text.require(":")?;
            last = self.nested(|parser| parser.binary(1))?;
        }
        branches
            .into_iter()
            .try_rfold(last, |no, (test, yes)| operators::conditional(test, yes, no))
    }

    fn binary(&mut self, loosest: usize) -> Result<Typed> {
        let mut left = self.unary()?;
        let mut is_joining = false;
        loop {
            let ahead = self.text.ahead();
            if ["->", "++", "--", "::"].iter().any(|symbol| ahead.starts_with(symbol)) {
                return Err(needs_jvm(format_args!("the operator {}", &ahead[..2])));
            }
            let found = OPERATORS.into_iter().find(|(symbol, _)| ahead.starts_with(symbol));
            let Some((symbol, level)) = found.filter(|found| found.1 >= loosest) else {
                return Ok(left);
            };
            self.text.take(symbol.len());
            if symbol == "instanceof" {
                left = operators::instance_of(left, self.type_name()?);
                is_joining = false;
                continue;
            }
            let right = self.nested(|parser| parser.binary(level + 1))?;
            if is_joining && symbol == "+" && right.kind.fits(Type::Object) {
                left.code = left.code.with_operand(right.code);
                continue;
            }
            left = operators::binary(symbol, left, right, self.scope.cx)?;
            is_joining = left.kind == Type::String;
        }
    }

    fn unary(&mut self) -> Result<Typed> {
        if let Some(symbol) = ["-", "+", "!", "~"].into_iter().find(|symbol| self.text.eat(symbol))
        {
            if matches!(symbol, "-" | "+") && self.text.rest.starts_with(symbol) {
                return Err(needs_jvm(format_args!("the operator {symbol}{symbol}")));
            }
            let operand = match self.text.ahead().starts_with(|c: char| c.is_ascii_digit()) {
                true => literals::number(&mut self.text, symbol == "-")?,
                false => self.nested(Self::unary)?,
            };
            return operators::unary(symbol, operand);
        }
        if self.is_at_cast() {
            self.text.require("(")?;
            let kind = self.type_name()?;
            self.text.require(")")?;
            return operators::cast(self.nested(Self::unary)?, kind);
        }
        let mut value = self.primary()?;
        loop {
            if self.text.eat("[") {
                value = members::element(value, self.expression()?)?;
                self.text.require("]")?;
            } else if self.text.eat(".") {
                let name = self.name()?;
                value = match self.text.eat("(") {
                    true => members::call(value, name, self.list(")")?)?,
                    false => members::property(value, name)?,
                };
            } else {
                return Ok(value);
            }
        }
    }

    fn is_at_cast(&self) -> bool {
        let mut text = self.text;
        if !text.eat("(") {
            return false;
        }
        let name = text.take_while(|c| is_name_part(c) || ". []".contains(c)).trim();
        let first = name.split(['.', '[', ' ']).next().unwrap_or_default();
        let is_primitive = ["int", "long", "double", "float"].contains(&name);
        let starts_operand = |c| is_name_part(c) || "(\"'!~".contains(c);
        text.eat(")")
            && self.field_index(first).is_none()
            && (is_primitive || text.ahead().starts_with(starts_operand))
    }

    fn primary(&mut self) -> Result<Typed> {
        if self.text.eat("(") {
            let inner = self.expression()?;
            return self.text.require(")").map(|()| inner);
        }
        match self.text.ahead().chars().next() {
            Some('"') => return literals::string(&mut self.text),
            Some('\'') => return literals::character(&mut self.text),
            Some('0'..='9' | '.') => return literals::number(&mut self.text, false),
            _ => {}
        }
        match self.name()? {
            "null" => Ok(Typed::constant(Type::Null, Value::Null)),
            name @ ("true" | "false") => {
                Ok(Typed::constant(Type::BOOLEAN, Value::Boolean(name == "true")))
            }
            "new" => self.construction(),
            "$" if self.text.rest.starts_with('{') => {
                Err(Error::on_first_row("it holds a variable that is not replaced")
                    .hint("read the variable into a field with Get Variables"))
            }
            name => match self.field_index(name) {
                Some(index) => self.field(index),
                None => self.static_member(name),
            },
        }
    }

    fn field_index(&self, name: &str) -> Option<usize> {
        self.scope.fields.iter().position(|field| field.name == name)
    }

    fn field(&mut self, index: usize) -> Result<Typed> {
        let stored = self.scope.fields[index].kind;
        let kind = match stored {
            ValueType::String => Type::String,
            ValueType::Integer => Type::LONG.boxed(),
            ValueType::Number => Type::DOUBLE.boxed(),
            ValueType::Boolean => Type::BOOLEAN.boxed(),
            ValueType::BigNumber => Type::BigDecimal,
            ValueType::Date => Type::Date,
            ValueType::Timestamp => Type::Timestamp,
            ValueType::Binary => Type::Bytes,
            other => return Err(needs_jvm(format_args!("a field of the type {other}"))),
        };
        Ok(Typed { code: self.scope.read(index, stored)?, kind })
    }

    fn static_member(&mut self, first: &str) -> Result<Typed> {
        if !self.text.ahead().starts_with('.') {
            return Err(self.scope.missing(first));
        }
        let path = self.class_path(first)?;
        let is_package = path.contains('.') && !self.text.ahead().starts_with('(');
        let is_field =
            self.scope.fields.index_of(first).is_some() && self.imports.resolve(&path).is_err();
        if !is_package && (is_field || !first.starts_with(char::is_uppercase)) {
            return Err(self.scope.missing(first));
        }
        let class = self.imports.resolve(&path)?;
        self.text.require(".")?;
        let name = self.name()?;
        match self.text.eat("(") {
            true => members::call_static(class, name, self.list(")")?),
            false => members::constant(class, name),
        }
    }

    fn construction(&mut self) -> Result<Typed> {
        let first = self.name()?;
        let path = self.class_path(first)?;
        let class = self.imports.resolve(&path)?;
        if self.text.eat("(") {
            return members::call_static(class, "new", self.list(")")?);
        }
        if !["[", "]", "{"].iter().all(|symbol| self.text.eat(symbol)) {
            return Err(needs_jvm(format_args!("this use of new {path}")));
        }
        members::array(class, self.list("}")?)
    }

    /// Reads on to the first name with a capital.
    fn class_path(&mut self, first: &str) -> Result<String> {
        let (mut path, mut last) = (first.to_owned(), first);
        while !last.starts_with(char::is_uppercase) && self.text.eat(".") {
            last = self.name()?;
            path.extend([".", last]);
        }
        Ok(path)
    }

    fn type_name(&mut self) -> Result<Type> {
        let first = self.name()?;
        let path = self.class_path(first)?;
        match self.text.eat("[") {
            true => Err(needs_jvm(format_args!("the type {path}[]"))),
            false => self.imports.resolve_type(&path),
        }
    }

    fn name(&mut self) -> Result<&'p str> {
        self.text.ahead();
        match self.text.take_while(is_name_part) {
            "" => Err(self.text.expected("a value or a name")),
            name => Ok(name),
        }
    }

    fn list(&mut self, end: &str) -> Result<Vec<Typed>> {
        let mut items = Vec::new();
        while !self.text.eat(end) {
            if !items.is_empty() && !self.text.eat(",") {
                return Err(self.text.expected(&format!("`,` or `{end}`")));
            }
            items.push(self.expression()?);
        }
        Ok(items)
    }
}
