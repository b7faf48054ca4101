//! A compiled expression: kernels in postfix order, so that nothing recurses however long it is.

use std::ops::Range;
use std::time::{SystemTime, UNIX_EPOCH};

use penstock_core::{Error, NodeContext, Result};

use crate::value::{Outcome, Value};
use crate::workspace::Workspace;

/// Few enough rows that a kernel's operands stay in the processor's cache.
const STRIDE: usize = 512;

/// One row of a kernel's operands.
pub struct Row<'r, 'a> {
    /// A column of one value stands for that value in every row.
    columns: &'r [Vec<Value<'a>>],
    row: usize,
    pub space: &'a Workspace,
}

impl<'a> Row<'_, 'a> {
    pub fn count(&self) -> usize {
        self.columns.len()
    }

    /// Null for an operand that is left out.
    #[inline]
    pub fn raw(&self, index: usize) -> Value<'a> {
        let value = self.columns.get(index).and_then(|all| all.get(self.row).or(all.first()));
        value.copied().unwrap_or(Value::Null)
    }

    #[inline]
    pub fn value(&self, index: usize) -> Outcome<'a> {
        match self.raw(index) {
            Value::Error(error) => Err(error),
            value => Ok(value),
        }
    }
}

type Loop = dyn for<'a> Fn(&[Vec<Value<'a>>], usize, &'a Workspace) -> Vec<Value<'a>> + Send + Sync;

/// A loop over columns, compiled for one function.
pub struct Kernel {
    run: Box<Loop>,
    is_random: bool,
}

impl Kernel {
    pub fn new(
        function: impl for<'a> Fn(&Row<'_, 'a>) -> Outcome<'a> + Send + Sync + 'static,
    ) -> Self {
        let run: Box<Loop> = Box::new(move |columns, len, space| {
            let results = (0..len).map(|row| function(&Row { columns, row, space }));
            results.map(|result| result.unwrap_or_else(Value::Error)).collect()
        });
        Self { run, is_random: false }
    }

    /// Makes it run for every row, even where its operands are constant.
    pub fn random(self) -> Self {
        Self { is_random: true, ..self }
    }
}

enum Instruction {
    Constant(Value<'static>),
    Text(String),
    Input(usize),
    Call { kernel: Kernel, operands: usize },
}

pub struct Code(Vec<Instruction>);

impl Code {
    pub fn constant(value: Value<'static>) -> Self {
        Self(vec![Instruction::Constant(value)])
    }

    pub fn text(text: String) -> Self {
        Self(vec![Instruction::Text(text)])
    }

    pub fn input(index: usize) -> Self {
        Self(vec![Instruction::Input(index)])
    }

    pub fn call(kernel: Kernel, operands: impl IntoIterator<Item = Self>) -> Self {
        let mut rest = operands.into_iter();
        let first = rest.next();
        let mut operands = usize::from(first.is_some());
        let mut all = first.map_or_else(Vec::new, |first| first.0);
        for operand in rest {
            all.extend(operand.0);
            operands += 1;
        }
        all.push(Instruction::Call { kernel, operands });
        Self(all)
    }

    /// Gives the outermost call one more operand.
    pub fn with_operand(mut self, operand: Self) -> Self {
        if let Some(Instruction::Call { kernel, operands }) = self.0.pop() {
            self.0.extend(operand.0);
            self.0.push(Instruction::Call { kernel, operands: operands + 1 });
        }
        self
    }

    pub fn literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [Instruction::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn is_input(&self) -> bool {
        matches!(self.0.as_slice(), [Instruction::Input(_)])
    }

    pub fn run<'a>(
        &'a self,
        inputs: &[Vec<Value<'a>>],
        len: usize,
        space: &'a Workspace,
        cx: &NodeContext,
    ) -> Result<Vec<Value<'a>>> {
        let mut results = Vec::with_capacity(len);
        while results.len() < len {
            let rows = results.len()..len.min(results.len() + STRIDE);
            match self.run_stride(inputs, rows.clone(), space, cx)?.as_slice() {
                [constant] => results.resize(rows.end, *constant),
                values => results.extend_from_slice(values),
            }
        }
        Ok(results)
    }

    fn run_stride<'a>(
        &'a self,
        inputs: &[Vec<Value<'a>>],
        rows: Range<usize>,
        space: &'a Workspace,
        cx: &NodeContext,
    ) -> Result<Vec<Value<'a>>> {
        let mut stack: Vec<Vec<Value<'a>>> = Vec::new();
        for instruction in &self.0 {
            let column = match instruction {
                Instruction::Constant(value) => vec![*value],
                Instruction::Text(text) => vec![Value::Text(text)],
                Instruction::Input(index) => inputs[*index][rows.clone()].to_vec(),
                Instruction::Call { kernel, operands } => {
                    cx.run().check()?;
                    let operands = stack.split_off(stack.len() - operands);
                    let varies = kernel.is_random || operands.iter().any(|all| all.len() > 1);
                    let column =
                        (kernel.run)(&operands, if varies { rows.len() } else { 1 }, space);
                    space.check()?;
                    column
                }
            };
            stack.push(column);
        }
        stack.pop().ok_or_else(|| Error::internal("an expression has no code"))
    }
}

/// Milliseconds since 1970.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}
