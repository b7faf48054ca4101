//! XPath's grammar.

use penstock_core::{Error, Result};
use serde::Deserialize;
use serde::de::value::{Error as Unknown, StrDeserializer};

use super::axes::{Axis, Test};
use super::{Expression, Step, functions};
use crate::cursor::Cursor;
use crate::xml::Kind;

const LEVELS: [&[&str]; 7] = [
    &["or"],
    &["and"],
    &["=", "!="],
    &["<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "div", "mod"],
    &["|"],
];

pub fn expression(cursor: &mut Cursor) -> Result<Expression> {
    chain(cursor, 0)
}

fn chain(cursor: &mut Cursor, level: usize) -> Result<Expression> {
    let Some(operators) = LEVELS.get(level) else { return path(cursor) };
    let operand = |cursor: &mut Cursor| cursor.nested(|own| chain(own, level + 1));
    if *operators == ["|"] && cursor.eat("-") {
        return Ok(Expression::Chain(
            Box::new(Expression::Number(-1.0)),
            vec![("*", cursor.nested(|own| chain(own, level))?)],
        ));
    }
    let (first, mut rest) = (operand(cursor)?, Vec::new());
    while let Some(operator) = operators.iter().find(|own| cursor.eat(own)) {
        rest.push((*operator, operand(cursor)?));
    }
    Ok(if rest.is_empty() { first } else { Expression::Chain(Box::new(first), rest) })
}

fn name<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    cursor.sees("");
    let start = cursor.rest;
    let part = |cursor: &mut Cursor| {
        _ = cursor.eat("*")
            || cursor.take(|own| own.is_alphanumeric() || "_-.".contains(own)).is_empty()
    };
    part(cursor);
    if cursor.rest.starts_with(':') && !cursor.sees("::") && cursor.eat(":") {
        part(cursor);
    }
    &start[..start.len() - cursor.rest.len()]
}

fn node_test(name: &str) -> Option<Test> {
    Some(match name {
        "node" => Test::Any,
        "text" => Test::Of(&[Kind::Text, Kind::CData]),
        "comment" => Test::Of(&[Kind::Comment]),
        "processing-instruction" => Test::Of(&[Kind::Instruction]),
        _ => return None,
    })
}

fn primary(cursor: &mut Cursor) -> Result<Option<Expression>> {
    if let Some(text) = cursor.literal(false)? {
        return Ok(Some(Expression::Text(text.to_owned())));
    }
    if cursor.eat("(") {
        return expression(cursor).and_then(|inner| cursor.expect(")").map(|()| Some(inner)));
    }
    let start = cursor.rest;
    if let Ok(number) = cursor.take(|own| own.is_ascii_digit() || own == '.').parse() {
        return Ok(Some(Expression::Number(number)));
    }
    cursor.rest = start;
    let called = name(cursor);
    if node_test(called).is_some() || called == "*" || !cursor.eat("(") {
        cursor.rest = start;
        return Ok(None);
    }
    let mut arguments = Vec::new();
    while !cursor.eat(")") {
        if !arguments.is_empty() {
            cursor.expect(",")?;
        }
        arguments.push(expression(cursor)?);
    }
    let (counts, function) = functions::named(called)
        .ok_or_else(|| Error::unsupported(format!("the XPath function {called}()")))?;
    if !counts.contains(&arguments.len()) {
        return Err(cursor.expected(&format!("the right number of arguments for {called}()")));
    }
    arguments.extend(arguments.is_empty().then_some(Expression::Context));
    Ok(Some(Expression::Call(function, arguments)))
}

fn path(cursor: &mut Cursor) -> Result<Expression> {
    let mut steps = Vec::new();
    let start = match primary(cursor)? {
        Some(value) if cursor.sees("[") => {
            Expression::Filtered(Box::new(value), predicates(cursor)?)
        }
        Some(value) => value,
        None if cursor.rest.trim() == "/" => return cursor.expect("/").map(|()| Expression::Root),
        None if cursor.sees("/") => Expression::Root,
        None => step(cursor).map(|first| steps.push(first)).map(|()| Expression::Context)?,
    };
    while cursor.sees("/") {
        if cursor.eat("//") || !cursor.eat("/") {
            steps.push(Step {
                axis: Axis::DescendantOrSelf,
                test: Test::Any,
                predicates: Vec::new(),
            });
        }
        steps.push(step(cursor)?);
    }
    Ok(if steps.is_empty() { start } else { Expression::Path(Box::new(start), steps) })
}

fn step(cursor: &mut Cursor) -> Result<Step> {
    if let Some((_, axis)) =
        [("..", Axis::Parent), (".", Axis::Itself)].into_iter().find(|(sign, _)| cursor.eat(sign))
    {
        return Ok(Step { axis, test: Test::Any, predicates: predicates(cursor)? });
    }
    let (mut axis, mut named) =
        (if cursor.eat("@") { Axis::Attribute } else { Axis::Child }, name(cursor));
    if cursor.eat("::") {
        axis = Axis::deserialize(StrDeserializer::<Unknown>::new(named))
            .map_err(|_| Error::unsupported(format!("the XPath axis {named}")))?;
        named = name(cursor);
    }
    let test = match node_test(named) {
        Some(test) if cursor.eat("(") => cursor.expect(")").map(|()| test)?,
        _ if named.is_empty() => return Err(cursor.expected("a name")),
        _ => Test::Name(named.to_owned()),
    };
    Ok(Step { axis, test, predicates: predicates(cursor)? })
}

fn predicates(cursor: &mut Cursor) -> Result<Vec<Expression>> {
    let mut all = Vec::new();
    while cursor.eat("[") {
        all.push(expression(cursor)?);
        cursor.expect("]")?;
    }
    Ok(all)
}
