//! `INSERT` and `TRUNCATE`

use std::collections::BTreeMap;

use arrow::array::AsArray;
use penstock_core::{Error, Result};
use penstock_delta::{Commit, Remove, TableColumn};
use penstock_spark_values::{CastMode, Column, Comparison, Expr, Type, cast};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast::{self, Insert, Partition};

use super::assignment::Assignments;
use super::rewrite::Selection;
use super::scope::Scope;
use super::{Session, Target};

const OVERWRITE_MODE: &str = "spark.sql.sources.partitionOverwriteMode";

/// The columns, by index, to which `PARTITION (...)` gives a value.
type Fixed = Vec<(usize, Expr)>;

impl Session {
    pub(super) fn insert(&self, insert: &Insert) -> Result<()> {
        let (target, scope) = (self.target(&insert.table)?, Scope::new(self));
        let snapshot = &target.snapshot;
        snapshot.check_writable()?;
        let fixed = self.fixed_values(&target, &insert.partition, &scope)?;
        let mut rows = self.fitted_rows(insert, &target, &fixed, &scope)?;
        if let Some(condition) = &insert.replace_where {
            rows = self.requiring(condition, rows, &target, &scope)?;
        }
        let written = self.write(rows, snapshot.location(), target.definition())?;
        let is_dynamic = !target.definition().partition_columns.is_empty()
            && self
                .settings
                .get(OVERWRITE_MODE)
                .is_some_and(|own| own.eq_ignore_ascii_case("dynamic"));
        let mut commit = match &insert.replace_where {
            Some(condition) => {
                self.removal(&target, &self.selection(&target, condition, &scope))?.0
            }
            None if !insert.overwrites => Commit::default(),
            None if is_dynamic => {
                let remove = Remove::Files(snapshot.files_in_partitions_of(&written.files()?)?);
                Commit { remove, ..Commit::default() }
            }
            None => self.partition_removal(&target, &fixed)?,
        };
        let mode = if matches!(commit.remove, Remove::Nothing) { "Append" } else { "Overwrite" };
        (commit.operation, commit.parameters) = ("WRITE", BTreeMap::from([("mode", mode.into())]));
        commit.add.push(written);
        commit.apply(snapshot.location(), Some(snapshot)).map(drop)
    }

    pub(super) fn truncate(&self, target: &Target, partition: &Partition) -> Result<()> {
        if let Some((name, _)) = partition.iter().find(|(_, value)| value.is_none()) {
            let error = Error::invalid(format!("the partition column {name} needs a value"));
            return Err(error.condition("INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE"));
        }
        let fixed = self.fixed_values(target, partition, &Scope::new(self))?;
        let commit = Commit { operation: "TRUNCATE", ..self.partition_removal(target, &fixed)? };
        commit.apply(target.snapshot.location(), Some(&target.snapshot)).map(drop)
    }

    /// Removes the partitions that have the `fixed` values.
    fn partition_removal(&self, target: &Target, fixed: &Fixed) -> Result<Commit> {
        if fixed.is_empty() {
            return Ok(Commit { remove: Remove::All, ..Commit::default() });
        }
        let selection = |plan: Plan| {
            let columns = plan.columns();
            let has_value = |(index, value): &(usize, Expr)| {
                columns[*index].expr().compare(Comparison::NullSafeEqual, value.clone())
            };
            Ok((plan, Expr::all(fixed.iter().map(has_value))))
        };
        let (files, _) = self.matching_files(target, &selection as &Selection<'_>)?;
        Ok(Commit { remove: Remove::Files(files), ..Commit::default() })
    }

    fn fixed_values(
        &self,
        target: &Target,
        partition: &Partition,
        scope: &Scope<'_>,
    ) -> Result<Fixed> {
        let mut fixed = Fixed::new();
        for (name, value) in partition {
            let index = target.column(name)?;
            let column = &target.definition().columns[index];
            if !target.definition().partition_columns.contains(&column.name) {
                let error = Error::invalid(format!("the table is not partitioned by {name}"));
                return Err(error.condition("NON_PARTITION_COLUMN").at(name.position.clone()));
            }
            if let Some(value) = value {
                let value = self.analyser(scope).expression(value, &[], &[])?;
                fixed.push((
                    index,
                    cast(value, &column.data_type, CastMode::Explicit, &self.settings)?,
                ));
            }
        }
        Ok(fixed)
    }

    /// The query's rows, with exactly the table's columns.
    fn fitted_rows(
        &self,
        insert: &Insert,
        target: &Target,
        fixed: &Fixed,
        scope: &Scope<'_>,
    ) -> Result<Plan> {
        let (plan, columns) = (self.analyse(scope, &insert.query)?, &target.definition().columns);
        let (given, mut row) =
            (plan.columns(), Assignments::new(target.definition(), &self.settings));
        fixed.iter().try_for_each(|(index, value)| row.assign(*index, value.clone()))?;
        if insert.is_by_name {
            given.iter().try_for_each(|own| row.assign_by_name(&own.name, own.expr()))?;
        } else {
            let is_open =
                |&index: &usize| row.values[index].is_none() && !columns[index].is_hidden();
            let wanted: Vec<usize> = match insert.columns.is_empty() {
                true => (0..columns.len()).filter(is_open).collect(),
                false => {
                    insert.columns.iter().map(|name| target.column(name)).collect::<Result<_>>()?
                }
            };
            check_count(&wanted, given.len(), columns)?;
            wanted
                .iter()
                .zip(&given)
                .try_for_each(|(&index, own)| row.assign(index, own.expr()))?;
        }
        let filled = |(column, value): (&TableColumn, Option<Expr>)| {
            let value = value.unwrap_or_else(|| Expr::null(column.data_type.clone()));
            (Column::new(column.name.as_str(), column.data_type.clone()), value)
        };
        Ok(plan.project(columns.iter().zip(row.values).map(filled).collect()))
    }

    /// `rows`, which fail unless they meet the condition of `REPLACE WHERE`.
    fn requiring(
        &self,
        condition: &ast::Expr,
        rows: Plan,
        target: &Target,
        scope: &Scope<'_>,
    ) -> Result<Plan> {
        let columns = rows.columns();
        let (rows, is_met) = self.selection(target, condition, scope)(rows)?;
        let check = Expr::call("replace_where", vec![is_met], Type::Boolean, |values, _| {
            let flags = values[0].values();
            match flags.as_boolean().true_count() == flags.len() {
                true => Ok(flags.clone()),
                false => {
                    Err(Error::bad_value("a new row does not meet the REPLACE WHERE condition")
                        .condition("DELTA_REPLACE_WHERE_MISMATCH"))
                }
            }
        });
        Ok(rows.filter(check).select(&columns))
    }
}

fn check_count(wanted: &[usize], given: usize, columns: &[TableColumn]) -> Result<()> {
    if wanted.len() == given {
        return Ok(());
    }
    let names = Vec::from_iter(wanted.iter().map(|&index| columns[index].name.as_str())).join(", ");
    let kind = if given < wanted.len() { "NOT_ENOUGH" } else { "TOO_MANY" };
    Err(Error::invalid(format!(
        "the query has {given} columns, for the {} of ({names})",
        wanted.len()
    ))
    .condition(&format!("INSERT_COLUMN_ARITY_MISMATCH.{kind}_DATA_COLUMNS")))
}
