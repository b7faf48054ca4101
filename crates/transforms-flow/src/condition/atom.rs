//! A single comparison.

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute;
use penstock_core::{Batch, Code, Error, Failure, Failures, Result};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{
    Comparator, Comparison, Converter, Field, Formatter, Rules, Value, ValueType, is_null,
};

use super::text::{TextFunction, TextTest};
use super::{Condition, Constant, FindOperand, Function, Operand};

pub(super) struct Atom {
    left: Operand,
    parser: Converter,
    rules: Rules,
    kind: Kind,
}

enum Kind {
    Null {
        is_wanted: bool,
    },
    Compare {
        comparison: Comparison,
        comparator: Comparator,
        right: Right,
    },
    Text {
        test: TextTest,
        left: Box<Formatter>,
        right: Option<(usize, Box<Formatter>)>,
    },
    /// Why each row that gets here fails.
    Broken(String),
}

enum Right {
    Column(usize),
    /// One row.
    Constant(ArrayRef),
}

impl Atom {
    pub fn compile(
        condition: &Condition,
        cx: &PlanContext,
        find: FindOperand<'_>,
    ) -> Result<Option<Self>> {
        let find = |name: &str| if name.is_empty() { Ok(None) } else { find(name) };
        let (left, right) = (find(&condition.left_field)?, find(&condition.right_field)?);
        let Some(left) = left else { return Ok(None) };
        let kind = match Kind::compile(condition, cx, &left.field.eager(), right) {
            Ok(kind) => kind,
            Err(error) if error.code == Code::Unsupported => return Err(error),
            Err(error) => {
                let message =
                    format!("cannot test the field {:?}: {}", left.field.name, error.message);
                cx.warn(Error::on_first_row(&message));
                Kind::Broken(message)
            }
        };
        let parser = Converter::parsing(cx.rules(), &left.field)?;
        let left = Operand { field: left.field.eager(), ..left };
        Ok(Some(Self { left, parser, rules: cx.rules().clone(), kind }))
    }

    pub fn decide(
        &self,
        batch: &Batch,
        open: &BooleanBuffer,
        failures: &mut Failures,
    ) -> Result<BooleanBuffer> {
        let left = self.parser.convert(&only(batch.column(self.left.index), open)?, failures)?;
        let has_value = || Ok::<_, Error>(!is_null(&self.rules, &self.left.field, &left)?.values());
        match &self.kind {
            Kind::Null { is_wanted: true } => Ok(!&has_value()?),
            Kind::Null { is_wanted: false } => has_value(),
            Kind::Compare { comparison, comparator, right } => {
                // Null is the least value, and yet never less than anything.
                let open = match comparison {
                    Comparison::Less | Comparison::LessOrEqual => open & &has_value()?,
                    _ => open.clone(),
                };
                let right = match right {
                    Right::Column(index) => {
                        comparator.right_keys(&only(batch.column(*index), &open)?, failures)?
                    }
                    Right::Constant(key) => key.clone(),
                };
                let left = comparator.left_keys(&left, failures)?;
                Ok(comparator.test_keys(*comparison, &left, &right)?.values() & &open)
            }
            Kind::Text { test, left: formatter, right } => {
                let open = if test.skips_empty() { open & &has_value()? } else { open.clone() };
                let texts = formatter.try_format(&only(&left, &open)?, failures)?;
                let read = |(index, formatter): &(usize, Box<Formatter>)| {
                    formatter.try_format(&only(batch.column(*index), &open)?, failures)
                };
                let right = right.as_ref().map(read).transpose()?;
                test.decide(&texts, right.as_ref(), failures)
            }
            Kind::Broken(message) => {
                open.set_indices()
                    .take(1)
                    .for_each(|row| failures.push(Failure::new(row, message)));
                Ok(open.clone())
            }
        }
    }
}

/// Makes the other rows null, on which nothing fails.
fn only(values: &ArrayRef, rows: &BooleanBuffer) -> Result<ArrayRef> {
    if rows.count_set_bits() == rows.len() {
        return Ok(values.clone());
    }
    Ok(compute::nullif(values, &BooleanArray::new(!rows, None))?)
}

impl Kind {
    fn compile(
        condition: &Condition,
        cx: &PlanContext,
        left: &Field,
        right: Option<Operand>,
    ) -> Result<Self> {
        let right = || match (right, &condition.constant) {
            (Some(Operand { index, field }), _) => Ok((field, Right::Column(index))),
            (None, Some(constant)) if condition.right_field.is_empty() => constant.read(cx),
            _ => Err(Error::invalid("there is nothing on the right to compare it with")),
        };
        let rules = cx.rules();
        match condition.function {
            Function::IsNull => Ok(Self::Null { is_wanted: true }),
            Function::IsNotNull => Ok(Self::Null { is_wanted: false }),
            Function::Equal => Self::compare(rules, Comparison::Equal, left, right()?),
            Function::NotEqual => Self::compare(rules, Comparison::NotEqual, left, right()?),
            Function::Less => Self::compare(rules, Comparison::Less, left, right()?),
            Function::LessOrEqual => Self::compare(rules, Comparison::LessOrEqual, left, right()?),
            Function::Greater => Self::compare(rules, Comparison::Greater, left, right()?),
            Function::GreaterOrEqual => {
                Self::compare(rules, Comparison::GreaterOrEqual, left, right()?)
            }
            Function::Regexp => Self::text(rules, TextFunction::Regexp, left, right()?),
            Function::Like => Self::text(rules, TextFunction::Like, left, right()?),
            Function::InList => Self::text(rules, TextFunction::InList, left, right()?),
            Function::Contains => Self::text(rules, TextFunction::Contains, left, right()?),
            Function::StartsWith => Self::text(rules, TextFunction::StartsWith, left, right()?),
            Function::EndsWith => Self::text(rules, TextFunction::EndsWith, left, right()?),
            Function::True => Err(Error::internal("TRUE compares nothing")),
        }
    }

    fn compare(
        rules: &Rules,
        comparison: Comparison,
        left: &Field,
        right: (Field, Right),
    ) -> Result<Self> {
        let ascending = |field: &Field| Field { descending: false, ..field.clone() };
        let comparator = Comparator::new(rules, &ascending(left), &ascending(&right.0))?;
        let right = match right.1 {
            Right::Constant(value) => {
                let mut failures = Failures::new();
                let key = comparator.right_keys(&value, &mut failures)?;
                failures.check(&Batch::new(Vec::new(), 1))?;
                Right::Constant(key)
            }
            column => column,
        };
        Ok(Self::Compare { comparison, comparator, right })
    }

    fn text(
        rules: &Rules,
        function: TextFunction,
        left: &Field,
        right: (Field, Right),
    ) -> Result<Self> {
        let formatter = match function {
            TextFunction::InList => Formatter::new(rules, &right.0)?,
            _ => Formatter::compatible(rules, &right.0)?,
        };
        let (test, right) = match right.1 {
            Right::Column(index) => {
                (TextTest::per_row(function), Some((index, Box::new(formatter))))
            }
            Right::Constant(value) => (
                TextTest::constant(function, formatter.format(&value)?.iter().flatten().next())?,
                None,
            ),
        };
        Ok(Self::Text { test, left: Box::new(Formatter::compatible(rules, left)?), right })
    }
}

impl Constant {
    fn read(&self, cx: &PlanContext) -> Result<(Field, Right)> {
        let kind = self.kind.or(ValueType::String);
        let spelling = Field::new("constant", kind).with_mask(&self.mask);
        let value = match self.is_null || self.text.is_empty() {
            true => Value::Null,
            false => Converter::new(cx.rules(), &spelling.retyped(ValueType::String), &spelling)?
                .convert_value(&Value::String(cx.resolve(&self.text)))?,
        };
        let field = spelling.with_length(self.length.unwrap_or(-1), self.precision.unwrap_or(-1));
        Ok((field, Right::Constant(value.repeat(kind, 1)?)))
    }
}
