//! Plans as text. It has no column ids, so the same query gives the same text in any process.

use std::collections::HashMap;
use std::sync::Arc;

use penstock_spark_values::{Column, ColumnId, Comparison, Expr, ExprKind, Type, Value};

use crate::{
    Aggregation, FrameBound, JoinKind, Measure, Phase, Plan, SortKey, Windowed, WindowedFunction,
};

impl Plan {
    /// A line for each node, above its inputs. A shared plan is shown where it is first read.
    pub fn explain(&self) -> String {
        let mut pending = vec![(self, 0)];
        let (mut names, mut shared, mut text) = (Names::default(), HashMap::new(), String::new());
        while let Some((node, depth)) = pending.pop() {
            text += &"  ".repeat(depth);
            text += names.node(node).trim_end();
            let mut inputs = node.inputs();
            if let Plan::Shared { plan, .. } = node {
                let next = shared.len() + 1;
                let number = *shared.entry(Arc::as_ptr(plan)).or_insert(next);
                text += &format!(" from plan {number}");
                inputs.retain(|_| number == next);
            }
            text.push('\n');
            pending.extend(inputs.into_iter().rev().map(|input| (input, depth + 1)));
        }
        text
    }
}

/// Tells columns of one name apart, by the order in which they appear.
#[derive(Default)]
struct Names {
    labels: HashMap<ColumnId, String>,
    uses: HashMap<Arc<str>, usize>,
}

impl Names {
    fn label(&mut self, id: ColumnId, name: &Arc<str>) -> String {
        let label = self.labels.entry(id).or_insert_with(|| {
            let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            let text = if is_plain { name.to_string() } else { format!("`{name}`") };
            match self.uses.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
                1 => text,
                uses => format!("{text}'{uses}"),
            }
        });
        label.clone()
    }

    fn column(&mut self, column: &Column) -> String {
        self.label(column.id, &column.name)
    }

    fn list<T>(&mut self, items: &[T], show: impl Fn(&mut Self, &T) -> String) -> String {
        Vec::from_iter(items.iter().map(|item| show(self, item))).join(", ")
    }

    /// Nothing if there are no items.
    fn clause<T>(&mut self, word: &str, items: &[T], show: fn(&mut Self, &T) -> String) -> String {
        if items.is_empty() { String::new() } else { format!(" {word} {}", self.list(items, show)) }
    }

    fn columns(&mut self, columns: &[Column]) -> String {
        self.list(columns, Self::column)
    }

    fn exprs(&mut self, exprs: &[Expr]) -> String {
        self.list(exprs, Self::expr)
    }

    fn rows(&mut self, rows: &[Vec<Expr>]) -> String {
        self.list(rows, |names, row| format!("({})", names.exprs(row)))
    }

    fn computed(&mut self, (column, expr): &(Column, Expr)) -> String {
        match expr.as_column() == Some(column.id) {
            true => self.column(column),
            false => format!("{} = {}", self.column(column), self.expr(expr)),
        }
    }

    fn node(&mut self, node: &Plan) -> String {
        match node {
            Plan::Scan(scan) => {
                let columns = self.list(&scan.request.columns, |names, (index, column)| {
                    let field = scan.table.fields().get(*index).map_or("", |own| &own.name);
                    match (names.column(column), field == &*column.name) {
                        (label, true) => format!("{label} {}", column.data_type),
                        (label, false) => format!("{label} = {field} {}", column.data_type),
                    }
                });
                let filters = self.clause("skipping by", &scan.request.filters, Self::expr);
                let verb = if scan.is_streaming { "Stream" } else { "Scan" };
                format!("{verb} {} ({columns}){filters}", scan.table.name())
            }
            Plan::Values { columns, rows } => {
                format!("Values ({}) {}", self.columns(columns), self.rows(rows))
            }
            Plan::Filter { condition, .. } => format!("Filter {}", self.expr(condition)),
            Plan::Project { columns, .. } => {
                format!("Project {}", self.list(columns, Self::computed))
            }
            Plan::Expand { columns, projections, .. } => {
                format!("Expand ({}) {}", self.columns(columns), self.rows(projections))
            }
            Plan::Generate { array, is_outer, columns, .. } => {
                let outer = if *is_outer { " outer" } else { "" };
                format!("Generate{outer} {} from {}", self.columns(columns), self.expr(array))
            }
            Plan::Join { kind, condition, .. } => self.join(kind, condition),
            Plan::Aggregate(aggregation) => self.aggregation(aggregation),
            Plan::Distinct { keys, .. } => format!("Distinct {}", self.columns(keys)),
            Plan::Window { partition, order, functions, .. } => format!(
                "Window {}{}{}",
                self.list(functions, Self::windowed),
                self.clause("partition by", partition, Self::expr),
                self.clause("order by", order, Self::sort_key),
            ),
            Plan::Sessions { keys, time, end, session, .. } => format!(
                "Sessions {} from {} to {}{}",
                self.column(session),
                self.expr(time),
                self.expr(end),
                self.clause("by", keys, Self::expr),
            ),
            Plan::Sort { order, .. } => format!("Sort {}", self.list(order, Self::sort_key)),
            Plan::Limit { offset, count, .. } => {
                let count = count.map_or("all".to_owned(), |count| count.to_string());
                let skip = if *offset > 0 { format!(" offset {offset}") } else { String::new() };
                format!("Limit {count}{skip}")
            }
            Plan::Union { columns, .. } => format!("Union {}", self.columns(columns)),
            Plan::Shared { columns, .. } => format!("Shared {}", self.columns(columns)),
            Plan::Recursive { columns, most_rounds, .. } => {
                format!("Recursive {} for at most {most_rounds} rounds", self.columns(columns))
            }
            Plan::LastRound { of, columns } => {
                format!("Last round {} of {}", self.columns(columns), self.label(*of, &"_".into()))
            }
            Plan::Watermark { time, delay_micros, .. } => {
                format!("Watermark {} less {delay_micros} microseconds", self.column(time))
            }
        }
    }

    fn join(&mut self, kind: &JoinKind, condition: &Expr) -> String {
        let is_unconditional = *condition == Expr::boolean(true);
        let kind = match kind {
            JoinKind::Inner if is_unconditional => "cross".to_owned(),
            JoinKind::Exists(mark) => format!("{} = exists", self.column(mark)),
            JoinKind::In(mark, pairs) => {
                let pairs = self.list(pairs, |names, (left, right)| {
                    format!("{} in {}", names.expr(left), names.expr(right))
                });
                format!("{} = ({pairs})", self.column(mark))
            }
            plain => format!("{plain:?}").to_lowercase(),
        };
        match is_unconditional {
            true => format!("Join {kind}"),
            false => format!("Join {kind} on {}", self.expr(condition)),
        }
    }

    fn aggregation(&mut self, own: &Aggregation) -> String {
        let reads = if own.reads == Phase::States { " from states" } else { "" };
        let gives = if own.gives == Phase::States { " to states" } else { "" };
        let measures = self.clause("of", &own.measures, |names, (column, measure)| {
            format!("{} = {}", names.column(column), names.measure(measure))
        });
        format!("Aggregate{reads}{gives}{measures}{}", self.clause("by", &own.keys, Self::computed))
    }

    fn measure(&mut self, measure: &Measure) -> String {
        let distinct = if measure.is_distinct { "distinct " } else { "" };
        let arguments = self.exprs(&measure.call.arguments);
        let filter = self.clause("where", measure.filter.as_slice(), Self::expr);
        format!("{}({distinct}{arguments}{filter})", measure.call.name)
    }

    fn windowed(&mut self, (column, windowed): &(Column, Windowed)) -> String {
        let function = match &windowed.function {
            WindowedFunction::Aggregate(measure) => self.measure(measure),
            WindowedFunction::Window(call) => {
                format!("{}({})", call.name, self.exprs(&call.arguments))
            }
        };
        let [start, end] = [&windowed.frame.start, &windowed.frame.end].map(|bound| match bound {
            FrameBound::Unbounded => "unbounded".to_owned(),
            FrameBound::Rows(rows) => format!("{rows:+} rows"),
            FrameBound::Peers => "peers".to_owned(),
            FrameBound::Value(value) => self.expr(value),
        });
        format!("{} = {function} over {start} to {end}", self.column(column))
    }

    fn sort_key(&mut self, key: &SortKey) -> String {
        let order = match (key.descending, key.nulls_first) {
            (false, true) => "",
            (false, false) => " nulls last",
            (true, true) => " desc nulls first",
            (true, false) => " desc",
        };
        self.expr(&key.expr) + order
    }

    fn expr(&mut self, expr: &Expr) -> String {
        let mut joined = |operands: &[Expr], word: &str| {
            format!("({})", Vec::from_iter(operands.iter().map(|own| self.expr(own))).join(word))
        };
        match &expr.kind {
            ExprKind::And(operands) => joined(operands, " and "),
            ExprKind::Or(operands) => joined(operands, " or "),
            ExprKind::Compare(comparison, sides) => joined(&sides[..], symbol(*comparison)),
            ExprKind::Column(id, name) => self.label(*id, name),
            ExprKind::Literal(value) => literal(value, &expr.data_type),
            ExprKind::Not(operand) => format!("not({})", self.expr(operand)),
            ExprKind::IsNull(operand) => format!("isnull({})", self.expr(operand)),
            ExprKind::Call(call) => {
                format!("{}({})::{}", call.name, self.exprs(&call.arguments), expr.data_type)
            }
            ExprKind::Lambda(lambda) => {
                format!("({}) -> {}", self.columns(&lambda.parameters), self.expr(&lambda.body))
            }
        }
    }
}

fn symbol(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => " = ",
        Comparison::NullSafeEqual => " <=> ",
        Comparison::NotEqual => " <> ",
        Comparison::Less => " < ",
        Comparison::LessOrEqual => " <= ",
        Comparison::Greater => " > ",
        Comparison::GreaterOrEqual => " >= ",
    }
}

fn literal(value: &Value, data_type: &Type) -> String {
    match (value, data_type) {
        (Value::Boolean(value), _) => value.to_string(),
        (Value::String(text), _) => format!("{text:?}"),
        (Value::Integer(number), Type::Int) => number.to_string(),
        (Value::Integer(number), _) => format!("{number}::{data_type}"),
        (Value::Double(number), _) => format!("{number:?}::{data_type}"),
        (Value::Decimal(digits), Type::Decimal(_, scale)) => {
            format!("{digits}e-{scale}::{data_type}")
        }
        (Value::Null, _) => format!("null::{data_type}"),
        (other, _) => format!("{other:?}::{data_type}"),
    }
}
