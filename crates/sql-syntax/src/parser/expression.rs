//! Operators, from the loosest to the tightest.

use penstock_core::Result;
use penstock_spark_values::operators::Binary;
use penstock_spark_values::{Comparison, Type, Value};

use super::{LEVEL, Parser};
use crate::ast::{BinaryOperator, Expr, ExprKind, LikeKind, UnaryOperator};
use crate::lexer::TokenKind;

const NULL_SAFE_EQUAL: BinaryOperator =
    BinaryOperator::Value(Binary::Compare(Comparison::NullSafeEqual));

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expr> {
        self.nested(LEVEL, |own| own.chain("OR", Self::conjunction, ExprKind::Or))
    }

    fn conjunction(&mut self) -> Result<Expr> {
        self.chain("AND", Self::negation, ExprKind::And)
    }

    fn chain(
        &mut self,
        word: &str,
        operand: fn(&mut Self) -> Result<Expr>,
        kind: fn(Vec<Expr>) -> ExprKind,
    ) -> Result<Expr> {
        let first = operand(self)?;
        if !self.at(word) {
            return Ok(first);
        }
        let position = first.position.clone();
        let mut operands = vec![first];
        while self.eat(word) {
            operands.push(operand(self)?);
        }
        Ok(Expr { kind: kind(operands), position })
    }

    fn negation(&mut self) -> Result<Expr> {
        let position = self.position();
        if self.eat_any(&["NOT", "!"]) {
            let operand = self.nested(LEVEL, Self::negation)?;
            return Ok(Expr { kind: ExprKind::Not(Box::new(operand)), position });
        }
        let operand = self.value()?;
        if self.peek(0).kind == TokenKind::Word { self.predicate(operand) } else { Ok(operand) }
    }

    fn predicate(&mut self, operand: Expr) -> Result<Expr> {
        let mut is_negated = self.at("NOT");
        let word = *self.peek(usize::from(is_negated));
        if !word.is_any(&["BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"]) && !self.at("IS") {
            return Ok(operand);
        }
        self.eat("NOT");
        self.advance();
        let (position, operand) = (operand.position.clone(), Box::new(operand));
        let kind = match word.text.to_uppercase().as_str() {
            "IS" => {
                is_negated = self.eat("NOT");
                self.test(operand, &mut is_negated)?
            }
            "BETWEEN" => {
                let low = Box::new(self.value()?);
                self.expect("AND")?;
                ExprKind::Between { operand, low, high: Box::new(self.value()?) }
            }
            "IN" => self.membership(operand)?,
            "LIKE" => self.like(LikeKind::Like, operand, is_negated)?,
            "ILIKE" => self.like(LikeKind::Ilike, operand, is_negated)?,
            _ => {
                let pattern = Box::new(self.value()?);
                ExprKind::Like { kind: LikeKind::Rlike, operand, pattern, escape: None }
            }
        };
        let found = Expr { kind, position: position.clone() };
        Ok(if is_negated { Expr { kind: ExprKind::Not(Box::new(found)), position } } else { found })
    }

    /// What follows `IS [NOT]`. It leaves in `is_negated` whether a `Not` goes around the result.
    fn test(&mut self, operand: Box<Expr>, is_negated: &mut bool) -> Result<ExprKind> {
        let position = self.position();
        if self.eat("NULL") {
            Ok(ExprKind::IsNull { operand, is_negated: std::mem::take(is_negated) })
        } else if self.eat("UNKNOWN") {
            Ok(ExprKind::IsUnknown { operand, is_negated: std::mem::take(is_negated) })
        } else if let Some(value) = self.choose(&[("TRUE", true), ("FALSE", false)]) {
            let kind = ExprKind::Literal(Value::Boolean(value), Type::Boolean);
            Ok(ExprKind::Binary(NULL_SAFE_EQUAL, operand, Box::new(Expr { kind, position })))
        } else if self.eat("DISTINCT FROM") {
            *is_negated = !*is_negated;
            Ok(ExprKind::Binary(NULL_SAFE_EQUAL, operand, Box::new(self.value()?)))
        } else {
            Err(self.expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM"))
        }
    }

    fn membership(&mut self, operand: Box<Expr>) -> Result<ExprKind> {
        // `IN ((SELECT ...))` is a list of one scalar subquery.
        let is_list = self.at("( (") && self.after_parentheses(1).is(")");
        if self.is_at_query(1) && !is_list {
            return Ok(ExprKind::InQuery(operand, Box::new(self.enclosed(Self::query)?)));
        }
        Ok(ExprKind::InList(operand, self.enclosed_list(Self::expression)?))
    }

    fn like(&mut self, kind: LikeKind, operand: Box<Expr>, is_negated: bool) -> Result<ExprKind> {
        if self.peek(1).is("(")
            && let Some(is_all) = self.choose(&[("ALL", true), ("ANY", false), ("SOME", false)])
        {
            // `NOT LIKE ANY` holds if some pattern does not match, so not all of them do.
            let patterns = self.enclosed_list(Self::expression)?;
            return Ok(ExprKind::LikeMany {
                kind,
                is_all: is_all != is_negated,
                operand,
                patterns,
            });
        }
        let pattern = Box::new(self.value()?);
        let escape = self.after("ESCAPE", |own| {
            let error = own.invalid("INVALID_ESC", "ESCAPE takes one character");
            own.string()?.parse().map_err(|_| error)
        })?;
        Ok(ExprKind::Like { kind, operand, pattern, escape })
    }

    /// An expression without `AND`, `IN`, `IS` and the like.
    pub(super) fn value(&mut self) -> Result<Expr> {
        self.operations(0)
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn operations(&mut self, floor: u8) -> Result<Expr> {
        self.nested(1, |own| {
            let mut left = own.signed()?;
            while let Some((operator, precedence, tokens)) = own.operator()
                && precedence > floor
            {
                own.next += tokens;
                let right = own.operations(precedence)?;
                own.deepen(1)?;
                let position = left.position.clone();
                let kind = ExprKind::Binary(operator, Box::new(left), Box::new(right));
                left = Expr { kind, position };
            }
            Ok(left)
        })
    }

    /// The one that comes next, its precedence, and how many tokens it has.
    fn operator(&self) -> Option<(BinaryOperator, u8, usize)> {
        let value = BinaryOperator::Value;
        let compare = |comparison| (value(Binary::Compare(comparison)), 1, 1);
        let token = self.peek(0);
        Some(match token.text {
            ">" if self.text[token.start..].starts_with(">>>") => {
                (BinaryOperator::ShiftRightUnsigned, 5, 3)
            }
            ">" if self.text[token.start..].starts_with(">>") => (BinaryOperator::ShiftRight, 5, 2),
            "=" | "==" => compare(Comparison::Equal),
            "<=>" => compare(Comparison::NullSafeEqual),
            "<>" | "!=" => compare(Comparison::NotEqual),
            "<" => compare(Comparison::Less),
            "<=" | "!>" => compare(Comparison::LessOrEqual),
            ">" => compare(Comparison::Greater),
            ">=" | "!<" => compare(Comparison::GreaterOrEqual),
            "|" => (BinaryOperator::BitOr, 2, 1),
            "^" => (BinaryOperator::BitXor, 3, 1),
            "&" => (BinaryOperator::BitAnd, 4, 1),
            "<<" => (BinaryOperator::ShiftLeft, 5, 1),
            "+" => (value(Binary::Add), 6, 1),
            "-" => (value(Binary::Subtract), 6, 1),
            "||" => (BinaryOperator::Concat, 6, 1),
            "*" => (value(Binary::Multiply), 7, 1),
            "/" => (value(Binary::Divide), 7, 1),
            "%" => (value(Binary::Remainder), 7, 1),
            _ if token.is("DIV") => (value(Binary::Quotient), 7, 1),
            _ => return None,
        })
    }

    fn signed(&mut self) -> Result<Expr> {
        let operator = match self.peek(0).text {
            "-" if !self.is_at_number() => UnaryOperator::Minus,
            "+" => UnaryOperator::Plus,
            "~" => UnaryOperator::BitNot,
            _ => return self.suffixed(),
        };
        let position = self.position();
        self.advance();
        let operand = self.nested(LEVEL, Self::signed)?;
        Ok(Expr { kind: ExprKind::Unary(operator, Box::new(operand)), position })
    }

    fn suffixed(&mut self) -> Result<Expr> {
        let mut found = self.primary()?;
        while self.peek(0).is_any(&["[", ".", "::", ":", "COLLATE"]) {
            found = self.suffix(found)?;
            self.deepen(1)?;
        }
        Ok(found)
    }

    fn suffix(&mut self, operand: Expr) -> Result<Expr> {
        let position = operand.position.clone();
        let kind = if self.eat("[") {
            let index = self.expression()?;
            self.expect("]")?;
            ExprKind::Subscript(Box::new(operand), Box::new(index))
        } else if self.eat(".") {
            ExprKind::Field(Box::new(operand), self.identifier()?)
        } else if self.eat("::") {
            ExprKind::Cast { operand: Box::new(operand), to: self.data_type()?, is_try: false }
        } else if self.eat("COLLATE") {
            return self.collation().map(|()| operand);
        } else {
            let error = self.unsupported("the operator \":\"");
            return Err(error.hint("use variant_get, or get_json_object for JSON text"));
        };
        Ok(Expr { kind, position })
    }
}
