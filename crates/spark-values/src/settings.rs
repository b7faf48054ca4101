//! The configuration that a query is resolved under.

use std::collections::BTreeMap;

use penstock_core::{Error, Result, quoted};

use crate::Zone;

const ALLOW_PRECISION_LOSS: &str = "spark.sql.decimalOperations.allowPrecisionLoss";

/// Settings under `spark.sql.` that change results, and the one value of each that is implemented.
/// Any other under `spark.sql.legacy.` must be false.
const FIXED: &[(&str, &str)] = &[
    ("ansi.doubleQuotedIdentifiers", "false"),
    ("ansi.enforceReservedKeywords", "false"),
    ("ansi.relationPrecedence", "false"),
    ("binaryOutputStyle", "HEX_DISCRETE"),
    ("caseSensitive", "false"),
    ("charAsVarchar", "false"),
    ("defaultCatalog", "spark_catalog"),
    ("files.ignoreCorruptFiles", "false"),
    ("files.ignoreMissingFiles", "false"),
    ("function.concatBinaryAsString", "false"),
    ("function.eltOutputAsString", "false"),
    ("groupByAliases", "true"),
    ("groupByOrdinal", "true"),
    ("json.enableExactStringParsing", "true"),
    ("json.enablePartialResults", "true"),
    ("jsonGenerator.ignoreNullFields", "true"),
    ("legacy.ctePrecedencePolicy", "CORRECTED"),
    ("legacy.followThreeValuedLogicInArrayExists", "true"),
    ("legacy.histogramNumericPropagateInputType", "true"),
    ("legacy.literal.pickMinimumPrecision", "true"),
    ("legacy.sizeOfNull", "true"),
    ("legacy.timeParserPolicy", "CORRECTED"),
    ("legacy.viewSchemaBindingMode", "true"),
    ("legacy.viewSchemaCompensation", "true"),
    ("orderByOrdinal", "true"),
    ("parquet.binaryAsString", "false"),
    ("parquet.datetimeRebaseModeInRead", "CORRECTED"),
    ("parquet.datetimeRebaseModeInWrite", "CORRECTED"),
    ("parquet.fieldId.read.enabled", "false"),
    ("parquet.inferTimestampNTZ.enabled", "true"),
    ("parquet.int96RebaseModeInRead", "CORRECTED"),
    ("parquet.int96RebaseModeInWrite", "CORRECTED"),
    ("parquet.int96TimestampConversion", "false"),
    ("parquet.mergeSchema", "false"),
    ("parser.escapedStringLiterals", "false"),
    ("parser.quotedRegexColumnNames", "false"),
    ("preserveCharVarcharTypeInfo", "false"),
    ("readSideCharPadding", "true"),
    ("sources.partitionColumnTypeInference.enabled", "true"),
    ("stableDerivedColumnAlias.enabled", "false"),
    ("storeAssignmentPolicy", "ANSI"),
    ("streaming.multipleWatermarkPolicy", "min"),
    ("timeType.enabled", "false"),
    ("timestampType", "TIMESTAMP_LTZ"),
    ("variable.substitute", "true"),
];

#[derive(Clone, Debug)]
pub struct Settings {
    pub ansi: bool,
    pub zone: Zone,
    /// What `current_timestamp()` gives, in microseconds. It is one value for a whole run.
    pub now: i64,
    /// The current database.
    pub database: String,
    /// Everything that was set, also what penstock does not read.
    values: BTreeMap<String, String>,
}

impl Settings {
    pub fn new(now: i64) -> Self {
        let database = "default".to_owned();
        Self { ansi: true, zone: Zone::system(), now, database, values: BTreeMap::new() }
    }

    /// Refuses what would change results and is not implemented. Spark's tuning has no effect.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let invalid = |wanted: &str| {
            Error::invalid(format!("{key} must be {wanted}, not {}", quoted(value)))
                .condition("INVALID_CONF_VALUE")
        };
        let flag = || value.trim().to_lowercase().parse().map_err(|_| invalid("true or false"));
        match key {
            "spark.sql.ansi.enabled" => self.ansi = flag()?,
            ALLOW_PRECISION_LOSS => _ = flag()?,
            "spark.sql.session.timeZone" => {
                let wanted = "a region such as Europe/Paris, or an offset such as +01:00";
                self.zone = Zone::find(value).ok_or_else(|| invalid(wanted))?;
            }
            _ => check_implemented(key, value)?,
        }
        self.values.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    /// A setting that is true or false.
    pub fn flag(&self, key: &str, default: bool) -> bool {
        self.get(key).map_or(default, |value| value.trim().eq_ignore_ascii_case("true"))
    }

    pub(crate) fn allows_precision_loss(&self) -> bool {
        self.flag(ALLOW_PRECISION_LOSS, true)
    }

    pub fn values(&self) -> &BTreeMap<String, String> {
        &self.values
    }
}

fn check_implemented(key: &str, value: &str) -> Result<()> {
    let Some(name) = key.strip_prefix("spark.sql.") else { return Ok(()) };
    let fixed = FIXED.iter().find(|(own, _)| *own == name).map(|(_, fixed)| *fixed);
    match fixed.or(name.starts_with("legacy.").then_some("false")) {
        Some(fixed) if !value.trim().eq_ignore_ascii_case(fixed) => {
            Err(Error::unsupported(format!("the setting {key} = {}", quoted(value)))
                .hint(format!("remove it: penstock works as if it were {fixed}")))
        }
        _ => Ok(()),
    }
}
