//! The native functions: Hop's built-in ones, and those that the prelude is built on.

mod dates;
mod files;
mod host;
mod java;
mod numbers;
mod texts;

use std::ops::RangeInclusive;

use penstock_core::{Error, Result, quoted};
use penstock_hop_values::{Locale, Value, round_half_up};
use rquickjs::function::Rest;
use rquickjs::{Ctx, Exception, Function, Object};

use super::{Caught, Dialect, Environment, Js};

type JsValue<'js> = rquickjs::Value<'js>;
type Reply<'js> = Result<JsValue<'js>>;
type Body = for<'a, 'js> fn(&Call<'a, 'js>) -> Reply<'js>;

const ANY_NUMBER: usize = usize::MAX;

/// Hop's functions that change nothing and read nothing outside.
static PURE: [&[Native]; 4] =
    [texts::FUNCTIONS, numbers::FUNCTIONS, dates::FUNCTIONS, host::READERS];
static WITH_EFFECTS: [&[Native]; 2] = [files::FUNCTIONS, host::FUNCTIONS];
static INTERNAL: [&[Native]; 2] = [host::INTERNAL, java::INTERNAL];

struct Native {
    name: &'static str,
    arity: RangeInclusive<usize>,
    /// A null among this many leading arguments gives null or NaN, and `undefined` gives itself.
    guarded: usize,
    null_gives_nan: bool,
    body: Body,
}

const fn native(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Native {
    Native { name, arity, guarded: 0, null_gives_nan: false, body }
}

impl Native {
    const fn or_null(self, guarded: usize) -> Self {
        Self { guarded, ..self }
    }

    const fn or_nan(self, guarded: usize) -> Self {
        Self { guarded, null_gives_nan: true, ..self }
    }

    fn call<'js>(&self, js: &Js<'js>, arguments: &[JsValue<'js>]) -> Reply<'js> {
        if !self.arity.contains(&arguments.len()) {
            let wanted = match (*self.arity.start(), *self.arity.end()) {
                (least, ANY_NUMBER) => format!("{least} or more"),
                (least, most) if least == most => least.to_string(),
                (least, most) => format!("{least} to {most}"),
            };
            let message =
                format!("the number of arguments is {}, and must be {wanted}", arguments.len());
            return Err(Error::bad_value(message));
        }
        let guarded = || arguments.iter().take(self.guarded);
        if guarded().any(JsValue::is_null) {
            if self.null_gives_nan { js.wrap(f64::NAN) } else { js.wrap(rquickjs::Null) }
        } else if guarded().any(JsValue::is_undefined) {
            js.wrap(())
        } else {
            (self.body)(&Call { js, env: &js.env, arguments })
        }
    }

    fn define<'js>(&'static self, js: &Js<'js>, owner: &Object<'js>) -> Result<()> {
        let env = js.env.clone();
        let body = move |ctx: Ctx<'js>, arguments: Rest<JsValue<'js>>| {
            let js = Js { ctx, env: env.clone() };
            self.call(&js, &arguments.0).map_err(|error| {
                env.note(&error);
                Exception::throw_message(&js.ctx, &format!("{}: {}", self.name, error.message))
            })
        };
        Function::new(js.ctx.clone(), body)
            .and_then(|body| owner.set(self.name, body))
            .caught(&js.ctx)
    }
}

fn all(groups: &'static [&'static [Native]]) -> impl Iterator<Item = &'static Native> {
    groups.iter().copied().flatten()
}

pub fn is_pure_function(name: &str) -> bool {
    all(&PURE).any(|native| native.name == name)
}

/// The prelude finds every function in `host`, where a script's variables cannot hide it.
pub(super) fn install<'js>(js: &Js<'js>, host: &Object<'js>) -> Result<()> {
    all(&INTERNAL).try_for_each(|native| native.define(js, host))?;
    let globals = js.ctx.globals();
    for native in all(&PURE).chain(all(&WITH_EFFECTS)) {
        native.define(js, host)?;
        if js.env.dialect == Dialect::ScriptValues {
            let function = host.get::<_, JsValue>(native.name);
            function.and_then(|function| globals.set(native.name, function)).caught(&js.ctx)?;
        }
    }
    Ok(())
}

/// One call of a native function, whose arguments are read as Rhino converts them.
struct Call<'a, 'js> {
    js: &'a Js<'js>,
    env: &'a Environment,
    arguments: &'a [JsValue<'js>],
}

impl<'js> Call<'_, 'js> {
    fn count(&self) -> usize {
        self.arguments.len()
    }

    fn get(&self, index: usize) -> JsValue<'js> {
        self.arguments
            .get(index)
            .cloned()
            .unwrap_or_else(|| JsValue::new_undefined(self.js.ctx.clone()))
    }

    fn is_absent(&self, index: usize) -> bool {
        self.arguments.get(index).is_none_or(|value| value.is_null() || value.is_undefined())
    }

    fn text(&self, index: usize) -> Result<String> {
        self.js.text(&self.get(index))
    }

    fn optional_text(&self, index: usize) -> Result<Option<String>> {
        (!self.is_absent(index)).then(|| self.text(index)).transpose()
    }

    fn number(&self, index: usize) -> Result<f64> {
        self.js.number(&self.get(index))
    }

    fn truncated(&self, index: usize) -> Result<i64> {
        Ok((self.number(index)? as i32).into())
    }

    fn rounded(&self, index: usize) -> Result<i64> {
        self.number(index).map(round_half_up)
    }

    fn date(&self, index: usize) -> Result<i64> {
        match self.js.millis(&self.get(index))? {
            Some(millis) => Ok(millis),
            None => Err(Error::bad_value(format!("{} is not a date", quoted(&self.text(index)?)))),
        }
    }

    /// The run's own, unless the argument names another.
    fn locale(&self, index: usize) -> Result<Locale> {
        let named =
            self.optional_text(index)?.map(|name| Locale::parse(&name).map_err(Error::unsupported));
        named.unwrap_or(Ok(self.env.rules.locale))
    }

    fn reply(&self, value: impl rquickjs::IntoJs<'js>) -> Reply<'js> {
        self.js.wrap(value)
    }

    fn reply_or_null(&self, value: Option<impl rquickjs::IntoJs<'js>>) -> Reply<'js> {
        value.map_or_else(|| self.reply(rquickjs::Null), |value| self.reply(value))
    }

    fn reply_date(&self, millis: i64) -> Reply<'js> {
        self.js.plain(&Value::Date(millis))
    }
}
