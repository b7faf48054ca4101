//! Runs a Calculator's lines on a batch.

use std::sync::Arc;

use arrow::array::ArrayRef;
use penstock_core::{Batch, Failures, Kernel, NodeContext, Output, Result, unused_column};
use penstock_hop_pipeline::{Column, Demand, PlanContext};
use penstock_hop_values::{Converter, Field, Formatter, Schema, ValueType, Zone, nulls};

use crate::calculator::{Calculation, Calculator};
use crate::function::Function;
use crate::functions;
use crate::program::{Call, Compute, Read};
use crate::rows::Rows;

pub struct CalculatorKernel {
    pub lines: Vec<Line>,
    pub zone: Zone,
}

impl Kernel for CalculatorKernel {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let mut results = Vec::with_capacity(self.lines.len());
        for (line, is_needed) in self.lines.iter().zip(self.needed()) {
            results.push(match is_needed {
                true => line.calculate(&batch, &results, self.zone, out.cx(), &mut failures)?,
                false => unused_column(batch.len()),
            });
        }
        let kept = results.into_iter().zip(&self.lines).filter(|(_, line)| line.demand.is_some());
        out.emit_checked(&batch, batch.append(kept.map(|(result, _)| result)), failures)
    }
}

impl CalculatorKernel {
    /// The lines that are read or can fail, and those that they use.
    fn needed(&self) -> Vec<bool> {
        let mut needed = vec![false; self.lines.len()];
        for (index, line) in self.lines.iter().enumerate().rev() {
            needed[index] |= line.can_fail || line.demand.as_ref().is_some_and(Demand::is_wanted);
            for operand in &line.operands {
                if let Source::Line(used) = operand.source {
                    needed[used] |= needed[index];
                }
            }
        }
        needed
    }
}

/// One compiled calculation.
pub struct Line {
    operands: Vec<Operand>,
    /// The operands as the function gets them.
    fields: Vec<Field>,
    compute: Compute,
    /// What the function gives, before `converter` makes it the target's type.
    result: Field,
    converter: Converter,
    can_fail: bool,
    /// `None` if the field is removed.
    demand: Option<Demand>,
}

impl Line {
    /// `scope` has the input's fields, and then those of all lines.
    pub fn new(
        cx: &PlanContext,
        settings: &Calculator,
        calculation: &Calculation,
        scope: &Schema,
        target: &Field,
        demand: Option<Demand>,
    ) -> Result<Self> {
        let places = places(cx, calculation, scope)?;
        let absent = Field::new("C", ValueType::None);
        let fields =
            places.map(|place| place.and_then(|place| scope.get(place)).unwrap_or(&absent));
        let [a, b, c] = fields;
        let fails_without_file = settings.fails_without_file;
        let program =
            functions::compile(&Call { cx, calculation, a, b, c, target, fails_without_file })?;

        let result = calculation.field(program.result);
        let converter = Converter::new(cx.rules(), &result, target)?;
        let mut can_fail = program.can_fail || !always_converts(result.kind, target.kind);
        let (mut operands, mut read_fields) = (Vec::new(), Vec::new());
        for ((read, place), field) in program.reads.into_iter().zip(places).zip(fields) {
            let source = Source::new(cx, place)?;
            let (kind, reading) = Reading::new(cx, field, read)?;
            let is_lazy = match &source {
                Source::Input(column) => column.stored_field().stored_kind() != field.kind,
                Source::Line(_) | Source::Absent => false,
            };
            can_fail |= is_lazy || !always_converts(field.kind, kind);
            read_fields.push(Field::new(&field.name, kind));
            operands.push(Operand { source, field: field.clone(), reading });
        }
        Ok(Self {
            operands,
            fields: read_fields,
            compute: program.compute,
            result,
            converter,
            can_fail,
            demand,
        })
    }

    fn calculate(
        &self,
        batch: &Batch,
        earlier: &[ArrayRef],
        zone: Zone,
        cx: &NodeContext,
        failures: &mut Failures,
    ) -> Result<ArrayRef> {
        let operands = self.operands.iter().map(|operand| operand.read(batch, earlier, failures));
        let operands = &operands.collect::<Result<Vec<_>>>()?;
        let (fields, result) = (&self.fields, &self.result);
        let values = (self.compute)(&mut Rows {
            len: batch.len(),
            operands,
            fields,
            result,
            zone,
            cx,
            failures,
        })?;
        self.converter.convert(&values, failures)
    }
}

/// Where A, B and C are in `scope`.
fn places(
    cx: &PlanContext,
    calculation: &Calculation,
    scope: &Schema,
) -> Result<[Option<usize>; 3]> {
    let find = |name: &str| match name {
        "" => Ok(None),
        name => scope.index_of(name).map_or_else(|| cx.main().index_of(name), Ok).map(Some),
    };
    let a = if calculation.function == Function::Constant { None } else { find(&calculation.a)? };
    Ok([a, find(&calculation.b)?.or(Some(0)), find(&calculation.c)?])
}

fn always_converts(from: ValueType, to: ValueType) -> bool {
    use ValueType::{Date, Integer, Number};
    from == to || matches!((from, to), (Integer | Number | Date, Integer | Number))
}

struct Operand {
    source: Source,
    field: Field,
    reading: Reading,
}

impl Operand {
    fn read(
        &self,
        batch: &Batch,
        earlier: &[ArrayRef],
        failures: &mut Failures,
    ) -> Result<ArrayRef> {
        let values = match &self.source {
            Source::Input(column) => Some(column.try_values(batch, failures)?),
            Source::Line(line) => earlier.get(*line).cloned(),
            Source::Absent => None,
        };
        // A line that is not calculated yet is null.
        let values = values.unwrap_or_else(|| nulls(&self.field, batch.len()));
        match &self.reading {
            Reading::Unchanged => Ok(values),
            Reading::Converted(converter) => converter.convert(&values, failures),
            Reading::Formatted(formatter) => Ok(Arc::new(formatter.try_format(&values, failures)?)),
        }
    }
}

enum Source {
    Input(Box<Column>),
    Line(usize),
    Absent,
}

impl Source {
    fn new(cx: &PlanContext, place: Option<usize>) -> Result<Self> {
        let Some(place) = place else { return Ok(Self::Absent) };
        Ok(match place.checked_sub(cx.input().len()) {
            Some(line) => Self::Line(line),
            None => Self::Input(Box::new(cx.main().column_at(place)?)),
        })
    }
}

enum Reading {
    Unchanged,
    Converted(Converter),
    Formatted(Box<Formatter>),
}

impl Reading {
    /// Also gives the type that is read.
    fn new(cx: &PlanContext, field: &Field, read: Read) -> Result<(ValueType, Self)> {
        Ok(match read {
            Read::As(kind) => (kind, Self::Converted(Converter::to_type(cx.rules(), field, kind)?)),
            Read::JavaText if field.kind != ValueType::String => {
                (ValueType::String, Self::Formatted(Box::new(Formatter::java(cx.rules(), field)?)))
            }
            Read::JavaText | Read::Unchanged => (field.kind, Self::Unchanged),
        })
    }
}
