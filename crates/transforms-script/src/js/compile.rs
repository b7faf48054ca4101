//! Compiles a script once to run it many times, and turns what it throws into an error.

use std::ffi::CString;

use penstock_core::{Code, Error, Position, Result, quoted};
use rquickjs::{Coerced, Ctx, Value, qjs};

use super::engine::with_bare_engine;
use crate::source::Script;

/// Starts the name under which a script shows in stack traces: `hop@LINE@FILE`.
const MARK: &str = "hop@";

pub struct Compiled<'js> {
    pub(super) bytecode: Value<'js>,
    pub(super) script: Script,
}

pub(super) fn bytecode_of<'js>(ctx: &Ctx<'js>, script: &Script) -> Result<Value<'js>> {
    let Position { file, line, .. } = &script.position;
    let name =
        CString::new(format!("{MARK}{}@{file}", line.unwrap_or(1))).map_err(Error::invalid)?;
    let (text, length) = (format!("{}\0", script.text), script.text.len() as _);
    let flags = (qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY) as i32;
    let context = ctx.as_raw().as_ptr();
    // SAFETY: both texts end in a zero and outlive the call, whose result is ours to own.
    let bytecode = unsafe {
        let raw = qjs::JS_Eval(context, text.as_ptr().cast(), length, name.as_ptr(), flags);
        Value::from_raw(ctx.clone(), raw)
    };
    unless_thrown(bytecode, script)
}

impl<'js> Compiled<'js> {
    /// Runs it in the global scope, and returns the value of its last statement.
    pub(super) fn run(&self) -> Result<Value<'js>> {
        let ctx = self.bytecode.ctx();
        let context = ctx.as_raw().as_ptr();
        // SAFETY: the call consumes the reference that is added for it, and its result is ours.
        let result = unsafe {
            let bytecode = qjs::JS_DupValue(context, self.bytecode.as_raw());
            Value::from_raw(ctx.clone(), qjs::JS_EvalFunction(context, bytecode))
        };
        unless_thrown(result, &self.script)
    }
}

pub fn check_syntax(script: &Script, code: Code) -> Result<()> {
    with_bare_engine(|ctx| {
        bytecode_of(ctx, script).map(drop).map_err(|error| error.with_code(code))
    })
}

fn unless_thrown<'js>(result: Value<'js>, script: &Script) -> Result<Value<'js>> {
    if !result.is_exception() {
        return Ok(result);
    }
    let error = thrown(result.ctx());
    Err(match error.position.as_ref().and_then(|position| script.line_at(position)) {
        Some(line) => error.hint(format!("the line is {}", quoted(line.trim()))),
        None => error.at(script.position.clone()),
    })
}

/// Takes the pending exception.
fn thrown(ctx: &Ctx) -> Error {
    let exception = ctx.catch();
    let text = exception.get::<Coerced<String>>().map(|text| text.0);
    let error = Error::bad_value(text.unwrap_or_else(|_| "the script threw an object".to_owned()));
    let stack = exception.as_object().and_then(|object| object.get::<_, String>("stack").ok());
    match stack.iter().flat_map(|stack| stack.lines()).find_map(position_in) {
        Some(position) => error.at(position),
        None => error,
    }
}

/// Reads a frame such as `at f (hop@20@main.hpl:3:14)`.
fn position_in(frame: &str) -> Option<Position> {
    let (first_line, place) = frame.split_once(MARK)?.1.split_once('@')?;
    let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
    let line = first_line.parse::<u64>().ok()? + line.parse::<u64>().ok()?;
    Some(Position::new(file, line.saturating_sub(1)))
}

pub trait Caught<T> {
    fn caught(self, ctx: &Ctx) -> Result<T>;
}

impl<T> Caught<T> for rquickjs::Result<T> {
    fn caught(self, ctx: &Ctx) -> Result<T> {
        self.map_err(
            |error| if error.is_exception() { thrown(ctx) } else { Error::bad_value(error) },
        )
    }
}
