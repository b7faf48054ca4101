//! The operands of operators.

use penstock_core::Result;

use super::Parser;
use crate::ast::{Expr, ExprKind, Query};
use crate::lexer::TokenKind;

/// After one of these, a keyword that could start something is a column.
const AFTER_COLUMN: [&str; 18] = [
    ",", ")", "]", ".", "[", "=", "<", ">", "<=", ">=", "<>", "!=", "||", "::", "AS", "IS", "IN",
    "FROM",
];

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Result<Expr> {
        let position = self.position();
        let kind = if let Some(literal) = self.literal()? {
            literal
        } else if self.at("(") && !self.after_parentheses(0).is("->") {
            if !self.is_at_query(1) {
                return self.row();
            }
            self.subquery(ExprKind::Subquery)?
        } else {
            self.worded()?
        };
        Ok(Expr { kind, position })
    }

    fn worded(&mut self) -> Result<ExprKind> {
        if self.at("(") || self.peek(1).is("->") {
            self.lambda()
        } else if self.at("*") {
            self.star(Vec::new())
        } else if self.at("CASE") && self.is_keyword(0) {
            self.case()
        } else if self.at("EXISTS (") && self.is_at_query(2) {
            self.advance();
            self.subquery(ExprKind::Exists)
        } else if let Some(is_try) = self.choose(&[("CAST (", false), ("TRY_CAST (", true)]) {
            self.cast(is_try)
        } else {
            self.reference()
        }
    }

    /// Whether what follows the word that is `ahead` makes it a keyword rather than a column.
    pub(super) fn is_keyword(&self, ahead: usize) -> bool {
        !self.peek(ahead + 1).is_any(&AFTER_COLUMN)
    }

    fn subquery(&mut self, kind: fn(Box<Query>) -> ExprKind) -> Result<ExprKind> {
        Ok(kind(Box::new(self.enclosed(Self::query)?)))
    }

    fn reference(&mut self) -> Result<ExprKind> {
        // Spark would look for a column of this name; an operand is far more likely to be missing.
        let is_clause = self.peek(0).is_any(&["FROM", "WHERE", "SELECT"])
            && self.is_keyword(0)
            && (self.peek(1).is("(")
                || !matches!(self.peek(1).kind, TokenKind::End | TokenKind::Symbol))
            && !self.peek(1).is_any(&["AND", "OR", "ASC", "DESC", "LIKE", "BETWEEN"]);
        if !self.peek(0).is_name() || is_clause || self.at("GROUP BY") || self.at("ORDER BY") {
            return Err(self.expected("an expression"));
        }
        let name = self.dotted_name()?;
        if self.at("(") {
            Ok(ExprKind::Call(self.call(name)?))
        } else if self.eat(".") {
            self.star(name.parts)
        } else {
            Ok(ExprKind::Column(name.parts))
        }
    }

    fn star(&mut self, qualifier: Vec<String>) -> Result<ExprKind> {
        self.expect("*")?;
        let has_exceptions = self.at("EXCEPT (") && !self.is_at_query(2) && self.eat("EXCEPT");
        let except = if has_exceptions { self.enclosed_list(Self::name)? } else { Vec::new() };
        Ok(ExprKind::Star { qualifier, except })
    }

    fn lambda(&mut self) -> Result<ExprKind> {
        let parameters = self.one_or_enclosed(Self::identifier)?;
        self.expect("->")?;
        Ok(ExprKind::Lambda { parameters, body: Box::new(self.expression()?) })
    }

    /// Or one expression in parentheses.
    fn row(&mut self) -> Result<Expr> {
        let position = self.position();
        let elements = self.enclosed_list(Self::element)?;
        let elements = match <[Expr; 1]>::try_from(elements) {
            Ok([Expr { kind: ExprKind::Alias(..), .. }]) => {
                return Err(self.invalid("PARSE_SYNTAX_ERROR", "an alias goes after the \")\""));
            }
            Ok([only]) => return Ok(only),
            Err(several) => several,
        };
        Ok(Expr { kind: ExprKind::Row(elements), position })
    }

    /// Of a row or a struct.
    pub(super) fn element(&mut self) -> Result<Expr> {
        let value = self.expression()?;
        let position = value.position.clone();
        Ok(match self.alias()? {
            Some(alias) => Expr { kind: ExprKind::Alias(Box::new(value), alias), position },
            None => value,
        })
    }

    fn cast(&mut self, is_try: bool) -> Result<ExprKind> {
        let operand = Box::new(self.expression()?);
        self.expect("AS")?;
        let to = self.data_type()?;
        self.expect(")")?;
        Ok(ExprKind::Cast { operand, to, is_try })
    }

    fn case(&mut self) -> Result<ExprKind> {
        self.expect("CASE")?;
        let operand = if self.at("WHEN") { None } else { Some(Box::new(self.expression()?)) };
        self.expect("WHEN")?;
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat("WHEN") {
            let condition = self.expression()?;
            self.expect("THEN")?;
            branches.push((condition, self.expression()?));
        }
        let otherwise = self.after("ELSE", Self::expression)?.map(Box::new);
        self.expect("END")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }
}
