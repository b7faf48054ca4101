//! Function calls, with their keywords and windows.

use penstock_core::Result;
use penstock_spark_values::{Type, Value};

use super::{LEVEL, Parser};
use crate::ast::{Argument, Call, Expr, ExprKind, Frame, FrameBound, Name, Over, SortItem, Window};
use crate::lexer::TokenKind;

const DATETIME_UNITS: [&str; 11] = [
    "YEAR",
    "QUARTER",
    "MONTH",
    "WEEK",
    "DAY",
    "DAYOFYEAR",
    "HOUR",
    "MINUTE",
    "SECOND",
    "MILLISECOND",
    "MICROSECOND",
];
const NULL_TREATMENTS: [(&str, bool); 2] = [("IGNORE NULLS", true), ("RESPECT NULLS", false)];

impl Parser<'_> {
    /// From the `(` on.
    pub(super) fn call(&mut self, name: Name) -> Result<Box<Call>> {
        let mut call = Box::new(Call {
            name,
            arguments: Vec::new(),
            is_distinct: false,
            within_group: Vec::new(),
            filter: None,
            ignore_nulls: None,
            over: None,
        });
        let inner = self.commas_and_keywords();
        self.expect("(")?;
        if let Some((name, values)) = self.special_form(&call.name, inner)? {
            call.name.parts = vec![name.to_owned()];
            call.arguments.extend(values.into_iter().map(|value| Argument { name: None, value }));
        } else if !self.at(")") {
            call.is_distinct = self.quantifier();
            call.arguments = self.list(Self::argument)?;
            call.ignore_nulls = self.choose(&NULL_TREATMENTS);
        }
        if !self.eat(")") {
            return Err(self.expected("\",\" or \")\""));
        }
        self.call_clauses(&mut call)?;
        Ok(call)
    }

    /// Whether there is a `DISTINCT`.
    pub(super) fn quantifier(&mut self) -> bool {
        self.is_keyword(0) && self.choose(&[("DISTINCT", true), ("ALL", false)]) == Some(true)
    }

    pub(super) fn argument(&mut self) -> Result<Argument> {
        let name = if self.peek(1).is("=>") { Some(self.identifier()?) } else { None };
        self.eat("=>");
        if self.at("TABLE") && self.is_keyword(0) {
            return Err(self.unsupported("a table as an argument"));
        }
        Ok(Argument { name, value: self.expression()? })
    }

    /// Looks at what the parentheses that come next hold, outside any others.
    fn commas_and_keywords(&self) -> Inner {
        let mut inner = Inner::default();
        let mut ahead = 1;
        while ahead < self.peek(0).span {
            let token = self.peek(ahead);
            inner.commas += usize::from(token.is(","));
            inner.has_in |= token.is("IN");
            inner.has_placing |= token.is("PLACING");
            inner.has_from |= token.is("FROM") && self.is_keyword(ahead);
            ahead += token.span + 1;
        }
        inner
    }

    fn special_form(
        &mut self,
        name: &Name,
        inner: Inner,
    ) -> Result<Option<(&'static str, Vec<Expr>)>> {
        let [name] = name.parts.as_slice() else { return Ok(None) };
        let has_unit = inner.commas == 2 && self.peek(1).is(",");
        Ok(Some(match name.to_lowercase().as_str() {
            "struct" if !self.at(")") => ("struct", self.list(Self::element)?),
            "extract" if inner.has_from => {
                let field = self.word_as_string()?;
                ("extract", self.operands(Some(field), &["FROM"])?)
            }
            "substring" | "substr" if inner.has_from => {
                ("substring", self.operands(None, &["FROM", "FOR"])?)
            }
            "overlay" if inner.has_placing => {
                ("overlay", self.operands(None, &["PLACING", "FROM", "FOR"])?)
            }
            "position" if inner.has_in && inner.commas == 0 => {
                ("locate", self.operands(None, &["IN"])?)
            }
            "trim" if inner.has_from => self.trim()?,
            "timestampadd" | "dateadd" | "date_add" if has_unit => {
                ("timestampadd", self.unit_and_operands()?)
            }
            "timestampdiff" | "datediff" | "date_diff" | "timediff" if has_unit => {
                ("timestampdiff", self.unit_and_operands()?)
            }
            _ => return Ok(None),
        }))
    }

    /// A first operand, and another after each of `separators`, as far as they come.
    fn operands(&mut self, first: Option<Expr>, separators: &[&str]) -> Result<Vec<Expr>> {
        let mut operands = vec![first.map_or_else(|| self.operand(), Ok)?];
        for separator in separators {
            if !self.eat_any(&[separator, ","]) {
                break;
            }
            operands.push(self.operand()?);
        }
        Ok(operands)
    }

    fn operand(&mut self) -> Result<Expr> {
        self.nested(LEVEL, Self::value)
    }

    fn word_as_string(&mut self) -> Result<Expr> {
        let position = self.position();
        let word = if self.is_at_string() { self.string()? } else { self.identifier()? };
        Ok(Expr { kind: ExprKind::Literal(Value::String(word), Type::String), position })
    }

    fn unit_and_operands(&mut self) -> Result<Vec<Expr>> {
        if !self.peek(0).is_any(&DATETIME_UNITS) {
            let error = self.invalid("INVALID_PARAMETER_VALUE.DATETIME_UNIT", "this is no unit");
            return Err(error.hint(format!("write, without quotes, {}", DATETIME_UNITS.join(", "))));
        }
        let unit = self.word_as_string()?;
        self.operands(Some(unit), &[",", ","])
    }

    fn trim(&mut self) -> Result<(&'static str, Vec<Expr>)> {
        let name = self.choose(&[("BOTH", "trim"), ("LEADING", "ltrim"), ("TRAILING", "rtrim")]);
        let separators: &[&str] = if self.eat("FROM") { &[] } else { &["FROM"] };
        Ok((name.unwrap_or("trim"), self.operands(None, separators)?))
    }

    fn call_clauses(&mut self, call: &mut Call) -> Result<()> {
        if self.eat("WITHIN GROUP") {
            self.expect("( ORDER BY")?;
            call.within_group = self.list(Self::sort_item)?;
            self.expect(")")?;
        }
        if self.eat("FILTER (") {
            self.expect("WHERE")?;
            call.filter = Some(self.expression()?);
            self.expect(")")?;
        }
        call.ignore_nulls = self.choose(&NULL_TREATMENTS).or(call.ignore_nulls);
        if self.at("OVER") && self.is_keyword(0) && self.peek(1).kind != TokenKind::End {
            self.advance();
            call.over = Some(self.over()?);
        }
        Ok(())
    }

    pub(super) fn over(&mut self) -> Result<Over> {
        if !self.at("(") {
            let position = self.position();
            return Ok(Over::Named(Name { parts: vec![self.identifier()?], position }));
        }
        if self.peek(0).span == 2 {
            return self.enclosed(Self::simple_name).map(Over::Named);
        }
        self.enclosed(Self::window).map(|window| Over::Window(window.into()))
    }

    fn window(&mut self) -> Result<Window> {
        let (mut partition, mut order) = (Vec::new(), Vec::new());
        if self.eat_any(&["PARTITION BY", "DISTRIBUTE BY", "CLUSTER BY"]) {
            partition = self.list(Self::expression)?;
        }
        if self.eat_any(&["ORDER BY", "SORT BY"]) {
            order = self.list(Self::sort_item)?;
        }
        let Some(is_range) = self.choose(&[("RANGE", true), ("ROWS", false)]) else {
            return Ok(Window { partition, order, frame: None });
        };
        let has_end = self.eat("BETWEEN");
        let mut frame = Frame { is_range, start: self.frame_bound()?, end: FrameBound::CurrentRow };
        if has_end {
            self.expect("AND")?;
            frame.end = self.frame_bound()?;
        }
        Ok(Window { partition, order, frame: Some(frame) })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if let Some(bound) = self.choose(&[
            ("UNBOUNDED PRECEDING", FrameBound::UnboundedPreceding),
            ("UNBOUNDED FOLLOWING", FrameBound::UnboundedFollowing),
            ("CURRENT ROW", FrameBound::CurrentRow),
        ]) {
            return Ok(bound);
        }
        let offset = self.expression()?;
        match self.choose(&[("PRECEDING", true), ("FOLLOWING", false)]) {
            Some(true) => Ok(FrameBound::Preceding(offset)),
            Some(false) => Ok(FrameBound::Following(offset)),
            None => Err(self.expected("PRECEDING or FOLLOWING")),
        }
    }

    pub(super) fn sort_item(&mut self) -> Result<SortItem> {
        let expr = self.expression()?;
        let descending = self.choose(&[("DESC", true), ("ASC", false)]) == Some(true);
        let nulls_first = self.choose(&[("NULLS FIRST", true), ("NULLS LAST", false)]);
        Ok(SortItem { expr, descending, nulls_first: nulls_first.unwrap_or(!descending) })
    }
}

/// What tells a form with keywords from a plain call of the same name.
#[derive(Clone, Copy, Default)]
struct Inner {
    commas: usize,
    has_from: bool,
    has_in: bool,
    has_placing: bool,
}
