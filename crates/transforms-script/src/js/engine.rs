//! Starts an engine, within the limits of a run.

use std::rc::Rc;
use std::sync::LazyLock;

use datafusion_execution::memory_pool::MemoryConsumer;
use penstock_core::{Error, Result};
use rquickjs::function::IntoArgs;
use rquickjs::{Context, Ctx, FromJs, Function, Object, Persistent, Runtime, Value};

use super::compile::bytecode_of;
use super::heap::Heap;
use super::{Caught, Compiled, Environment, functions};
use crate::source::Script;

/// Half of the smallest stack that a script runs on.
const STACK_BYTES: usize = 4 << 20;

const VALUES: &str = include_str!("prelude/values.js");
const HOP: &str = include_str!("prelude/hop.js");
const CLASSES: &str = include_str!("prelude/classes.js");
const TRANSFORM: &str = include_str!("prelude/transform.js");
const ACTION: &str = include_str!("prelude/action.js");

/// Which of Hop's three homes for JavaScript a script was written for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Rhino with Hop's functions. Fields and the results of Java's methods are objects.
    ScriptValues,
    /// Graal, where Java's strings and numbers are JavaScript's own.
    SuperScript,
    /// Rhino in a workflow.
    Action,
}

#[derive(Clone)]
pub struct Js<'js> {
    pub ctx: Ctx<'js>,
    pub env: Rc<Environment>,
}

pub fn with_engine<T>(env: Environment, work: impl FnOnce(&Js) -> Result<T>) -> Result<T> {
    let env = Rc::new(env);
    let reservation = MemoryConsumer::new(env.subject.as_str()).register(&env.run.resources().pool);
    let runtime = Runtime::new_with_alloc(Heap::new(reservation, env.exhausted.clone()));
    let runtime = runtime.map_err(Error::internal)?;
    runtime.set_max_stack_size(STACK_BYTES);
    let watched = env.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || {
        // A long script must not keep the only core from a transform that would end the run.
        watched.run.resources().cores.give_way();
        watched.check().is_err()
    })));
    let result = Context::full(&runtime).map_err(Error::internal)?.with(|ctx| {
        let js = Js { ctx, env: env.clone() };
        let result = js.prepare().and_then(|()| work(&js));
        env.bytecode.clear();
        result
    });
    result.or_else(|error| env.check().and(Err(error)))
}

/// An engine that only compiles scripts, or runs our own.
pub(super) fn with_bare_engine<T>(work: impl FnOnce(&Ctx) -> Result<T>) -> Result<T> {
    let runtime = Runtime::new().map_err(Error::internal)?;
    Context::full(&runtime).map_err(Error::internal)?.with(|ctx| work(&ctx))
}

/// Whether scripts can use a Java package, class or static member, given by its full name.
pub fn provides_java(path: &str) -> Result<bool> {
    static PROVIDED: LazyLock<Result<Vec<String>>> = LazyLock::new(|| {
        with_bare_engine(|ctx| {
            let host = new_host(ctx)?;
            [VALUES, HOP, CLASSES].into_iter().try_for_each(|prelude| load(ctx, prelude))?;
            host.get::<_, Function>("providedPaths").and_then(|paths| paths.call(())).caught(ctx)
        })
    });
    Ok(PROVIDED.as_ref().map_err(Error::clone)?.iter().any(|known| known == path))
}

fn new_host<'js>(ctx: &Ctx<'js>) -> Result<Object<'js>> {
    let host = Object::new(ctx.clone()).caught(ctx)?;
    ctx.globals().prop("$host", host.clone()).caught(ctx)?;
    Ok(host)
}

/// A prelude keeps JavaScript's own classes even if a field is named like one, such as `Date`.
fn load(ctx: &Ctx, prelude: &str) -> Result<()> {
    const OWN: &str = "{ Array, Boolean, Date, Error, JSON, Map, Math, Number, Object, String }";
    let code = format!("((host, {OWN}) => {{{prelude}}})($host, $host.own ??= {OWN})");
    ctx.eval::<(), _>(code).caught(ctx)
}

impl<'js> Js<'js> {
    fn prepare(&self) -> Result<()> {
        let (ctx, dialect) = (&self.ctx, self.env.dialect);
        let host = new_host(ctx)?;
        host.set("isRhino", dialect != Dialect::SuperScript).caught(ctx)?;
        functions::install(self, &host)?;
        let own = if dialect == Dialect::Action { ACTION } else { TRANSFORM };
        [VALUES, HOP, own].into_iter().try_for_each(|prelude| load(ctx, prelude))
    }

    /// Few scripts use Java's classes, so they are loaded on demand.
    pub(super) fn load_java_classes(&self) -> Result<()> {
        load(&self.ctx, CLASSES)
    }

    /// Remembers the result, as a script may load another for each row.
    pub fn compile(&self, script: &Script) -> Result<Compiled<'js>> {
        if script.text.contains("RegExp.$") {
            self.host::<_, ()>("trackRegExpGroups", ())?;
        }
        let key = format!("{} {}", script.position, script.text);
        let save = || Ok(Persistent::save(&self.ctx, bytecode_of(&self.ctx, script)?));
        let saved = Persistent::clone(&*self.env.bytecode.get(&key, save)?);
        Ok(Compiled {
            bytecode: saved.restore(&self.ctx).caught(&self.ctx)?,
            script: script.clone(),
        })
    }

    /// A refusal, a limit or the end of the run fails it even if the script catches that.
    pub fn run(&self, script: &Compiled<'js>) -> Result<Value<'js>> {
        let result = script.run();
        match (self.env.check(), result) {
            (Ok(()), result) => result,
            (Err(fatal), result) => match result.err().and_then(|error| error.position.clone()) {
                Some(position) => Err(fatal.at(position)),
                None => Err(fatal),
            },
        }
    }

    pub fn evaluate(&self, script: &Script) -> Result<Value<'js>> {
        self.run(&self.compile(script)?)
    }

    /// Calls a function of the prelude.
    pub fn host<A: IntoArgs<'js>, R: FromJs<'js>>(&self, name: &str, arguments: A) -> Result<R> {
        let host = self.ctx.globals().get::<_, Object>("$host");
        host.and_then(|host| host.get::<_, Function>(name)?.call(arguments)).caught(&self.ctx)
    }
}
