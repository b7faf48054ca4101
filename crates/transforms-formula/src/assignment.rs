//! Runs expressions over a batch, one after another, and stores each result in a field.

use arrow::array::ArrayRef;
use arrow::compute::is_not_null;
use arrow::compute::kernels::zip::zip;
use penstock_core::{Batch, Error, Failure, Failures, NodeContext, Result, Task, closest, quoted};
use penstock_hop_model::Located;
use penstock_hop_pipeline::{PlanContext, Step};
use penstock_hop_values::{Converter, Field, Rules, Schema, Value as HopValue, ValueType, nulls};

use crate::code::Code;
use crate::value::{Outcome, Value, array_of, values_of};
use crate::workspace::Workspace;

/// A field that an expression reads.
struct Input {
    index: usize,
    field: Field,
    /// From how it is stored to what the expression takes.
    converters: Vec<Converter>,
}

/// The fields that an expression can read, and those that it does.
pub struct Scope<'a> {
    pub cx: &'a PlanContext<'a>,
    pub fields: &'a Schema,
    inputs: Vec<Input>,
}

impl<'a> Scope<'a> {
    pub fn new(cx: &'a PlanContext<'a>, fields: &'a Schema) -> Self {
        Self { cx, fields, inputs: Vec::new() }
    }

    pub fn read(&mut self, index: usize, kind: ValueType) -> Result<Code> {
        if let Some(known) = self.inputs.iter().position(|input| input.index == index) {
            return Ok(Code::input(known));
        }
        let (stored, rules) = (&self.fields[index], self.cx.rules());
        if self.cx.input().get(index).is_some_and(|input| input.id == stored.id) {
            self.cx.main().column_at(index)?;
        }
        let mut field = stored.eager();
        let mut converters = Vec::new();
        if stored.lazy.is_some() {
            converters.push(Converter::new(rules, stored, &field)?);
        }
        if kind != field.kind {
            converters.push(Converter::to_type(rules, &field, kind)?);
            field.kind = kind;
        }
        self.inputs.push(Input { index, field, converters });
        Ok(Code::input(self.inputs.len() - 1))
    }

    pub fn missing(&self, name: &str) -> Error {
        let error = Error::on_first_row(format!("there is no field {name:?}"));
        let names = || self.fields.iter().map(|field| field.name.as_str());
        let other_case = self.fields.field(name).map(|field| field.name.as_str());
        match other_case.or_else(|| closest(name, names())) {
            Some(similar) => error.hint(format!("did you mean {similar:?}?")),
            None => error,
        }
    }

    /// `admit` makes a column into what the language sees, and may fail rows with an error value.
    pub fn finish(self, code: Code, text: &str, admit: Admit) -> Expression {
        let rules = self.cx.rules().clone();
        Expression { code, inputs: self.inputs, text: quoted(text.trim()), admit, rules }
    }
}

pub type Admit = fn(&mut [Value], &Field, &Workspace, &mut Failures);

pub struct Expression {
    code: Code,
    inputs: Vec<Input>,
    text: String,
    admit: Admit,
    rules: Rules,
}

impl Expression {
    /// Hands `consume` what `settle` makes of each result. A row that fails is null there.
    pub fn evaluate<T>(
        &self,
        batch: &Batch,
        cx: &NodeContext,
        failures: &mut Failures,
        settle: impl for<'a> Fn(Value<'a>, &'a Workspace) -> Outcome<'a>,
        consume: impl FnOnce(&[Value], &mut Failures) -> Result<T>,
    ) -> Result<T> {
        let mut arrays = Vec::new();
        for Input { index, converters, .. } in &self.inputs {
            let stored = batch.column(*index).clone();
            arrays.push(converters.iter().try_fold(stored, |all, to| to.convert(&all, failures))?);
        }
        let space = Workspace::new(cx, self.rules.zone, self.rules.locale);
        let mut columns = Vec::new();
        for (array, input) in arrays.iter().zip(&self.inputs) {
            let mut column = values_of(array, input.field.kind)?;
            (self.admit)(&mut column, &input.field, &space, failures);
            columns.push(column);
        }
        let mut results = self.code.run(&columns, batch.len(), &space, cx)?;
        for (row, result) in results.iter_mut().enumerate() {
            *result = settle(*result, &space).unwrap_or_else(|reason| {
                failures.push(Failure::new(row, self.describe(reason, &arrays, row)));
                Value::Null
            });
        }
        space.check()?;
        consume(&results, failures)
    }

    #[cold]
    fn describe(&self, reason: &str, arrays: &[ArrayRef], row: usize) -> String {
        const LISTED: usize = 6;
        let operands = self.inputs.iter().zip(arrays).take(LISTED).map(|(input, array)| {
            let Field { name, kind, .. } = &input.field;
            match HopValue::at(array, *kind, row) {
                Ok(HopValue::Null) | Err(_) => format!("{name} = null"),
                Ok(value) => format!("{name} = {}", quoted(&value.to_java_string(self.rules.zone))),
            }
        });
        match Vec::from_iter(operands).join(", ").as_str() {
            "" => format!("{} gives {reason}", self.text),
            operands => format!("{} with {operands} gives {reason}", self.text),
        }
    }
}

/// What the settings of Formula and Janino have in common.
pub struct Definition<'a> {
    pub name: &'a str,
    pub text: &'a Located<String>,
    pub kind: ValueType,
    pub length: Option<i32>,
    pub precision: Option<i32>,
    pub replaces: &'a str,
}

/// Checks a result, given the type that is declared for it, and makes it fit for a column.
pub type Settle = for<'a> fn(Value<'a>, ValueType, &'a Workspace) -> Outcome<'a>;

struct Assignment {
    expression: Expression,
    name: String,
    declared: ValueType,
    index: usize,
    field: Field,
    /// From each type that a result may have.
    converters: Vec<(ValueType, Converter)>,
}

pub struct Assignments {
    pub error_code: &'static str,
    pub names_failed_field: bool,
    pub settle: Settle,
    /// The types that results can have, given the declared one.
    pub result_kinds: fn(ValueType) -> Vec<ValueType>,
}

impl Assignments {
    pub fn plan<'d>(
        self,
        cx: &PlanContext,
        definitions: impl Iterator<Item = Definition<'d>>,
        compile: impl Fn(usize, Scope) -> Result<Expression>,
    ) -> Result<Step> {
        let mut output = cx.input().clone();
        let mut assignments = Vec::new();
        for (number, definition) in definitions.enumerate() {
            let name = [definition.name, definition.replaces].into_iter().find(|n| !n.is_empty());
            let name = name.ok_or_else(|| Error::on_first_row("a formula has no field name"))?;
            let expression = compile(number, Scope::new(cx, &output))
                .map_err(|error| located(error, cx, definition.text, &format!("{name:?}")))?;
            let index = definition.place(cx, &mut output)?;
            let field = output[index].clone();
            let declared = definition.kind.or(field.kind);
            let from =
                |kind| Ok((kind, Converter::new(cx.rules(), &Field::new(name, kind), &field)?));
            let converters =
                (self.result_kinds)(declared).into_iter().map(from).collect::<Result<_>>()?;
            let name = name.to_owned();
            assignments.push(Assignment { expression, name, declared, index, field, converters });
        }
        let task = Task::map(move |batch, out| {
            let (mut result, mut failures) = (batch.clone(), Failures::new());
            for assignment in &assignments {
                let column = assignment.run(&result, self.settle, out.cx(), &mut failures)?;
                match assignment.index < result.columns().len() {
                    true => result.replace(assignment.index, column),
                    false => result = result.append([column]),
                }
                for failure in failures.iter_mut().filter(|failure| failure.code.is_none()) {
                    failure.description.insert_str(0, &format!("for {:?}, ", assignment.name));
                    failure.field = self.names_failed_field.then(|| assignment.name.clone());
                    failure.code = Some(self.error_code.to_owned());
                }
            }
            out.emit_checked(&batch, result, failures)
        });
        Ok(Step::new(output, task))
    }
}

/// Says in which expression, and on which line of the file, compiling failed.
pub fn located(error: Error, cx: &PlanContext, text: &Located<String>, name: &str) -> Error {
    let error = error.context(format!("the expression for {name}"));
    if text.line == 0 { error } else { error.at(cx.position(text.line)) }
}

impl Definition<'_> {
    /// Adds the field to `output`, or renews the one that is replaced.
    fn place(&self, cx: &PlanContext, output: &mut Schema) -> Result<usize> {
        let describe = |field: Field| {
            let (length, precision) = (self.length.unwrap_or(-1), self.precision.unwrap_or(-1));
            field.with_length(length, precision).with_origin(cx.name())
        };
        if self.replaces.is_empty() {
            if self.kind == ValueType::None {
                return Err(Error::on_first_row(format!("{:?} has no value type", self.name)));
            }
            return Ok(output.push(describe(Field::new(self.name, self.kind))));
        }
        let index = output.index_of(self.replaces);
        let index = index.ok_or_else(|| Scope::new(cx, output).missing(self.replaces))?;
        let field = describe(output[index].eager().with_fresh_id());
        output.update(index, |replaced| *replaced = field);
        Ok(index)
    }
}

impl Assignment {
    fn run(
        &self,
        batch: &Batch,
        settle: Settle,
        cx: &NodeContext,
        failures: &mut Failures,
    ) -> Result<ArrayRef> {
        self.expression.evaluate(
            batch,
            cx,
            failures,
            |value, space| settle(value, self.declared, space),
            |results, failures| self.store(results, failures),
        )
    }

    fn store(&self, results: &[Value], failures: &mut Failures) -> Result<ArrayRef> {
        let mut column: Option<ArrayRef> = None;
        for (kind, converter) in &self.converters {
            if results.iter().any(|result| result.kind() == Some(*kind)) {
                let mut part = array_of(results, *kind);
                if *kind != self.field.kind {
                    part = converter.convert(&part, failures)?;
                }
                column = Some(match column {
                    Some(others) => zip(&is_not_null(&part)?, &part, &others)?,
                    None => part,
                });
            }
        }
        Ok(column.unwrap_or_else(|| nulls(&self.field, results.len())))
    }
}
