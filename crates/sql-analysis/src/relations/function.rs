//! Functions that give rows.

use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Type};
use penstock_sql_syntax::ast;

use super::Relation;
use super::range::Range;
use super::table::scan;
use crate::FilesRequest;
use crate::context::{Context, mistake};
use crate::expressions::{Clause, Generator, Resolver, function_name, unknown_function};
use crate::scope::Attribute;

pub fn resolve(
    cx: Context<'_>,
    name: &ast::Name,
    arguments: &[ast::Argument],
    is_streaming: bool,
) -> Result<Relation> {
    let function = function_name(name);
    if ["read_files", "read_kafka", "read_mqtt", "read_postgres_changes"].contains(&&*function) {
        return read(cx, name, arguments, is_streaming);
    }
    let relation = match function.as_str() {
        "range" => scan(Arc::new(range(cx, arguments)?), &[], false, &name.position),
        _ => {
            let mut input = Relation::single_row();
            let found = generator(cx, &mut input, &call_of(name, arguments))?;
            generated(input, found.ok_or_else(|| unknown(cx, &function))?, &[])
        }
    };
    match is_streaming {
        true => Err(Error::invalid(format!("{function} cannot be read as a stream"))),
        false => Ok(relation),
    }
}

fn unknown(cx: Context<'_>, name: &str) -> Error {
    const ELSEWHERE: [&str; 6] =
        ["cloud_files", "collations", "event_log", "read_kinesis", "sql_keywords", "table_changes"];
    if ELSEWHERE.contains(&name) {
        return Error::unsupported(format!("the table function {name}"));
    }
    let condition = match cx.functions.get(name) {
        Some(_) => "NOT_A_TABLE_FUNCTION",
        None => "UNRESOLVABLE_TABLE_VALUED_FUNCTION",
    };
    mistake(condition, format!("there is no table function {name}"))
        .hint("there are range, read_files, and generators such as explode")
}

pub fn call_of(name: &ast::Name, arguments: &[ast::Argument]) -> ast::Call {
    ast::Call {
        name: name.clone(),
        arguments: arguments.to_vec(),
        is_distinct: false,
        within_group: Vec::new(),
        filter: None,
        ignore_nulls: None,
        over: None,
    }
}

/// `call` as a generator over `input`, if it is one. Its subqueries are joined to `input`.
pub fn generator(
    cx: Context<'_>,
    input: &mut Relation,
    call: &ast::Call,
) -> Result<Option<Generator>> {
    let mut resolver = Resolver::new(cx, &input.scope, Clause::Join);
    let generator = resolver.generator(call)?;
    input.plan = resolver.pending.supply(input.plan.take(), generator.iter().map(|own| &own.array));
    Ok(generator)
}

/// `input`, and the columns of `generator` under `qualifier`.
pub fn generated(mut input: Relation, generator: Generator, qualifier: &[String]) -> Relation {
    let qualifier = Arc::from(qualifier);
    generator.columns.iter().for_each(|own| input.scope.push(Attribute::new(own, &qualifier)));
    Relation { plan: generator.over(input.plan), scope: input.scope }
}

pub fn lateral_view(
    cx: Context<'_>,
    mut input: Relation,
    view: &ast::LateralView,
) -> Result<Relation> {
    let name = &view.generator.name;
    let found = generator(cx, &mut input, &view.generator)?.ok_or_else(|| {
        let function = function_name(name);
        match cx.functions.get(&function) {
            Some(_) => {
                mistake("UNSUPPORTED_GENERATOR.NOT_GENERATOR", format!("{name} gives no rows"))
            }
            None => unknown_function(&function),
        }
    });
    let mut found = found
        .and_then(|own| own.renamed(&view.columns))
        .map_err(|own| own.at(name.position.clone()))?;
    found.is_outer |= view.is_outer;
    Ok(generated(input, found, std::slice::from_ref(&view.alias)))
}

fn range(cx: Context<'_>, arguments: &[ast::Argument]) -> Result<Range> {
    if arguments.iter().any(|own| own.name.is_some()) {
        return Err(mistake("NAMED_PARAMETERS_NOT_SUPPORTED", "range takes no names"));
    }
    let values = arguments.iter().map(|own| cx.standalone(&own.value));
    let arguments = Arguments::new("range", values.collect::<Result<_>>()?, cx.settings);
    arguments.expect(1..=4)?;
    let number = |index| {
        let number = arguments.constant(index, &Type::Long)?.as_integer();
        number.ok_or_else(|| arguments.mismatch(index, "a number"))
    };
    match arguments.len() {
        1 => Range::new(0, number(0)?, 1),
        2 => Range::new(number(0)?, number(1)?, 1),
        _ => Range::new(number(0)?, number(1)?, number(2)?),
    }
}

fn read(
    cx: Context<'_>,
    name: &ast::Name,
    arguments: &[ast::Argument],
    is_streaming: bool,
) -> Result<Relation> {
    let function = function_name(name);
    // A stream has no path, and goes by its function in place of a format.
    let format = Some(&*function).filter(|own| *own != "read_files");
    let (mut paths, mut options) = (Vec::from_iter(format.map(|_| ".".to_owned())), Vec::new());
    for argument in arguments {
        let text = cx.text(cx.standalone(&argument.value)?)?.ok_or_else(|| {
            let message = format!("the arguments of {function} must be constants, and not null");
            mistake("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", message)
                .at(argument.value.position.clone())
        })?;
        match &argument.name {
            Some(name) if !name.eq_ignore_ascii_case("path") => options.push((name.clone(), text)),
            _ => paths.push(text),
        }
    }
    if format.is_some() && paths.len() > 1 {
        return Err(mistake(
            "WRONG_NUM_ARGS",
            format!("{function} takes named options, as in name => 'value'"),
        ));
    }
    let [path] = &paths[..] else {
        return Err(mistake("WRONG_NUM_ARGS", "read_files takes one path, and then named options")
            .hint("as in read_files('landing/orders', format => 'csv')"));
    };
    let (options, settings, position) = (&options[..], cx.settings, &name.position);
    let request =
        FilesRequest { format, path, options, settings, is_streaming, as_of: None, position };
    Ok(scan(cx.catalog.files(&request)?, &[], is_streaming, position))
}
