//! `DELETE` and `UPDATE`: they find the files that hold a matching row, and write those anew.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Int32Type;
use parking_lot::Mutex;
use penstock_core::{Error, Result};
use penstock_delta::{Commit, DataFile, HIDDEN_PREFIX, Remove};
use penstock_spark_values::{Column, Comparison, Expr, Field, Type, operators};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast::{self, Name};

use super::assignment::Assignments;
use super::scope::Scope;
use super::{Session, Target, count, values};

/// Takes a plan that starts with the table's columns. Gives a condition and the plan it reads.
pub type Selection<'a> = dyn Fn(Plan) -> Result<(Plan, Expr)> + 'a;

impl Session {
    pub(super) fn delete(&self, target: Target, filter: Option<&ast::Expr>) -> Result<Plan> {
        let scope = Scope::new(self);
        let (commit, rows) = match filter {
            Some(filter) => self.removal(&target, &self.selection(&target, filter, &scope))?,
            None => {
                let (_, rows) = self.matching_files(&target, &every_row)?;
                (Commit { remove: Remove::All, ..Commit::default() }, rows)
            }
        };
        conclude(Commit { operation: "DELETE", ..commit }, &target, rows)
    }

    pub(super) fn update(
        &self,
        target: Target,
        assignments: &[(Name, ast::Expr)],
        filter: Option<&ast::Expr>,
    ) -> Result<Plan> {
        let scope = Scope::new(self);
        let selection = |plan| match filter {
            Some(filter) => self.selection(&target, filter, &scope)(plan),
            None => every_row(plan),
        };
        let (commit, rows) = self.rewrite(&target, &selection, |plan| {
            let columns = plan.columns();
            let (plan, matches) = selection(plan)?;
            let written = Vec::from_iter(assignments.iter().map(|own| &own.1));
            let (plan, exprs) = self.analyser(&scope).expressions(&written, plan, &target.name)?;
            let mut row = Assignments::new(target.definition(), &self.settings);
            for ((name, _), value) in assignments.iter().zip(exprs) {
                row.assign(target.column(name)?, value)?;
            }
            let updated = |(old, new): (&Column, Option<Expr>)| {
                let Some(new) = new else { return Ok((old.clone(), old.expr())) };
                let branch = vec![(matches.clone(), new)];
                Ok((old.fresh(), operators::case(branch, Some(old.expr()), &self.settings)?))
            };
            Ok(plan.project(columns.iter().zip(row.values).map(updated).collect::<Result<_>>()?))
        })?;
        conclude(Commit { operation: "UPDATE", ..commit }, &target, rows)
    }

    pub(super) fn selection<'a>(
        &'a self,
        target: &'a Target,
        condition: &'a ast::Expr,
        scope: &'a Scope<'a>,
    ) -> impl Fn(Plan) -> Result<(Plan, Expr)> + 'a {
        move |plan| {
            let (plan, exprs) =
                self.analyser(scope).expressions(&[condition], plan, &target.name)?;
            let checked =
                exprs.into_iter().map(|own| operators::condition(own, "WHERE", &self.settings));
            let matches = Expr::all(checked.collect::<Result<Vec<_>>>()?);
            if matches.is_volatile() {
                let error = Error::invalid("the condition must give the same answer each time");
                let error = error.condition("DELTA_NON_DETERMINISTIC_FUNCTION_NOT_SUPPORTED");
                return Err(error.at(condition.position.clone()));
            }
            Ok((plan, matches))
        }
    }

    /// A commit that removes the selected rows, and their count.
    pub(super) fn removal(
        &self,
        target: &Target,
        selection: &Selection<'_>,
    ) -> Result<(Commit, usize)> {
        self.rewrite(target, selection, |plan| {
            let columns = plan.columns();
            let (plan, matches) = selection(plan)?;
            let stays = matches.compare(Comparison::NullSafeEqual, Expr::boolean(true)).negated();
            Ok(plan.filter(stays).select(&columns))
        })
    }

    /// A commit that replaces each file with a selected row by what `change` makes of its rows.
    fn rewrite(
        &self,
        target: &Target,
        selection: &Selection<'_>,
        change: impl Fn(Plan) -> Result<Plan>,
    ) -> Result<(Commit, usize)> {
        target.snapshot.check_writable()?;
        // A mistake in the statement shows before any row is read.
        change(target.scan(Vec::new()))?;
        let (files, rows) = self.matching_files(target, selection)?;
        let changed = change(target.scan(files.clone()))?;
        let add = vec![self.write(changed, target.snapshot.location(), target.definition())?];
        Ok((Commit { remove: Remove::Files(files), add, ..Commit::default() }, rows))
    }

    /// The files that hold a selected row, and the count of those rows.
    pub(super) fn matching_files(
        &self,
        target: &Target,
        selection: &Selection<'_>,
    ) -> Result<(Vec<DataFile>, usize)> {
        // As a partition column, each file's number comes with its rows.
        let (mut table, name) =
            (target.snapshot.table(&target.name.join(".")), format!("{HIDDEN_PREFIX}_file_number"));
        for (number, file) in table.files.iter_mut().enumerate() {
            file.partition_values.insert(name.clone(), Some(number.to_string()));
        }
        table.fields.push(Field::new(&name, Type::Int));
        table.partition_columns.push(name);
        let scan = Plan::scan(Arc::new(table));
        let number = Vec::from_iter(scan.columns().pop());
        let (plan, matches) = selection(scan)?;
        let found = Arc::new(Mutex::new((BTreeSet::<i32>::new(), 0)));
        let tally = found.clone();
        self.read(plan.filter(matches).select(&number), move |batch| {
            let (numbers, rows) = &mut *tally.lock();
            let own = batch.column(0).as_primitive::<Int32Type>().values();
            numbers.extend(own.chunk_by(i32::eq).map(|run| run[0]));
            *rows += batch.len();
            Ok(())
        })?;
        let (numbers, rows) = &*found.lock();
        let files = target.snapshot.files().iter().zip(0..).filter(|own| numbers.contains(&own.1));
        Ok((files.map(|own| own.0.clone()).collect(), *rows))
    }
}

impl Target {
    pub(super) fn scan(&self, files: Vec<DataFile>) -> Plan {
        Plan::scan(Arc::new(self.snapshot.table_of(&self.name.join("."), files)))
    }
}

fn every_row(plan: Plan) -> Result<(Plan, Expr)> {
    Ok((plan, Expr::boolean(true)))
}

/// A statement that changes no row makes no version.
fn conclude(commit: Commit, target: &Target, rows: usize) -> Result<Plan> {
    if rows > 0 {
        commit.apply(target.snapshot.location(), Some(&target.snapshot))?;
    }
    Ok(values([("num_affected_rows", Type::Long)], [[count(rows)]]))
}
