//! What a name refers to.

use std::collections::HashSet;

use penstock_core::{Error, Result};
use penstock_spark_values::{Expr, Type, operators};
use penstock_sql_syntax::ast;

use super::{Clause, Inside, Resolver};
use crate::context::{links, mistake, suggesting};
use crate::scope::{Scope, is_same_name, written};

/// The functions that need no parentheses.
const BARE_FUNCTIONS: [&str; 4] =
    ["current_date", "current_timestamp", "current_time", "current_user"];

/// The column that a name starts with.
struct Root {
    expr: Expr,
    /// How many parts of the name it takes.
    parts: usize,
    kind: RootKind,
}

enum RootKind {
    Column,
    LateralAlias,
    Parameter,
}

impl Resolver<'_> {
    pub(super) fn column(&mut self, expr: &ast::Expr, parts: &[String]) -> Result<Expr> {
        let Some(root) = self.root(parts)? else {
            return self.bare_function(expr, parts)?.ok_or_else(|| self.unresolved(parts));
        };
        if let (Some(id), Inside::Nothing | Inside::Window) = (root.expr.as_column(), self.inside) {
            self.uses.entry(id).or_insert_with(|| (expr.position.clone(), self.clause));
        }
        let name = &parts[root.parts - 1];
        let mut text = match root.kind {
            RootKind::Column => name.clone(),
            RootKind::LateralAlias => format!("lateralAliasReference({name})"),
            RootKind::Parameter => "namedlambdavariable()".to_owned(),
        };
        let mut resolved = root.expr;
        for name in &parts[root.parts..] {
            text += &match resolved.data_type {
                Type::Map(..) => format!("[{name}]"),
                _ => format!(".{name}"),
            };
            resolved = operators::field(resolved, name, self.cx.settings)?;
        }
        if let Some(notes) = &mut self.notes {
            notes.set_text(expr, text);
        }
        Ok(resolved)
    }

    /// Whether `expr` is the bare word `ALL`, and no column's name.
    pub fn is_all(&self, expr: &ast::Expr) -> bool {
        let is_column = |name| self.scope.named(name).chain(self.results.named(name)).count() > 0;
        matches!(&expr.kind, ast::ExprKind::Column(parts)
            if matches!(&parts[..], [only] if is_same_name(only, "all") && !is_column(only)))
    }

    fn root(&self, parts: &[String]) -> Result<Option<Root>> {
        let find = |scope: &Scope| -> Result<_> {
            let found = scope.find(parts)?;
            Ok(found.map(|(own, parts)| Root {
                expr: own.column.expr(),
                parts,
                kind: RootKind::Column,
            }))
        };
        for parameters in self.lambdas.iter().rev() {
            if let Some(root) = find(parameters)? {
                return Ok(Some(Root { kind: RootKind::Parameter, ..root }));
            }
        }
        let is_in_aggregate = self.inside == Inside::Aggregate;
        let prefers_results = matches!(self.inside, Inside::Nothing | Inside::Window)
            && match self.clause {
                Clause::OrderBy => true,
                Clause::Having | Clause::Qualify => self.keys.is_some(),
                _ => false,
            };
        let sees_window = !is_in_aggregate && self.inside != Inside::TimeWindow;
        let nearest = (prefers_results.then_some(&self.results).into_iter())
            .chain(sees_window.then_some(&self.pending.window_key))
            .chain([self.scope]);
        for scope in nearest {
            if let found @ (Ok(Some(_)) | Err(_)) = find(scope) {
                return found;
            }
        }
        let selected = match self.clause {
            Clause::Select => self.lateral_alias(parts)?,
            Clause::GroupBy => self.selected(parts),
            Clause::Qualify if !is_in_aggregate => find(&self.results)?,
            _ => None,
        };
        match selected {
            Some(_) => Ok(selected),
            None => links(self.cx.outer).find_map(|scope| find(scope).transpose()).transpose(),
        }
    }

    fn lateral_alias(&self, parts: &[String]) -> Result<Option<Root>> {
        let found = self.aliases.find(parts).map_err(|_| {
            let message = format!("several earlier results are called {}", written(parts));
            mistake("AMBIGUOUS_LATERAL_COLUMN_ALIAS", message)
        })?;
        let Some((alias, parts)) = found else { return Ok(None) };
        let is_generated = self.pending.is_generated(&alias.column);
        let (condition, place) = match self.inside {
            Inside::Aggregate => ("LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC", "an aggregate"),
            Inside::Window if !is_generated => ("LATERAL_COLUMN_ALIAS_IN_WINDOW", "a window"),
            _ => {
                let kind = if is_generated { RootKind::Column } else { RootKind::LateralAlias };
                return Ok(Some(Root { expr: alias.column.expr(), parts, kind }));
            }
        };
        let message = format!("{place} cannot read {}, an alias of the same SELECT", alias.name);
        Err(mistake(&format!("UNSUPPORTED_FEATURE.{condition}"), message)
            .hint("repeat its expression, or compute it in a subquery"))
    }

    /// The expression of the first result of this name.
    fn selected(&self, parts: &[String]) -> Option<Root> {
        let result = self.results.named(parts.first()?).next()?;
        Some(Root { expr: self.pending.value(&result.column), parts: 1, kind: RootKind::Column })
    }

    fn bare_function(&mut self, expr: &ast::Expr, parts: &[String]) -> Result<Option<Expr>> {
        let [name] = parts else { return Ok(None) };
        let name = name.to_lowercase();
        let (resolved, text) = match name.as_str() {
            "grouping__id" => (self.grouping("grouping_id", Vec::new())?, name),
            "user" | "session_user" => (self.cx.call(&name, Vec::new())?, "current_user()".into()),
            _ if BARE_FUNCTIONS.contains(&name.as_str()) => {
                (self.cx.call(&name, Vec::new())?, format!("{name}()"))
            }
            _ => return Ok(None),
        };
        if let Some(notes) = &mut self.notes {
            notes.set_text(expr, text);
        }
        Ok(Some(resolved))
    }

    pub fn unresolved(&self, parts: &[String]) -> Error {
        let name = written(parts);
        let aliases = (self.inside != Inside::Aggregate).then_some(&self.aliases);
        let scopes = self.lambdas.iter().chain([self.scope]).chain(aliases);
        let known = Vec::from_iter(scopes.chain(links(self.cx.outer)).flat_map(Scope::visible));
        let mut candidates = Vec::from_iter(known.iter().map(|own| match parts {
            [_] => ast::quote_if_needed(&own.name),
            _ => own.written(),
        }));
        let mut seen = HashSet::new();
        candidates.retain(|own| seen.insert(own.clone()));
        let condition = match known.is_empty() {
            true => "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION",
            false => "UNRESOLVED_COLUMN.WITH_SUGGESTION",
        };
        suggesting(mistake(condition, format!("there is no column {name}")), &name, &candidates)
    }
}
