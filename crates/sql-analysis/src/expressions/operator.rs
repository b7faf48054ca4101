//! Literals, and what is written with symbols and keywords.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::operators::{self, Binary};
use penstock_spark_values::{
    CastMode, Column, Comparison, Datum, Expr, ExprKind, Lambda, Settings, Type, Value, cast, parse,
};
use penstock_sql_syntax::ast::{self, BinaryOperator, ExprKind as Kind, LikeKind, UnaryOperator};

use super::Resolver;
use crate::context::mistake;

impl Resolver<'_> {
    /// Each case is a call of its own, which keeps the frames of this recursion small.
    pub(super) fn operator(&mut self, expr: &ast::Expr) -> Result<Expr> {
        match &expr.kind {
            Kind::Literal(value, of) => Ok(Expr::literal(value.clone(), of.clone())),
            Kind::TypedLiteral(of, text) => typed_literal(of, text, self.cx.settings),
            Kind::Column(parts) => self.column(expr, parts),
            Kind::Call(call) => self.call(call),
            Kind::Alias(operand, _) => self.expr(operand),
            Kind::Row(elements) => self.row(elements),
            Kind::Binary(operator, left, right) => self.binary(*operator, left, right),
            Kind::And(operands) => self.conditions(operands, "AND").map(Expr::all),
            Kind::Or(operands) => self.conditions(operands, "OR").map(Expr::any),
            Kind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())
            }
            Kind::Subquery(query) | Kind::Exists(query) | Kind::InQuery(_, query) => {
                self.subquery(expr, query)
            }
            Kind::Star { .. } => {
                Err(mistake("INVALID_USAGE_OF_STAR_OR_REGEX", "a * cannot stand here"))
            }
            Kind::Lambda { .. } => Err(mistake(
                "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                "a lambda can only be the argument of a function such as transform",
            )),
            Kind::Field(operand, _)
            | Kind::Subscript(operand, _)
            | Kind::Unary(_, operand)
            | Kind::Not(operand)
            | Kind::IsNull { operand, .. }
            | Kind::IsUnknown { operand, .. }
            | Kind::Between { operand, .. }
            | Kind::InList(operand, _)
            | Kind::Like { operand, .. }
            | Kind::LikeMany { operand, .. }
            | Kind::Cast { operand, .. } => {
                let operand = self.expr(operand)?;
                self.applied(&expr.kind, operand)
            }
        }
    }

    /// An operator on its first operand.
    fn applied(&mut self, kind: &Kind, operand: Expr) -> Result<Expr> {
        let (cx, settings) = (self.cx, self.cx.settings);
        match kind {
            Kind::Field(_, name) => operators::field(operand, name, settings),
            Kind::Subscript(_, key) => operators::subscript(operand, self.expr(key)?, settings),
            Kind::Unary(UnaryOperator::Minus, _) => operators::negate(operand, settings),
            Kind::Unary(UnaryOperator::Plus, _) => cx.call("positive", vec![operand]),
            Kind::Unary(UnaryOperator::BitNot, _) => cx.call("~", vec![operand]),
            Kind::Not(_) => Ok(operators::condition(operand, "NOT", settings)?.negated()),
            Kind::IsNull { is_negated, .. } | Kind::IsUnknown { is_negated, .. } => {
                Ok(if *is_negated { operand.is_null().negated() } else { operand.is_null() })
            }
            Kind::Between { low, high, .. } => {
                between(operand, self.expr(low)?, self.expr(high)?, settings)
            }
            Kind::InList(_, list) => operators::in_list(operand, self.exprs(list)?, settings),
            Kind::Like { kind, pattern, escape, .. } => {
                let given = [operand, self.expr(pattern)?].into_iter();
                cx.call(like_function(*kind), given.chain(escape.map(Expr::string)).collect())
            }
            Kind::LikeMany { kind, is_all, patterns, .. } => {
                cx.spend(size(&operand) / 100 * patterns.len())?;
                let like = |pattern| cx.call(like_function(*kind), vec![operand.clone(), pattern]);
                let tests: Vec<_> =
                    self.exprs(patterns)?.into_iter().map(like).collect::<Result<_>>()?;
                Ok(if *is_all { Expr::all(tests) } else { Expr::any(tests) })
            }
            Kind::Cast { to, is_try: true, .. } => cast(operand, to, CastMode::Try, settings),
            Kind::Cast { to, .. } => cx.cast(operand, to),
            _ => Err(Error::internal("an operator has no first operand")),
        }
    }

    fn binary(&mut self, by: BinaryOperator, left: &ast::Expr, right: &ast::Expr) -> Result<Expr> {
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        let function = match by {
            BinaryOperator::Value(by) => {
                return operators::binary(by, left, right, self.cx.settings);
            }
            BinaryOperator::Concat => "concat",
            BinaryOperator::BitAnd => "&",
            BinaryOperator::BitOr => "|",
            BinaryOperator::BitXor => "^",
            BinaryOperator::ShiftLeft => "shiftleft",
            BinaryOperator::ShiftRight => "shiftright",
            BinaryOperator::ShiftRightUnsigned => "shiftrightunsigned",
        };
        self.cx.call(function, vec![left, right])
    }

    fn conditions(&mut self, operands: &[ast::Expr], what: &str) -> Result<Vec<Expr>> {
        let condition = |operand: &ast::Expr| {
            operators::condition(self.expr(operand)?, what, self.cx.settings)
                .map_err(|error| error.at(operand.position.clone()))
        };
        operands.iter().map(condition).collect()
    }

    fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Expr> {
        let settings = self.cx.settings;
        let operand = operand.map(|operand| self.expr(operand)).transpose()?;
        let mut resolved = Vec::new();
        for (when, then) in branches {
            let mut when = self.expr(when)?;
            if let Some(operand) = &operand {
                self.cx.spend(size(operand) / 100)?;
                let equal = Binary::Compare(Comparison::Equal);
                when = operators::binary(equal, operand.clone(), when, settings)?;
            }
            resolved.push((when, self.expr(then)?));
        }
        operators::case(resolved, otherwise.map(|own| self.expr(own)).transpose()?, settings)
    }

    fn row(&mut self, elements: &[ast::Expr]) -> Result<Expr> {
        let mut fields = Vec::new();
        for element in elements {
            for (label, expr) in self.labelled(element)? {
                fields.push((label.unwrap_or_else(|| format!("col{}", fields.len() + 1)), expr));
            }
        }
        Ok(operators::structure(fields))
    }
}

fn like_function(kind: LikeKind) -> &'static str {
    match kind {
        LikeKind::Like => "like",
        LikeKind::Ilike => "ilike",
        LikeKind::Rlike => "rlike",
    }
}

fn size(expr: &Expr) -> usize {
    1 + expr.children().iter().map(size).sum::<usize>()
}

/// The optimiser sees through two comparisons, but a volatile or large value is computed once.
fn between(value: Expr, low: Expr, high: Expr, settings: &Settings) -> Result<Expr> {
    const LARGE: usize = 200;
    let test = |value: Expr| {
        let compare = |by, value, to| operators::binary(Binary::Compare(by), value, to, settings);
        let above = compare(Comparison::GreaterOrEqual, value.clone(), low)?;
        Ok(Expr::all([above, compare(Comparison::LessOrEqual, value, high)?]))
    };
    if !value.is_volatile() && size(&value) < LARGE {
        return test(value);
    }
    let parameter = Column::new("value", value.data_type.clone());
    let lambda = Lambda { body: Box::new(test(parameter.expr())?), parameters: vec![parameter] };
    let lambda = Expr { kind: ExprKind::Lambda(lambda), data_type: Type::Boolean };
    Ok(Expr::lazy_call("between", vec![value, lambda], Type::Boolean, |arguments, rows| {
        let [value, Expr { kind: ExprKind::Lambda(lambda), .. }] = arguments else {
            return Err(Error::internal("BETWEEN lost its test"));
        };
        let value = value.array(rows)?;
        let rows = rows.clone().with(lambda.parameters.iter().map(|own| (own.id, value.clone())));
        lambda.body.array(&rows).map(Datum::Array)
    }))
}

fn typed_literal(data_type: &Type, text: &str, settings: &Settings) -> Result<Expr> {
    let (zone, now, bytes) = (settings.zone, settings.now, text.as_bytes());
    let value = match data_type {
        Type::Date => parse::special_date(text, zone, now).or(parse::date(bytes)).map(i64::from),
        Type::TimestampNtz => {
            parse::special_timestamp(text, zone, now, true).or(parse::timestamp_ntz(bytes))
        }
        _ => {
            parse::special_timestamp(text, zone, now, false).or(parse::timestamp(bytes, zone, now))
        }
    };
    let value = value.ok_or_else(|| {
        mistake("INVALID_TYPED_LITERAL", format!("{} is no {data_type}", quoted(text)))
            .hint("write it as in 2025-01-31 or 2025-01-31 09:15:00")
    })?;
    Ok(Expr::literal(Value::Integer(value), data_type.clone()))
}
