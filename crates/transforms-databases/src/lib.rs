//! Hop's transforms and actions on databases.

mod actions;
mod bound;
mod catalog;
mod ddl;
mod dimensions;
mod keyed;
mod keys;
mod lookups;
mod profile;
mod scripts;
mod sequence;
mod session;
mod table;
mod table_input;
mod table_output;
mod values;
mod writer;

use penstock_hop_pipeline::Plugin;
use penstock_hop_workflow::ActionPlugin;

pub use sequence::database_sequence;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<catalog::ColumnExists>(&["ColumnExists"]),
        Plugin::new::<catalog::GetTableNames>(&["GetTableNames"]),
        Plugin::new::<catalog::JdbcMetadata>(&["JdbcMetadata"]),
        Plugin::new::<catalog::TableExists>(&["TableExists"]),
        Plugin::new::<ddl::Ddl>(&["DDL"]),
        Plugin::new::<ddl::SqlFileOutput>(&["SQLFileOutput"]),
        Plugin::new::<dimensions::CombinationLookup>(&["CombinationLookup"]),
        Plugin::new::<dimensions::DimensionLookup>(&["DimensionLookup"]),
        Plugin::new::<keyed::Delete>(&["Delete"]),
        Plugin::new::<keyed::InsertUpdate>(&["InsertUpdate"]),
        Plugin::new::<keyed::Synchronize>(&["SynchronizeAfterMerge"]),
        Plugin::new::<keyed::Update>(&["Update"]),
        Plugin::new::<lookups::DatabaseJoin>(&["DBJoin"]),
        Plugin::new::<lookups::DatabaseLookup>(&["DBLookup"]),
        Plugin::new::<lookups::DynamicSqlRow>(&["DynamicSqlRow"]),
        Plugin::new::<scripts::ExecSql>(&["ExecSql"]),
        Plugin::new::<scripts::ExecSqlRow>(&["ExecSqlRow"]),
        Plugin::new::<table_input::TableInput>(&["TableInput"]),
        Plugin::new::<table_output::BulkLoader>(&["PGBulkLoader"]),
        Plugin::new::<table_output::TableOutput>(&["TableOutput"]),
    ]
}

pub fn actions() -> Vec<ActionPlugin> {
    vec![
        ActionPlugin::new::<actions::CheckConnections>(&["CHECK_DB_CONNECTIONS"]),
        ActionPlugin::new::<actions::ColumnsExist>(&["COLUMNS_EXIST"]),
        ActionPlugin::new::<actions::EvalTableContent>(&["EVAL_TABLE_CONTENT"]),
        ActionPlugin::new::<actions::Sql>(&["SQL"]),
        ActionPlugin::new::<actions::TableExists>(&["TABLE_EXISTS"]),
        ActionPlugin::new::<actions::TruncateTables>(&["TRUNCATE_TABLES"]),
        ActionPlugin::new::<actions::WaitForSql>(&["WAIT_FOR_SQL"]),
    ]
}
