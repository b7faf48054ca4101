//! Windows and their frames.

use penstock_core::{Error, Result};
use penstock_spark_values::operators::{self, Binary};
use penstock_spark_values::{Arguments, Binder, Column, Expr, Type, Value, common_type};
use penstock_sql_plan::{Frame, FrameBound, SortKey, Windowed, WindowedFunction};
use penstock_sql_syntax::ast;

use super::pending::WindowStep;
use super::{Clause, Inside, Resolver, is_incomparable};
use crate::context::{Context, mistake, suggesting};
use crate::scope::is_same_name;

/// The definition of a call's window.
pub fn window_of<'w>(
    over: &'w ast::Over,
    named: &'w [(ast::Name, ast::Window)],
) -> Result<&'w ast::Window> {
    let name = match over {
        ast::Over::Window(window) => return Ok(window),
        ast::Over::Named(name) => name.last(),
    };
    let found = named.iter().find(|own| is_same_name(own.0.last(), name));
    found.map(|own| &own.1).ok_or_else(|| {
        let error = mistake("MISSING_WINDOW_SPECIFICATION", format!("there is no window {name}"));
        suggesting(error, name, &Vec::from_iter(named.iter().map(|own| own.0.last())))
    })
}

/// Counts the rows of each partition from 1.
pub fn row_number(cx: Context<'_>) -> Result<(Column, Windowed)> {
    const NAME: &str = "row_number";
    let Some(Binder::Window(bind)) = cx.functions.get(NAME) else {
        return Err(Error::internal("row_number is missing"));
    };
    let call = bind(Arguments::new(NAME, Vec::new(), cx.settings))?;
    let column = Column::new(NAME, call.data_type.clone());
    let frame = Frame { start: FrameBound::Unbounded, end: FrameBound::Rows(0) };
    Ok((column, Windowed { function: WindowedFunction::Window(call), frame }))
}

impl Resolver<'_> {
    pub(super) fn window(
        &mut self,
        name: &str,
        call: &ast::Call,
        over: &ast::Over,
        function: impl FnOnce(&mut Self) -> Result<WindowedFunction>,
    ) -> Result<Expr> {
        self.admit_window(name, call)?;
        let window = window_of(over, self.named_windows)?;
        // A named window could otherwise be part of itself, and parameters have no value in it.
        let (named, lambdas) = (self.named_windows, std::mem::take(&mut self.lambdas));
        let parts = self.inside(Inside::Window, |own| -> Result<_> {
            let function = function(own)?;
            own.named_windows = &[];
            let order = window.order.iter().map(|item| own.sort_key(item));
            let order: Vec<_> = order.collect::<Result<_>>()?;
            Ok((function, own.exprs(&window.partition)?, order))
        });
        (self.named_windows, self.lambdas) = (named, lambdas);
        let (function, partition, mut order) = parts?;
        if partition.iter().any(|key| is_incomparable(&key.data_type)) {
            let message = "a window cannot be partitioned by a map or a variant";
            return Err(mistake("EXPRESSION_TYPE_IS_NOT_ORDERABLE", message));
        }
        let data_type = match &function {
            WindowedFunction::Aggregate(measure) => measure.call.data_type.clone(),
            WindowedFunction::Window(call) => {
                check_ranking(name, window)?;
                call.data_type.clone()
            }
        };
        let frame = self.frame(window.frame.as_ref(), &mut order)?;
        let (column, windowed) = (Column::new(name, data_type), Windowed { function, frame });
        Ok(self.pending.add_window(WindowStep { column, partition, order, windowed }))
    }

    /// `monotonically_increasing_id()`, as Spark gives it for one partition.
    pub(super) fn row_id(&mut self) -> Result<Expr> {
        if self.clause != Clause::Select || self.inside == Inside::Aggregate {
            return Err(Error::unsupported("monotonically_increasing_id outside the select list"));
        }
        let (column, windowed) = row_number(self.cx)?;
        let (partition, order) = (Vec::new(), Vec::new());
        let number = self.pending.add_window(WindowStep { column, partition, order, windowed });
        operators::binary(Binary::Subtract, number, Expr::long(1), self.cx.settings)
    }

    fn admit_window(&self, name: &str, call: &ast::Call) -> Result<()> {
        let message = format!("a window function cannot stand in {}", self.clause.name());
        match self.clause {
            _ if self.inside == Inside::Aggregate => Err(mistake(
                "UNSUPPORTED_EXPR_FOR_OPERATOR",
                "a window function cannot be an argument of an aggregate",
            )
            .hint("compute it in a subquery")),
            _ if call.is_distinct => Err(mistake(
                "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
                format!("{name} over a window takes no DISTINCT"),
            )
            .hint("size(collect_set(x) OVER (...)) counts distinct values")),
            Clause::Select | Clause::Qualify | Clause::OrderBy => Ok(()),
            Clause::Where | Clause::Having => {
                Err(mistake("WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE", message).hint("use QUALIFY"))
            }
            _ => Err(mistake("UNSUPPORTED_EXPR_FOR_OPERATOR", message)),
        }
    }

    fn frame(&self, frame: Option<&ast::Frame>, order: &mut [SortKey]) -> Result<Frame> {
        let Some(frame) = frame else {
            let end = if order.is_empty() { FrameBound::Unbounded } else { FrameBound::Peers };
            return Ok(Frame { start: FrameBound::Unbounded, end });
        };
        let invalid = |problem| {
            let message = "the frame's start must not come after its end";
            mistake(&format!("DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_{problem}"), message)
        };
        if frame.start == ast::FrameBound::UnboundedFollowing
            || frame.end == ast::FrameBound::UnboundedPreceding
        {
            return Err(invalid("INVALID_BOUND"));
        }
        if frame.is_range && order.is_empty() && !is_whole(frame) {
            let message = "a RANGE frame needs ORDER BY";
            return Err(mistake("DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER", message));
        }
        if let ([key], true) = (&mut *order, frame.is_range)
            && let Type::Decimal(precision, scale) = key.expr.data_type
            && precision < Type::MAX_PRECISION
        {
            // A bound may lie beyond the greatest key.
            key.expr = self.cx.cast(key.expr.clone(), &Type::Decimal(precision + 1, scale))?;
        }
        let bound = |bound: &ast::FrameBound| match bound {
            ast::FrameBound::CurrentRow if frame.is_range => Ok(FrameBound::Peers),
            ast::FrameBound::CurrentRow => Ok(FrameBound::Rows(0)),
            ast::FrameBound::Preceding(offset) | ast::FrameBound::Following(offset) => {
                let is_before = matches!(bound, ast::FrameBound::Preceding(_));
                let resolved = self.cx.standalone(offset)?;
                match frame.is_range {
                    true => self.range_bound(resolved, is_before, order),
                    false => rows_bound(&resolved, is_before),
                }
                .map_err(|error| error.at(offset.position.clone()))
            }
            _ => Ok(FrameBound::Unbounded),
        };
        let bounds = Frame { start: bound(&frame.start)?, end: bound(&frame.end)? };
        match (self.distance(&frame.start), self.distance(&frame.end)) {
            (Some(start), Some(end)) if start > end => Err(invalid("WRONG_COMPARISON")),
            _ => Ok(bounds),
        }
    }

    /// How far after the current row a bound lies, if it has an offset.
    fn distance(&self, bound: &ast::FrameBound) -> Option<f64> {
        let (offset, sign) = match bound {
            ast::FrameBound::Preceding(offset) => (offset, -1.0),
            ast::FrameBound::Following(offset) => (offset, 1.0),
            _ => return None,
        };
        let number = self.cx.cast(self.cx.standalone(offset).ok()?, &Type::Double).ok()?;
        Some(sign * number.constant().ok()??.as_double()?)
    }

    fn range_bound(&self, offset: Expr, is_before: bool, order: &[SortKey]) -> Result<FrameBound> {
        let [key] = order else {
            let message = "a RANGE frame with an offset needs exactly one key in ORDER BY";
            return Err(mistake("DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER", message));
        };
        let (of_key, of_offset) = (&key.expr.data_type, offset.data_type.clone());
        let mismatch = || {
            let message =
                format!("a RANGE over {of_key} cannot have an offset of type {of_offset}");
            mistake("DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE", message)
        };
        let offset = match of_key.is_numeric() {
            true => {
                let common = common_type(of_key, &of_offset, self.cx.settings);
                common.filter(|_| of_offset.is_numeric()).ok_or_else(mismatch)?;
                self.cx.cast(offset, of_key)?
            }
            false => offset,
        };
        let operator = if is_before == key.descending { Binary::Add } else { Binary::Subtract };
        let value = operators::binary(operator, key.expr.clone(), offset, self.cx.settings);
        match value.map_err(|_| mismatch())? {
            value if of_key.is_numeric() => self.cx.cast(value, of_key).map(FrameBound::Value),
            value if value.data_type == *of_key => Ok(FrameBound::Value(value)),
            _ => Err(mismatch()),
        }
    }
}

fn is_whole(frame: &ast::Frame) -> bool {
    use ast::FrameBound::{UnboundedFollowing, UnboundedPreceding};
    matches!((&frame.start, &frame.end), (UnboundedPreceding, UnboundedFollowing))
}

fn rows_bound(offset: &Expr, is_before: bool) -> Result<FrameBound> {
    match (offset.constant()?, &offset.data_type) {
        (Some(Value::Integer(rows)), Type::Int) => {
            Ok(FrameBound::Rows(if is_before { -rows } else { rows }))
        }
        _ => Err(mistake(
            "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
            "the offset of a ROWS frame must be a constant int",
        )),
    }
}

/// The functions that are no aggregates need an order, and but for one have their own frame.
fn check_ranking(name: &str, window: &ast::Window) -> Result<()> {
    if window.order.is_empty() {
        let message = format!("the window of {name} needs ORDER BY");
        return Err(mistake("WINDOW_FUNCTION_FRAME_NOT_ORDERED", message));
    }
    let is_own_frame = |frame: &ast::Frame| {
        !matches!(name, "lag" | "lead")
            && frame.is_range == (name == "cume_dist")
            && frame.start == ast::FrameBound::UnboundedPreceding
            && frame.end == ast::FrameBound::CurrentRow
    };
    match &window.frame {
        Some(frame) if name != "nth_value" && !is_own_frame(frame) => {
            Err(mistake("WINDOW_FUNCTION_AND_FRAME_MISMATCH", format!("{name} takes no frame")))
        }
        _ => Ok(()),
    }
}
