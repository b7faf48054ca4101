//! The names that Spark gives to results without an alias.

mod calls;

use std::collections::HashMap;

use penstock_core::Result;
use penstock_spark_values::operators::Binary;
use penstock_spark_values::{Comparison, Expr, IntervalUnit, Type, Value};
use penstock_sql_syntax::ast::{self, BinaryOperator, ExprKind as Kind, LikeKind, UnaryOperator};

use crate::context::Context;
use crate::expressions::Resolver;

/// What resolving found out about the parts of an expression, by their addresses.
#[derive(Default)]
pub struct Notes {
    types: HashMap<*const ast::Expr, Type>,
    /// Of columns, stars and the outer columns of subqueries.
    texts: HashMap<*const ast::Expr, String>,
}

impl Notes {
    pub fn set_type(&mut self, expr: &ast::Expr, data_type: &Type) {
        self.types.insert(expr, data_type.clone());
    }

    pub fn set_text(&mut self, expr: &ast::Expr, text: String) {
        self.texts.insert(expr, text);
    }
}

impl Resolver<'_> {
    /// Resolves `expr`, and gives the name of a column that holds it.
    pub fn named(&mut self, expr: &ast::Expr) -> Result<(String, Expr)> {
        self.notes = Some(Notes::default());
        let resolved = self.expr(expr);
        let notes = self.notes.take().unwrap_or_default();
        let resolved = resolved?;
        Ok((Namer { cx: self.cx, notes, windows: self.named_windows }.name(expr), resolved))
    }
}

struct Namer<'a> {
    cx: Context<'a>,
    notes: Notes,
    windows: &'a [(ast::Name, ast::Window)],
}

impl Namer<'_> {
    fn name(&self, expr: &ast::Expr) -> String {
        let is_column = |own: &ast::Expr| match &own.kind {
            Kind::Column(parts) => parts.last().is_some_and(|last| *last == self.noted(own)),
            _ => false,
        };
        match &expr.kind {
            Kind::Column(parts) if !self.noted(expr).ends_with("()") => {
                parts.last().cloned().unwrap_or_default()
            }
            Kind::Field(operand, name) if matches!(operand.kind, Kind::Column(_)) => name.clone(),
            Kind::Cast { operand, .. } if is_column(operand) => self.text(operand),
            _ => self.text(expr),
        }
    }

    fn noted(&self, expr: &ast::Expr) -> &str {
        self.notes.texts.get(&std::ptr::from_ref(expr)).map_or("", String::as_str)
    }

    fn type_of(&self, expr: &ast::Expr) -> &Type {
        self.notes.types.get(&std::ptr::from_ref(expr)).unwrap_or(&Type::Null)
    }

    fn list<'e>(&self, exprs: impl IntoIterator<Item = &'e ast::Expr>) -> String {
        Vec::from_iter(exprs.into_iter().map(|expr| self.text(expr))).join(", ")
    }

    fn text(&self, expr: &ast::Expr) -> String {
        let text = |expr| self.text(expr);
        match &expr.kind {
            Kind::Literal(..) | Kind::TypedLiteral(..) => self.literal(expr).unwrap_or_default(),
            Kind::Column(_) | Kind::Star { .. } => self.noted(expr).to_owned(),
            Kind::Field(operand, name) if matches!(self.type_of(operand), Type::Map(..)) => {
                format!("{}[{name}]", text(operand))
            }
            Kind::Field(operand, name) => format!("{}.{name}", text(operand)),
            Kind::Subscript(operand, key) if matches!(self.type_of(operand), Type::Struct(_)) => {
                format!("{}.{}", text(operand), text(key))
            }
            Kind::Subscript(operand, key) => format!("{}[{}]", text(operand), text(key)),
            Kind::Unary(UnaryOperator::Minus, operand) => format!("(- {})", text(operand)),
            Kind::Unary(UnaryOperator::Plus, operand) => format!("(+ {})", text(operand)),
            Kind::Unary(UnaryOperator::BitNot, operand) => format!("~{}", text(operand)),
            Kind::Binary(operator, left, right) => self.binary(*operator, left, right),
            Kind::And(operands) => self.balanced(operands, "AND"),
            Kind::Or(operands) => self.balanced(operands, "OR"),
            Kind::Not(operand) if matches!(operand.kind, Kind::LikeMany { is_all: false, .. }) => {
                text(operand).replacen("likeany", "notlikeall", 1)
            }
            Kind::Not(operand) if matches!(operand.kind, Kind::LikeMany { .. }) => {
                text(operand).replacen("likeall", "notlikeany", 1)
            }
            Kind::Not(operand) => format!("(NOT {})", text(operand)),
            Kind::IsNull { operand, is_negated } | Kind::IsUnknown { operand, is_negated } => {
                format!("({} IS {}NULL)", text(operand), if *is_negated { "NOT " } else { "" })
            }
            Kind::Between { operand, low, high } => {
                format!("between({})", self.list([&**operand, low, high]))
            }
            Kind::InList(operand, list) => format!("({} IN ({}))", text(operand), self.list(list)),
            Kind::InQuery(operand, _) => {
                format!("({} IN (listquery({})))", text(operand), self.noted(expr))
            }
            Kind::Subquery(_) => format!("scalarsubquery({})", self.noted(expr)),
            Kind::Exists(_) => format!("exists({})", self.noted(expr)),
            Kind::Like { kind, operand, pattern, escape } => {
                like(*kind, &text(operand), &text(pattern), *escape)
            }
            Kind::LikeMany { kind, is_all, operand, .. } => {
                let function = if *is_all { "likeall" } else { "likeany" };
                match kind {
                    LikeKind::Ilike => format!("{function}(lower({}))", text(operand)),
                    _ => format!("{function}({})", text(operand)),
                }
            }
            Kind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())
            }
            Kind::Cast { operand, to, .. } if to.is_nested() => text(operand),
            Kind::Cast { operand, to, is_try } => {
                let (function, to) = (if *is_try { "TRY_CAST" } else { "CAST" }, to.to_string());
                format!("{function}({} AS {})", text(operand), to.to_uppercase())
            }
            Kind::Call(call) => self.call(call),
            Kind::Row(elements) => self.row(elements),
            Kind::Alias(operand, name) => format!("{} AS {name}", text(operand)),
            Kind::Lambda { parameters, body } => {
                format!(
                    "lambdafunction({}{})",
                    text(body),
                    ", namedlambdavariable()".repeat(parameters.len())
                )
            }
        }
    }

    fn literal(&self, expr: &ast::Expr) -> Option<String> {
        let literal = self.cx.standalone(expr).ok()?;
        let data_type = literal.data_type.clone();
        match literal.constant().ok()?? {
            Value::Null => return Some("NULL".to_owned()),
            Value::Binary(bytes) => {
                return Some(format!(
                    "X'{}'",
                    Vec::from_iter(bytes.iter().map(|own| format!("{own:02X}"))).concat()
                ));
            }
            _ => {}
        }
        let text = self.cx.text(literal).ok()??;
        Some(match data_type {
            Type::Date | Type::Timestamp | Type::TimestampNtz | Type::CalendarInterval => {
                format!("{} '{text}'", data_type.to_string().to_uppercase())
            }
            _ => text,
        })
    }

    fn binary(&self, operator: BinaryOperator, left: &ast::Expr, right: &ast::Expr) -> String {
        let (a, b) = (self.text(left), self.text(right));
        let symbol = match operator {
            BinaryOperator::Value(Binary::Add) => "+",
            BinaryOperator::Value(Binary::Subtract) => "-",
            BinaryOperator::Value(Binary::Multiply) => "*",
            BinaryOperator::Value(Binary::Divide) => "/",
            BinaryOperator::Value(Binary::Quotient) => "div",
            BinaryOperator::Value(Binary::Remainder) => "%",
            BinaryOperator::Value(Binary::PositiveRemainder) => return format!("pmod({a}, {b})"),
            BinaryOperator::Value(Binary::Compare(comparison)) => match comparison {
                Comparison::Equal => "=",
                Comparison::NullSafeEqual => "<=>",
                Comparison::NotEqual => return format!("(NOT ({a} = {b}))"),
                Comparison::Less => "<",
                Comparison::LessOrEqual => "<=",
                Comparison::Greater => ">",
                Comparison::GreaterOrEqual => ">=",
            },
            BinaryOperator::Concat => return format!("concat({a}, {b})"),
            BinaryOperator::BitAnd => "&",
            BinaryOperator::BitOr => "|",
            BinaryOperator::BitXor => "^",
            BinaryOperator::ShiftLeft => "<<",
            BinaryOperator::ShiftRight => ">>",
            BinaryOperator::ShiftRightUnsigned => ">>>",
        };
        let moved = match symbol {
            "+" => moved_time(&a, self.type_of(left), symbol, &b, self.type_of(right))
                .or_else(|| moved_time(&b, self.type_of(right), symbol, &a, self.type_of(left))),
            "-" => moved_time(&a, self.type_of(left), symbol, &b, self.type_of(right)),
            _ => None,
        };
        moved.unwrap_or_else(|| format!("({a} {symbol} {b})"))
    }

    /// Spark parses a chain of `AND` or `OR` as a balanced tree.
    fn balanced(&self, operands: &[ast::Expr], word: &str) -> String {
        if operands.len() < 2 {
            return self.list(operands);
        }
        let (left, right) = operands.split_at(operands.len().div_ceil(2));
        format!("({} {word} {})", self.balanced(left, word), self.balanced(right, word))
    }

    fn case(
        &self,
        operand: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
    ) -> String {
        let operand = operand.map(|operand| self.text(operand));
        let mut text = "CASE".to_owned();
        for (when, then) in branches {
            let (when, then) = (self.text(when), self.text(then));
            text += &match &operand {
                Some(operand) => format!(" WHEN ({operand} = {when}) THEN {then}"),
                None => format!(" WHEN {when} THEN {then}"),
            };
        }
        text.extend(otherwise.map(|own| format!(" ELSE {}", self.text(own))));
        text + " END"
    }

    fn row(&self, elements: &[ast::Expr]) -> String {
        let fields = (1..).zip(elements).map(|(number, element)| match &element.kind {
            Kind::Alias(_, name) => format!("{name}, {}", self.text(element)),
            Kind::Column(parts) if let Some(name) = parts.last() => {
                format!("{name}, {}", self.text(element))
            }
            _ => format!("col{number}, {}", self.text(element)),
        });
        format!("named_struct({})", Vec::from_iter(fields).join(", "))
    }
}

fn like(kind: LikeKind, operand: &str, pattern: &str, escape: Option<char>) -> String {
    match (kind, escape.filter(|own| *own != '\\')) {
        (LikeKind::Like, Some(escape)) => format!("{operand} LIKE {pattern} ESCAPE '{escape}'"),
        (LikeKind::Like, None) => format!("{operand} LIKE {pattern}"),
        (LikeKind::Ilike, _) => format!("ilike({operand}, {pattern})"),
        (LikeKind::Rlike, _) => format!("RLIKE({operand}, {pattern})"),
    }
}

/// A date or a timestamp plus or minus days or an interval, which Spark rewrites.
fn moved_time(time: &str, of_time: &Type, sign: &str, by: &str, of_by: &Type) -> Option<String> {
    let is_interval =
        matches!(of_by, Type::DayTime(..) | Type::YearMonth(..) | Type::CalendarInterval);
    Some(match (of_time, of_by, sign) {
        (Type::Date, Type::DayTime(_, IntervalUnit::Day), "+") => {
            format!("date_add({time}, extractansiintervaldays({by}))")
        }
        (Type::Date, Type::DayTime(_, IntervalUnit::Day), _) => {
            format!("date_add({time}, (- extractansiintervaldays({by})))")
        }
        (Type::Date, _, "+") if of_by.is_integral() => format!("date_add({time}, {by})"),
        (Type::Date, ..) if of_by.is_integral() => format!("date_sub({time}, {by})"),
        (Type::Date | Type::Timestamp | Type::TimestampNtz | Type::String, ..) if is_interval => {
            format!("{time} {sign} {by}")
        }
        _ => return None,
    })
}
