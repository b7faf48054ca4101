//! The functions that reach the pipeline or the workflow: variables, logs, fields and rows.

use std::cell::RefMut;
use std::io::Write;

use penstock_core::{Error, Failure, LogLevel, Result, quoted, redact};
use penstock_hop_model::{Variables, password};
use penstock_hop_pipeline::{Scope, ScopeKind};
use penstock_hop_values::{Field, Value, ValueType};
use rquickjs::convert::List;

use super::{ANY_NUMBER, Call, Native, Reply, native};
use crate::rows::Collector;

pub(super) const READERS: &[Native] = &[
    native("getVariable", 2..=2, |c| own_variable(c, c.text(1)?)),
    native("getEnvironmentVar", 1..=1, |c| own_variable(c, String::new())),
    native("resolveVariable", 1..=1, |c| {
        let text = c.text(0)?;
        c.reply(c.env.variables.borrow().try_resolve(&text)?)
    })
    .or_null(1),
    native("getPipelineName", 0..=ANY_NUMBER, |c| c.reply(c.env.scope.name.as_str())),
    native("Alert", 0..=ANY_NUMBER, |c| c.reply("")),
];

pub(super) const FUNCTIONS: &[Native] = &[
    native("setVariable", 3..=3, |c| set_with_reach(c, &c.text(2)?)),
    native("setEnvironmentVar", 2..=2, |c| set_with_reach(c, "s")),
    native("writeToLog", 1..=2, write_to_log).or_null(2),
    native("print", 0..=ANY_NUMBER, |c| print(c, "")),
    native("println", 0..=ANY_NUMBER, |c| print(c, "\n")),
    native("getProcessCount", 1..=1, |c| {
        let kind = c.text(0)?.to_lowercase();
        c.reply(collector(c)?.count(&kind))
    }),
    native("putRow", 1..=1, |c| {
        let layout = collector(c)?.layout();
        let row = c.js.row(&c.get(0), &layout.output)?;
        c.reply(collector(c)?.put(&row)?)
    }),
    native("LoadScriptFromTab", 0..=ANY_NUMBER, load_tabs),
];

/// The first argument of those about variables counts the callers above the pipeline or workflow,
/// and is -1 for the transform or action itself.
pub(super) const INTERNAL: &[Native] = &[
    native("variable", 2..=2, |c| c.reply_or_null(variables(c)?.get(&c.text(1)?))),
    native("variableNames", 1..=1, |c| {
        c.reply(Vec::from_iter(variables(c)?.iter().map(|(name, _)| name)))
    }),
    native("resolve", 2..=2, |c| c.reply(variables(c)?.try_resolve(&c.text(1)?)?)).or_null(2),
    native("assign", 3..=3, assign),
    native("scopeName", 1..=1, |c| c.reply_or_null(scope(c)?.map(|scope| scope.name.as_str()))),
    native("isWorkflow", 1..=1, |c| {
        c.reply_or_null(scope(c)?.map(|scope| scope.kind == ScopeKind::Workflow))
    }),
    native("decrypt", 1..=1, |c| {
        let stored = c.text(0)?;
        c.reply(password(&c.env.variables.borrow(), &stored)?.expose())
    })
    .or_null(1),
    native("logs", 1..=1, |c| {
        c.reply(c.env.run.logs(LogLevel::parse(&c.text(0)?).unwrap_or_default()))
    }),
    native("log", 2..=2, |c| log(c, LogLevel::parse(&c.text(0)?).unwrap_or_default(), 1)),
    native("describeField", 1..=1, describe_field),
    native("newField", 2..=2, |c| {
        c.reply(c.env.register_field(Field::new(c.text(0)?, value_type(c, 1)?)))
    }),
    native("readAs", 3..=3, read_as),
    native("previousRows", 0..=0, previous_rows),
    native("putError", 4..=4, put_error),
    native("refuse", 1..=1, |c| {
        Err(Error::unsupported(format!("the script uses {}, which is not implemented", c.text(0)?)))
    }),
    native("loadClasses", 0..=0, |c| c.reply(c.js.load_java_classes()?)),
];

fn collector<'a>(call: &Call<'a, '_>) -> Result<RefMut<'a, Collector>> {
    let collector = call.env.collector.as_ref().and_then(|shared| shared.try_borrow_mut().ok());
    collector.ok_or_else(|| Error::bad_value("there are no rows here"))
}

fn scope<'a>(call: &Call<'a, '_>) -> Result<Option<&'a Scope>> {
    Ok(usize::try_from(call.truncated(0)?).ok().and_then(|level| call.env.scope.chain().nth(level)))
}

fn variables(call: &Call) -> Result<Variables> {
    Ok(scope(call)?.map_or_else(|| call.env.variables.borrow().clone(), Scope::variables))
}

fn own_variable<'js>(call: &Call<'_, 'js>, default: String) -> Reply<'js> {
    let name = call.text(0)?;
    call.reply(call.env.variables.borrow().get(&name).unwrap_or(&default))
}

fn assign<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let (name, value) = (call.text(1)?, call.optional_text(2)?);
    let change = |variables: &mut Variables| match &value {
        Some(value) => variables.set(&name, value),
        None => variables.remove(&name),
    };
    match scope(call)? {
        Some(scope) => scope.update(change),
        None => change(&mut call.env.variables.borrow_mut()),
    }
    call.reply(())
}

fn set_with_reach<'js>(call: &Call<'_, 'js>, reach: &str) -> Reply<'js> {
    let (name, value, scope) = (call.text(0)?, call.text(1)?, &call.env.scope);
    let set_in = |scopes: usize| {
        scope
            .chain()
            .take(scopes)
            .for_each(|scope| scope.update(|variables| variables.set(&name, &value)));
    };
    match reach {
        "p" => set_in(2),
        "g" => set_in(3),
        "r" => set_in(usize::MAX),
        "s" => scope.set_everywhere(&call.env.run, &name, &value),
        _ => {
            return Err(Error::bad_value(format!(
                "the scope {} is not s, r, p or g",
                quoted(reach)
            )));
        }
    }
    call.env.variables.borrow_mut().set(&name, &value);
    call.reply(())
}

fn log<'js>(call: &Call<'_, 'js>, level: LogLevel, message: usize) -> Reply<'js> {
    call.env.run.log(level, &call.env.subject, &call.text(message)?);
    call.reply(())
}

fn write_to_log<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let code = if call.count() == 2 { call.text(0)?.to_lowercase() } else { "d".to_owned() };
    let level = match code.as_str() {
        "e" => LogLevel::Error,
        "m" => LogLevel::Minimal,
        "b" => LogLevel::Basic,
        "l" => LogLevel::Detailed,
        "d" => LogLevel::Debug,
        "r" => LogLevel::Rowlevel,
        _ => LogLevel::Nothing,
    };
    log(call, level, call.count() - 1)
}

fn print<'js>(call: &Call<'_, 'js>, end: &str) -> Reply<'js> {
    let text = (0..call.count()).map(|index| call.text(index)).collect::<Result<String>>()?;
    let written = write!(std::io::stdout(), "{}{end}", redact(&text));
    call.reply(written.map_err(|cause| Error::io("write to", "the standard output", cause))?)
}

/// Hop passes over a tab that is missing or that fails, so those only give a warning.
fn load_tabs<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    for index in 0..call.count() {
        let name = call.text(index)?;
        let loaded = match call.env.tabs.iter().rfind(|tab| tab.name == name) {
            Some(tab) => call.js.evaluate(&tab.script).map(drop),
            None => Err(Error::bad_value("there is no such tab")),
        };
        if let Err(error) = loaded {
            call.env.check()?;
            let message = format!(
                "'{}': the tab {name:?} was not loaded: {}",
                call.env.subject, error.message
            );
            call.env.run.report(&Error::warning(message));
        }
    }
    call.reply(())
}

fn value_type(call: &Call, index: usize) -> Result<ValueType> {
    let name = call.text(index)?;
    ValueType::parse(&name)
        .ok_or_else(|| Error::bad_value(format!("{} is not a type", quoted(&name))))
}

fn describe_field<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let field = call.env.field(call.truncated(0)? as usize)?;
    let precision = field.effective_precision();
    let Field { name, kind, length, mask, origin, .. } = field;
    call.reply(List((name, kind.name(), kind.number(), length, precision, mask, origin)))
}

/// Converts a field's value as `getString`, `getInteger` and the like do.
fn read_as<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let number = call.truncated(0)? as usize;
    let value = call.js.result(&call.get(1), &call.env.field(number)?)?;
    call.js.java(&call.env.converter(number, value_type(call, 2)?)?.convert_value(&value)?)
}

fn previous_rows<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let (previous, mut rows) = (&call.env.previous_rows, Vec::new());
    for batch in &previous.batches {
        for row in 0..batch.len() {
            call.env.check()?;
            let columns = previous.schema.iter().zip(batch.columns());
            let cells =
                columns.map(|(field, column)| call.js.java(&Value::at(column, field.kind, row)?));
            rows.push(call.reply(cells.collect::<Result<Vec<_>>>()?)?);
        }
    }
    call.reply(rows)
}

fn put_error<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let failure = Failure {
        count: call.truncated(0)?,
        field: call.optional_text(2)?,
        code: call.optional_text(3)?,
        ..Failure::new(0, call.optional_text(1)?.unwrap_or_default())
    };
    call.reply(collector(call)?.reject(failure)?)
}
