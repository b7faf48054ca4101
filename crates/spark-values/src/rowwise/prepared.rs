//! What is compiled from a string argument, such as a pattern.

use penstock_core::Result;

use crate::{Expr, Value};

type Compile<T> = Box<dyn Fn(&str) -> Result<T> + Send + Sync>;

/// Compiles an argument once if it is constant, and otherwise whenever it differs from that of the
/// row before. The argument stays among the call's.
pub struct Prepared<T> {
    constant: Option<T>,
    compile: Compile<T>,
}

impl<T> Prepared<T> {
    /// A constant that does not compile fails at the first row that needs it.
    pub fn new(
        argument: &Expr,
        compile: impl Fn(&str) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let constant = match argument.constant() {
            Ok(Some(Value::String(text))) => compile(&text).ok(),
            _ => None,
        };
        Self { constant, compile: Box::new(compile) }
    }

    pub fn constant(&self) -> Option<&T> {
        self.constant.as_ref()
    }

    /// For one run of the kernel.
    pub fn cursor(&self) -> Cursor<'_, T> {
        Cursor { prepared: self, last: None }
    }
}

pub struct Cursor<'a, T> {
    prepared: &'a Prepared<T>,
    last: Option<(String, T)>,
}

impl<T> Cursor<'_, T> {
    /// `text` is the row's value of the argument.
    #[inline]
    pub fn get(&mut self, text: &str) -> Result<&T> {
        if let Some(constant) = &self.prepared.constant {
            return Ok(constant);
        }
        let current = match self.last.take() {
            Some(last) if last.0 == text => last,
            _ => (text.to_owned(), (self.prepared.compile)(text)?),
        };
        Ok(&self.last.insert(current).1)
    }
}
