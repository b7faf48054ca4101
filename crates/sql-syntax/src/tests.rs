use std::collections::BTreeMap;

use penstock_core::{Code, Result};
use penstock_spark_values::Type;

use crate::ast::{Body, ColumnChoice, Expr, ExprKind, FlowBody, StatementKind, Violation};
use crate::parser::Parser;
use crate::source::Source;
use crate::{parse_query, parse_schema, parse_script, parse_type_or_schema};

const STATEMENTS: [&str; 16] = [
    "WITH RECURSIVE r ( n ) AS ( SELECT 1 UNION ALL SELECT n + 1 FROM r ) SELECT * EXCEPT ( a ) FROM r",
    "SELECT CASE a WHEN 1 THEN 'x' ELSE b [ 0 ] . c END , INTERVAL '1 2' DAY TO HOUR FROM t LIMIT 1",
    "SELECT sum ( a ) FILTER ( WHERE b NOT LIKE ANY ( 'a' ) ) OVER w FROM t WINDOW w AS ( ORDER BY a )",
    "FROM t TABLESAMPLE ( 5 PERCENT ) x |> WHERE a :: ARRAY < INT > IS NULL |> AGGREGATE count ( * )",
    "SELECT trim ( BOTH 'é' FROM `a b` ) FROM t VERSION AS OF 3 LEFT JOIN LATERAL f ( x => - 1.5BD ) ON a",
    "CREATE OR REFRESH PRIVATE STREAMING TABLE t ( a INT NOT NULL CONSTRAINT c EXPECT ( a > 0 ) ) \
     AS SELECT * FROM STREAM read_files ( '/in' ) s WATERMARK at DELAY OF INTERVAL 1 HOUR",
    "CREATE FLOW f AS INSERT INTO ONCE t BY NAME SELECT * FROM STREAM ( s ) WITH ( a = 1 )",
    "CREATE TEMPORARY STREAMING LIVE VIEW v ( a COMMENT 'b' ) AS TABLE t",
    "CREATE TABLE t ( a VARCHAR ( 3 ) DEFAULT 'a' ) USING csv OPTIONS ( a true ) PARTITIONED BY ( days ( a ) )",
    "INSERT OVERWRITE TABLE t PARTITION ( a = 1 , b ) ( c ) VALUES ( 1 , X'0' )",
    "UPDATE t x SET a = 1 , b = 2 WHERE c",
    "DESCRIBE HISTORY d . t LIMIT 2",
    "SHOW TABLES IN d LIKE 'a*'",
    "EXPLAIN EXTENDED VACUUM t RETAIN 0.5 HOURS DRY RUN",
    "SET TIME ZONE INTERVAL 90 MINUTES",
    "ALTER TABLE t ADD COLUMN a INT",
];

fn parse_expression(text: &str, file: &str) -> Result<Expr> {
    Parser::new(&Source::new(text), Some(file)).whole(Parser::expression)
}

fn only(text: &str) -> StatementKind {
    let [statement] = parse_script(text, "a.sql", None).try_into().unwrap();
    statement.unwrap_or_else(|error| panic!("{text}: {error}")).kind
}

#[test]
fn a_damaged_statement_parses_or_is_refused_with_a_position() {
    let words = Vec::from_iter(STATEMENTS.iter().flat_map(|text| text.split(' ')));
    let words = [&words[..], &["'", "`", "/*", "--", "${", "${a}", ";", "\\", "1e", "é"]].concat();
    let mut seed = 7u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    for text in STATEMENTS {
        only(text);
        for _ in 0..300 {
            let mut damaged = Vec::from_iter(text.split(' '));
            let at = below(damaged.len());
            let end = damaged.len().min(at + [0, 1, 2, 99][below(4)]);
            damaged
                .splice(at..end, Vec::from_iter((0..below(3)).map(|_| words[below(words.len())])));
            let damaged = damaged.join([" ", " ", ""][below(3)]);
            for outcome in parse_script(&damaged, "a.sql", Some(&BTreeMap::new())) {
                assert!(outcome.err().is_none_or(|error| error.position.is_some()), "{damaged}");
            }
        }
    }
}

#[test]
fn positions_are_those_of_the_file_whatever_replaces_a_key() {
    let values = BTreeMap::from([("a".into(), "1,\n${b}".into()), ("b".into(), "22222".into())]);
    let text = "\u{feff}SELECT ${a}${none};\r\nSELECT 'é', ${a}, );";
    let [first, second] = parse_script(text, "a.sql", Some(&values)).try_into().unwrap();
    assert_eq!(&*first.unwrap().text, "SELECT 1,\n22222");
    assert_eq!(second.unwrap_err().position.as_ref().unwrap().to_string(), "a.sql:2:19");
}

#[test]
fn a_key_that_refers_to_itself_is_refused() {
    let values = BTreeMap::from([("a".into(), "${a}${a}".into())]);
    let outcomes = parse_script("SELECT ${a}", "a.sql", Some(&values));
    assert_eq!(outcomes[0].as_ref().unwrap_err().code, Code::Limit);
}

#[test]
fn long_chains_stay_flat() {
    let condition = parse_expression(&["a = 1"; 5000].join(" OR "), "a.sql").unwrap();
    assert!(matches!(condition.kind, ExprKind::Or(all) if all.len() == 5000));
    let union = parse_query(&["SELECT a + 1 FROM t JOIN u"; 2000].join(" UNION ALL "), "a.sql");
    assert!(
        matches!(union.unwrap().body, Body::SetOperation { inputs, .. } if inputs.len() == 2000)
    );
}

#[test]
fn deep_trees_are_refused_however_they_grow() {
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(2000), close.repeat(2000));
    let chains_in_chains = format!("(((1{0}){0}){0})", " + 1".repeat(250));
    let texts = [
        nested("(", ")"),
        nested("f(", ")"),
        nested("NOT ", ""),
        nested("- ", ""),
        nested("(SELECT ", ")"),
        nested("", " + 1"),
        nested("", "[0]"),
        format!("(FROM t{})", " JOIN t".repeat(2000)),
        format!("1::{}", "ARRAY<".repeat(2000)),
        chains_in_chains,
    ];
    // As much as the main thread has.
    let thread = std::thread::Builder::new().stack_size(8 << 20);
    let codes =
        thread.spawn(|| texts.map(|text| parse_expression(&text, "a.sql").unwrap_err().code));
    assert_eq!(codes.unwrap().join().unwrap(), [Code::Limit; 10]);
}

#[test]
fn apply_changes_keeps_every_clause() {
    let StatementKind::CreateFlow(flow) = only(
        "APPLY CHANGES INTO live.t FROM STREAM(s) KEYS (a, b) IGNORE NULL UPDATES \
         APPLY AS TRUNCATE WHEN op = 'T' APPLY AS DELETE WHEN op = 'D' SEQUENCE BY n \
         COLUMNS a, b, c STORED AS SCD TYPE 2 TRACK HISTORY ON * EXCEPT (c)",
    ) else {
        panic!("no flow")
    };
    let FlowBody::Cdc(cdc) = flow.body else { panic!("no changes") };
    assert_eq!((flow.target.to_string(), cdc.keys.len(), cdc.scd_type), ("live.t".into(), 2, 2));
    assert!(cdc.ignores_null_updates && cdc.delete_when.is_some() && cdc.truncate_when.is_some());
    assert!(matches!(&cdc.columns, ColumnChoice::Only(names) if names.len() == 3));
    assert!(matches!(&cdc.track_history, Some(ColumnChoice::Except(names)) if names.len() == 1));
}

#[test]
fn a_dataset_keeps_its_expectations_and_names_what_it_skips() {
    let StatementKind::CreateDataset(dataset) = only(
        "CREATE LIVE TABLE t (CONSTRAINT c EXPECT ( a > 0 ) ON VIOLATION DROP ROW, PRIMARY KEY (a)) \
         SCHEDULE EVERY 1 HOUR AS SELECT 1 a",
    ) else {
        panic!("no dataset")
    };
    let expectation = &dataset.definition.expectations[0];
    assert_eq!((&*expectation.text, expectation.on_violation), ("a > 0", Violation::DropRow));
    let skipped = Vec::from_iter(dataset.definition.unsupported.iter().map(|own| &own.0));
    assert_eq!(skipped, ["PRIMARY KEY", "SCHEDULE"]);
}

#[test]
fn the_value_of_a_setting_is_text_as_it_stands() {
    for (text, value) in [("= 'a b' /x ", "'a b' /x"), ("=`a;b`", "a;b"), ("==1", "=1"), ("=", "")]
    {
        let (key, value) = (Some("a.1b:c".to_owned()), Some(value.to_owned()));
        assert_eq!(only(&format!("SET a.1b:c{text}")), StatementKind::Set { key, value });
    }
}

#[test]
fn a_schema_is_told_from_a_type() {
    let written = |text| parse_type_or_schema(text).unwrap().to_string();
    assert_eq!(
        written("date DATE, `a b` MAP<INT,ARRAY<LONG>>"),
        "struct<date:date,a b:map<int,array<bigint>>>"
    );
    assert_eq!(written("interval day to second"), "interval day to second");
    assert_eq!(parse_schema("STRUCT<a: CHAR(2) NOT NULL>").unwrap()[0].data_type, Type::String);
    assert_eq!(parse_schema("a TIME").unwrap_err().code, Code::Unsupported);
}
