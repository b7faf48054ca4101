//! `OPTIMIZE` and `VACUUM`

use std::collections::BTreeMap;
use std::time::Duration;

use penstock_core::{Error, Result};
use penstock_delta::{Commit, DataFile, Remove};
use penstock_spark_values::{Type, Value};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast::{Expr, Name};

use super::scope::Scope;
use super::{Session, Target, count, texts, values};

const SMALL_FILE_BYTES: u64 = 32 << 20;
const RETENTION_CHECK: &str = "spark.databricks.delta.retentionDurationCheck.enabled";
const HOUR_SECONDS: f64 = 3600.0;

impl Session {
    pub(super) fn optimize(
        &self,
        target: &Target,
        filter: Option<&Expr>,
        zorder_by: &[Name],
    ) -> Result<Plan> {
        if let Some(column) = zorder_by.first() {
            let error = Error::unsupported("ZORDER BY").at(column.position.clone());
            return Err(error.hint("INSERT OVERWRITE with an ORDER BY sorts a table"));
        }
        let (snapshot, scope) = (&target.snapshot, Scope::new(self));
        snapshot.check_writable()?;
        let chosen = match filter {
            Some(filter) => self.matching_files(target, &self.selection(target, filter, &scope))?.0,
            None => snapshot.files().to_vec(),
        };
        let mut partitions: BTreeMap<_, Vec<DataFile>> = BTreeMap::new();
        for file in chosen.into_iter().filter(|file| file.size < SMALL_FILE_BYTES) {
            partitions.entry(file.partition_values.clone()).or_default().push(file);
        }
        let small = Vec::from_iter(partitions.into_values().filter(|own| own.len() > 1).flatten());
        let (removed, mut added) = (small.len(), 0);
        if removed > 0 {
            let written =
                self.write(target.scan(small.clone()), snapshot.location(), target.definition())?;
            added = written.files()?.len();
            let (remove, add) = (Remove::Files(small), vec![written]);
            Commit { operation: "OPTIMIZE", remove, add, is_compaction: true, ..Commit::default() }
                .apply(snapshot.location(), Some(snapshot))?;
        }
        let path = Value::String(snapshot.location().display().to_string());
        let columns = [
            ("path", Type::String),
            ("numFilesAdded", Type::Long),
            ("numFilesRemoved", Type::Long),
        ];
        Ok(values(columns, [[path, count(added), count(removed)]]))
    }

    pub(super) fn vacuum(
        &self,
        target: &Target,
        hours: Option<f64>,
        is_dry_run: bool,
    ) -> Result<Plan> {
        let (snapshot, least) = (&target.snapshot, target.snapshot.retention()?);
        let retention =
            hours.map_or(Ok(least), |own| Duration::try_from_secs_f64(own * HOUR_SECONDS));
        let retention =
            retention.map_err(|_| Error::invalid("RETAIN takes a number of hours from 0"))?;
        let is_guarded =
            self.settings.get(RETENTION_CHECK).is_none_or(|own| !own.eq_ignore_ascii_case("false"));
        if retention < least && is_guarded {
            let hours = least.as_secs_f64() / HOUR_SECONDS;
            let message = format!(
                "the table keeps files for {hours} hours, for readers and writers under way"
            );
            let error =
                Error::invalid(message).condition("DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT");
            return Err(
                error.hint(format!("if there are none, first SET {RETENTION_CHECK} = false"))
            );
        }
        let paths = match is_dry_run {
            true => snapshot.expired_files(retention)?,
            false => snapshot.vacuum(retention).map(|()| vec![snapshot.location().to_owned()])?,
        };
        Ok(texts(["path"], paths.iter().map(|path| [Some(path.display().to_string())])))
    }
}
