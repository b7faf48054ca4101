//! What a `*` stands for.

use std::sync::Arc;

use penstock_core::Result;
use penstock_spark_values::{Expr, Type, Value, operators};
use penstock_sql_syntax::ast::{self, ExprKind as Kind};

use super::Resolver;
use crate::context::{links, mistake, suggesting};
use crate::scope::{Attribute, Scope, Visibility, is_same_name, written};

pub struct Named {
    pub name: Arc<str>,
    /// That of the column which it is, if any.
    pub qualifier: Arc<[String]>,
    pub expr: Expr,
}

impl From<&Attribute> for Named {
    fn from(own: &Attribute) -> Self {
        Self { name: own.name.clone(), qualifier: own.qualifier.clone(), expr: own.column.expr() }
    }
}

impl Resolver<'_> {
    /// What an argument or a row's element stands for, each with the name that it gives a field.
    pub(super) fn labelled(&mut self, expr: &ast::Expr) -> Result<Vec<(Option<String>, Expr)>> {
        let label = match &expr.kind {
            Kind::Star { qualifier, except } => {
                let all = self.star(expr, qualifier, except)?.into_iter();
                return Ok(all.map(|own| (Some(own.name.to_string()), own.expr)).collect());
            }
            Kind::Column(parts) => parts.last(),
            Kind::Field(_, name) | Kind::Alias(_, name) => Some(name),
            Kind::Subscript(_, key) => match &key.kind {
                Kind::Literal(Value::String(name), _) => Some(name),
                _ => None,
            },
            _ => None,
        };
        Ok(vec![(label.cloned(), self.expr(expr)?)])
    }

    pub fn star(
        &mut self,
        star: &ast::Expr,
        qualifier: &[String],
        except: &[ast::Name],
    ) -> Result<Vec<Named>> {
        let all = self.expansion(star, qualifier).map_err(|own| own.at(star.position.clone()))?;
        let mut excluded = Vec::new();
        for name in except {
            excluded.push(self.excluded(&all, name).map_err(|own| own.at(name.position.clone()))?);
        }
        let kept = without(all, &excluded).map_err(|own| own.at(star.position.clone()))?;
        if let Some(notes) = &mut self.notes {
            notes.set_text(star, Vec::from_iter(kept.iter().map(|own| &*own.name)).join(", "));
        }
        Ok(kept)
    }

    fn expansion(&mut self, star: &ast::Expr, qualifier: &[String]) -> Result<Vec<Named>> {
        if qualifier.is_empty() {
            return Ok(self.scope.visible().map(Named::from).collect());
        }
        let of_table = |scope: &Scope| {
            let all = scope.attributes().iter().filter(|own| own.visibility != Visibility::Named);
            let all = Vec::from_iter(all.filter(|own| own.is_within(qualifier)).map(Named::from));
            (!all.is_empty()).then_some(all)
        };
        if let Some(all) = of_table(self.scope) {
            return Ok(all);
        }
        let name = written(qualifier);
        match self.column(star, qualifier) {
            Ok(value) => fields(&value)?.ok_or_else(|| {
                mistake("CANNOT_RESOLVE_STAR_EXPAND", format!("{name} is no table and no struct"))
            }),
            Err(_) => links(self.cx.outer).find_map(of_table).ok_or_else(|| {
                let mut tables =
                    Vec::from_iter(self.scope.visible().filter_map(|own| own.qualifier.last()));
                tables.dedup();
                let message = format!("there is no table or struct {name} to expand");
                suggesting(mistake("CANNOT_RESOLVE_STAR_EXPAND", message), &name, &tables)
            }),
        }
    }

    /// Which of `all` a name in `EXCEPT` starts with, and the fields within that.
    fn excluded<'n>(&self, all: &[Named], name: &'n ast::Name) -> Result<(usize, &'n [String])> {
        let by_column = self.scope.find(&name.parts).transpose().map(|found| {
            let (attribute, parts) = found?;
            let index = all.iter().position(|own| own.expr == attribute.column.expr());
            Ok(index.map(|index| (index, &name.parts[parts..])))
        });
        let by_name = name.parts.split_first().and_then(|(first, fields)| {
            let mut found = (0..all.len()).filter(|&own| is_same_name(&all[own].name, first));
            found.next().filter(|_| found.next().is_none()).map(|index| (index, fields))
        });
        match (by_column, by_name) {
            (Some(Ok(Some(found))), _) | (_, Some(found)) => Ok(found),
            (Some(Err(ambiguous)), _) => Err(ambiguous),
            _ => Err(self.unresolved(&name.parts)),
        }
    }
}

/// The fields of `value`, if it is a struct.
fn fields(value: &Expr) -> Result<Option<Vec<Named>>> {
    let Type::Struct(fields) = &value.data_type else { return Ok(None) };
    let named = fields.iter().enumerate().map(|(index, field)| {
        let expr = operators::field_at(value.clone(), index)?;
        Ok(Named { name: field.name.as_str().into(), qualifier: Arc::default(), expr })
    });
    named.collect::<Result<_>>().map(Some)
}

/// Each path is an index into `all`, and the names of fields within that.
fn without(all: Vec<Named>, paths: &[(usize, &[String])]) -> Result<Vec<Named>> {
    let mut kept = Vec::new();
    for (index, mut named) in all.into_iter().enumerate() {
        let own = Vec::from_iter(paths.iter().filter(|own| own.0 == index).map(|own| own.1));
        if own.iter().any(|path| path.is_empty()) {
            if own.iter().all(|path| path.is_empty()) {
                continue;
            }
            let message = format!("EXCEPT names both {} and a field of it", named.name);
            return Err(mistake("EXCEPT_OVERLAPPING_COLUMNS", message));
        }
        if !own.is_empty() {
            named.expr = without_fields(&named, &own)?;
        }
        kept.push(named);
    }
    Ok(kept)
}

fn without_fields(value: &Named, paths: &[&[String]]) -> Result<Expr> {
    let fields = fields(&value.expr)?.ok_or_else(|| {
        let message = format!("EXCEPT cannot drop a field of {}, as it is no struct", value.name);
        mistake("EXCEPT_NESTED_COLUMN_INVALID_TYPE", message)
    })?;
    let mut within = Vec::new();
    for (name, rest) in paths.iter().filter_map(|path| path.split_first()) {
        let index =
            fields.iter().position(|own| is_same_name(&own.name, name)).ok_or_else(|| {
                let error =
                    mistake("FIELD_NOT_FOUND", format!("{} has no field {name}", value.name));
                suggesting(error, name, &Vec::from_iter(fields.iter().map(|own| &own.name)))
            })?;
        within.push((index, rest));
    }
    let kept = without(fields, &within)?.into_iter();
    Ok(operators::structure(kept.map(|own| (own.name.to_string(), own.expr)).collect()))
}
