//! `SELECT` and its clauses.

use penstock_core::{Error, Position, Result};

use super::{LEVEL, Parser};
use crate::ast::{
    Expr, ExprKind, GroupBy, Grouping, Name, Over, Query, Relation, Select, SelectItem,
};

/// `CUBE` doubles its sets with each element.
const MOST_CUBE_ELEMENTS: usize = 12;

impl Select {
    /// `SELECT * FROM relation`
    pub(super) fn all(relation: Relation) -> Self {
        let position = relation.position.clone();
        let kind = ExprKind::Star { qualifier: Vec::new(), except: Vec::new() };
        let expr = Expr { kind, position: position.clone() };
        let items = vec![SelectItem { expr, aliases: Vec::new() }];
        Self { items, from: Some(relation), ..Self::empty(position) }
    }

    pub(super) fn empty(position: Position) -> Self {
        Self {
            is_distinct: false,
            items: Vec::new(),
            from: None,
            filter: None,
            group_by: None,
            having: None,
            windows: Vec::new(),
            qualify: None,
            position,
        }
    }
}

impl Parser<'_> {
    pub(super) fn select(&mut self) -> Result<Select> {
        if self.at("VALUES") || self.eat("TABLE") {
            return self.relation_primary().map(Select::all);
        }
        let mut select = Select::empty(self.position());
        if self.eat("FROM") {
            select = Select::all(self.source_clause()?);
            if !self.at("SELECT") {
                return Ok(select);
            }
        }
        if !self.eat("SELECT") {
            return Err(self.expected("a query, such as SELECT"));
        }
        self.select_list(&mut select)?;
        if select.from.is_none() {
            select.from = self.after("FROM", Self::source_clause)?;
        }
        self.select_clauses(&mut select)?;
        Ok(select)
    }

    pub(super) fn select_list(&mut self, select: &mut Select) -> Result<()> {
        if self.at("TRANSFORM (") && self.after_parentheses(1).is_any(&["USING", "ROW"]) {
            return Err(self.unsupported("SELECT TRANSFORM"));
        }
        select.is_distinct = self.quantifier();
        select.items = vec![self.select_item()?];
        while self.eat(",") {
            if self.at("FROM") && self.is_keyword(0) {
                let message = "the select list ends in a comma";
                return Err(self.invalid("TRAILING_COMMA_IN_SELECT", message).hint("remove it"));
            }
            select.items.push(self.select_item()?);
        }
        Ok(())
    }

    pub(super) fn select_item(&mut self) -> Result<SelectItem> {
        let expr = self.expression()?;
        let aliases = if self.at("AS (") || self.at("(") {
            self.eat("AS");
            self.enclosed_list(Self::declared_identifier)?
        } else if self.is_at_keyword_alias() {
            vec![self.identifier()?]
        } else {
            Vec::from_iter(self.alias()?)
        };
        Ok(SelectItem { expr, aliases })
    }

    /// As in `SELECT a offset FROM t`.
    fn is_at_keyword_alias(&self) -> bool {
        self.peek(0).is_name()
            && self.peek(1).is("FROM")
            && !self.peek(0).is_any(&["AS", "FROM", "UNION", "INTERSECT", "EXCEPT", "MINUS"])
    }

    fn select_clauses(&mut self, select: &mut Select) -> Result<()> {
        if self.at("LATERAL VIEW") {
            let position = self.position();
            let one_row = Query::of(Select::empty(position.clone()).into(), position);
            let input = select.from.take().unwrap_or_else(|| one_row.into());
            select.from = Some(self.lateral_views(input)?);
        }
        select.filter = self.after("WHERE", Self::expression)?;
        select.group_by = self.after("GROUP BY", Self::group_by)?;
        select.having = self.after("HAVING", Self::expression)?;
        self.window_clause(select)?;
        select.qualify = self.after("QUALIFY", Self::expression)?;
        Ok(())
    }

    pub(super) fn window_clause(&mut self, select: &mut Select) -> Result<()> {
        if !self.is_at_window_clause() {
            return Ok(());
        }
        let declared = self.list_after("WINDOW", |own| {
            let name = own.simple_name()?;
            own.expect("AS")?;
            Ok((name, own.over()?))
        })?;
        let find = |name: &Name| {
            let mut all =
                declared.iter().filter(|own| own.0.last().eq_ignore_ascii_case(name.last()));
            match (all.next(), all.next()) {
                (Some(only), None) => Ok(&only.1),
                (None, _) => Err(format!("the window {name} is not defined")),
                _ => Err(format!("the window {name} is defined twice")),
            }
        };
        for (name, _) in &declared {
            let window = find(name).and_then(|over| match over {
                Over::Named(other) => find(other),
                _ => Ok(over),
            });
            let message = match window {
                Ok(Over::Window(window)) => {
                    select.windows.push((name.clone(), (**window).clone()));
                    continue;
                }
                Ok(Over::Named(_)) => format!("the window {name} refers to another reference"),
                Err(message) => message,
            };
            let error = Error::invalid(message).condition("INVALID_SQL_SYNTAX");
            return Err(self.locate(error, &name.position));
        }
        Ok(())
    }

    pub(super) fn group_by(&mut self) -> Result<GroupBy> {
        let items = self.list(Self::grouping)?;
        if !(self.at("WITH ROLLUP") || self.at("WITH CUBE") || self.at("GROUPING SETS")) {
            return Ok(GroupBy { items, declared: Vec::new() });
        }
        let plain = items.into_iter().map(|item| match item {
            Grouping::Expr(expr) => Ok(expr),
            _ => Err(self.expected("the end of GROUP BY")),
        });
        let declared = plain.collect::<Result<Vec<_>>>()?;
        if self.at("GROUPING") {
            return Ok(GroupBy { items: vec![self.grouping()?], declared });
        }
        let kind = if self.peek(1).is("ROLLUP") { Grouping::Rollup } else { Grouping::Cube };
        self.next += 2;
        let elements = declared.into_iter().map(|expr| vec![expr]).collect();
        Ok(GroupBy { items: vec![kind(elements)], declared: Vec::new() })
    }

    fn grouping(&mut self) -> Result<Grouping> {
        if self.at("ROLLUP (") || self.at("CUBE (") {
            let kind = if self.advance().is("ROLLUP") { Grouping::Rollup } else { Grouping::Cube };
            return self.enclosed_list(Self::grouping_set).map(kind);
        }
        if self.eat("GROUPING SETS") {
            let elements = self.nested(LEVEL, |own| own.enclosed_list(Self::grouping_element))?;
            return Ok(Grouping::Sets(elements.concat()));
        }
        self.expression().map(Grouping::Expr)
    }

    /// The sets that one element of `GROUPING SETS` stands for.
    fn grouping_element(&mut self) -> Result<Vec<Vec<Expr>>> {
        if self.at("(") {
            return Ok(vec![self.grouping_set()?]);
        }
        Ok(match self.grouping()? {
            Grouping::Expr(expr) => vec![vec![expr]],
            Grouping::Sets(sets) => sets,
            Grouping::Rollup(all) => (0..=all.len()).rev().map(|end| all[..end].concat()).collect(),
            Grouping::Cube(all) if all.len() > MOST_CUBE_ELEMENTS => {
                let message = format!("a CUBE takes at most {MOST_CUBE_ELEMENTS} elements");
                return Err(self.here(Error::limit(message)));
            }
            Grouping::Cube(all) => all.iter().rev().fold(vec![Vec::new()], |without, element| {
                let with = without.iter().map(|set| [element.as_slice(), set].concat());
                with.chain(without.iter().cloned()).collect()
            }),
        })
    }

    fn grouping_set(&mut self) -> Result<Vec<Expr>> {
        if self.eat("( )") {
            return Ok(Vec::new());
        }
        Ok(match self.expression()? {
            Expr { kind: ExprKind::Row(elements), .. } => elements,
            only => vec![only],
        })
    }
}
