//! What the command line cannot bring about at will: writers that overlap, and a log with gaps.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::Int64Array;
use penstock_core::{
    Batch, Counters, Dataflow, Error, LogLevel, Node, Owner, Port, Position, Reporter, Resources,
    Run, Runner, Task,
};
use penstock_engine::Embedded;
use penstock_spark_values::{Field, Type};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::commit::{addition, removal, transaction};
use crate::{Changes, Commit, DataFile, Definition, Remove, Snapshot, Writer, log};

struct Silent;

impl Reporter for Silent {
    fn line(&self, _: LogLevel, _: &str) {}
    fn problem(&self, _: &Error) {}
}

fn definition() -> Definition {
    Definition::of([Field::new("id", Type::Long)])
}

fn adding(location: &Path, ids: Range<i64>) -> Commit {
    let owner = Arc::new(Owner {
        name: "test".into(),
        copy: 0,
        kind: "test".into(),
        position: Position::file("test"),
        callers: Vec::new(),
        counters: Counters::default(),
    });
    let (writer, mut dataflow) =
        (Writer::new(location, &definition()).unwrap(), Dataflow::default());
    let rows = Batch::new(vec![Arc::new(Int64Array::from_iter_values(ids.clone()))], ids.count());
    let source = dataflow.add(Node::new(owner.clone(), Task::rows(vec![rows]), Vec::new()));
    dataflow.add(writer.node(owner, vec![Port::main(source)]));
    let run = Run::new(Resources::new(1, 1 << 30, Arc::new(Silent)), LogLevel::Nothing);
    Embedded.run(dataflow, &run).unwrap();
    Commit { definition: Some(definition()), add: vec![writer], ..Commit::default() }
}

fn newest(location: &Path) -> Snapshot {
    Snapshot::open(location).unwrap().unwrap()
}

fn apply(commit: Commit, location: &Path) -> u64 {
    commit.apply(location, Snapshot::open(location).unwrap().as_ref()).unwrap()
}

/// With a version for each of `parts`.
fn table(parts: &[Range<i64>]) -> TempDir {
    let folder = tempdir().unwrap();
    for ids in parts {
        apply(adding(folder.path(), ids.clone()), folder.path());
    }
    folder
}

fn rows(files: &[DataFile]) -> Vec<u64> {
    files.iter().filter_map(DataFile::rows).collect()
}

fn new_rows(location: &Path, since: u64) -> Vec<u64> {
    match newest(location).changes_since(since).unwrap() {
        Changes::Appended(files) => rows(&files),
        other => panic!("{other:?}"),
    }
}

fn compact(location: &Path, from_file: usize, ids: Range<i64>) {
    let remove = Remove::Files(newest(location).files()[from_file..].to_vec());
    apply(Commit { remove, is_compaction: true, ..adding(location, ids) }, location);
}

fn vacuum(location: &Path) {
    std::thread::sleep(Duration::from_millis(2));
    newest(location).vacuum(Duration::ZERO).unwrap();
}

#[test]
fn appends_at_once_lose_nothing() {
    let folder = table(&[0..1, 1..2]);
    let (place, base) = (folder.path(), newest(folder.path()));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| adding(place, 0..10).apply(place, Some(&base)).unwrap());
        }
    });
    assert_eq!(rows(newest(place).files()), [1, 1, 10, 10, 10, 10, 10, 10]);
}

#[test]
fn a_commit_that_would_undo_another_fails_and_leaves_no_file() {
    let folder = table(&[0..1, 1..3]);
    let (place, stale) = (folder.path(), newest(folder.path()));
    let flow = || Commit { transactions: vec![("flow".into(), 1)], ..adding(place, 0..3) };
    apply(flow(), place);
    let refusal = |commit: Commit, base| commit.apply(place, base).unwrap_err().message.clone();
    assert!(refusal(flow(), Some(&stale)).contains("DELTA_CONCURRENT_TRANSACTION"));
    let overwrite = Commit { remove: Remove::All, ..adding(place, 0..4) };
    assert!(refusal(overwrite, Some(&stale)).contains("DELTA_CONCURRENT_APPEND"));
    assert!(refusal(adding(place, 0..5), None).contains("created"));
    let removing = |index: usize| Commit {
        remove: Remove::Files(vec![stale.files()[index].clone()]),
        ..Commit::default()
    };
    removing(0).apply(place, Some(&stale)).unwrap();
    assert!(refusal(removing(1), Some(&stale)).contains("DELTA_CONCURRENT_DELETE_READ"));
    assert_eq!(rows(newest(place).files()), [2, 3]);
    assert_eq!(place.read_dir().unwrap().count(), 4);
}

#[test]
fn a_table_that_was_created_anew_takes_no_commit_for_the_old_one() {
    let folder = table(&[0..1, 1..2]);
    let (place, old) = (folder.path(), newest(folder.path()));
    std::fs::remove_dir_all(place).unwrap();
    apply(adding(place, 0..5), place);
    assert!(adding(place, 0..1).apply(place, Some(&old)).unwrap_err().message.contains("dropped"));
}

#[test]
fn a_refreshed_snapshot_is_like_a_loaded_one() {
    type Entry = fn(&DataFile) -> Vec<Value>;
    let entries: [Entry; 7] = [
        |file| vec![removal(file, true, 0), transaction("flow", 3, 0)],
        |file| vec![addition(file, false)],
        |file| vec![addition(file, true), addition(file, true)],
        |file| vec![addition(file, true), removal(file, true, 0)],
        |file| vec![removal(file, true, 0), addition(file, true)],
        |file| {
            let mut action = removal(file, true, 0);
            action["remove"]["modificationTime"] = Value::Null;
            vec![action]
        },
        |file| {
            let mut action = removal(file, true, 0);
            action["remove"]["deletionVector"] = json!({
                "storageType": "u",
                "pathOrInlineDv": "ab^-aqEH.-t@S}K{vb[*k^",
                "offset": 1,
                "sizeInBytes": 3,
                "cardinality": 1,
            });
            vec![action]
        },
    ];
    let summary = |own: Snapshot| {
        let paths = Vec::from_iter(own.files().iter().map(|file| file.path.clone()));
        (own.version(), paths, own.transaction("flow").unwrap())
    };
    for entry in entries {
        let folder = table(&[0..1, 1..3]);
        let (place, old) = (folder.path(), newest(folder.path()));
        assert_eq!(old.transaction("flow").unwrap(), None);
        let text = String::from_iter(entry(&old.files()[0]).iter().map(|own| format!("{own}\n")));
        assert!(log::write_entry(place, 2, text.as_bytes()).unwrap());
        assert_eq!(summary(old.refreshed().unwrap().unwrap()), summary(newest(place)), "{text}");
    }
}

#[test]
fn compaction_is_no_change_and_a_removal_is() {
    let folder = table(&[0..1, 1..3, 3..6]);
    let place = folder.path();
    compact(place, 0, 0..6);
    assert_eq!(new_rows(place, 0), [2, 3]);
    assert_eq!(new_rows(place, 2), [0; 0]);
    vacuum(place);
    assert!(matches!(newest(place).changes_since(0), Ok(Changes::Unknown(_))));
    assert_eq!(new_rows(place, 2), [0; 0]);
    let version = apply(Commit { remove: Remove::All, ..Commit::default() }, place);
    assert_eq!(newest(place).changes_since(2), Ok(Changes::Rewritten(version)));
}

#[test]
fn new_rows_outlast_a_vacuum_if_they_were_compacted_alone() {
    let folder = table(&[0..1, 1..3, 3..6]);
    compact(folder.path(), 1, 1..6);
    vacuum(folder.path());
    assert_eq!(new_rows(folder.path(), 0), [5]);
}

#[test]
fn a_checkpoint_keeps_the_files_and_transactions_of_a_cleaned_log() {
    let folder = table(&[0..1, 1..3]);
    let place = folder.path();
    apply(
        Commit { transactions: vec![("a".into(), 7), ("b".into(), 8)], ..Commit::default() },
        place,
    );
    while apply(Commit::default(), place) < 20 {}
    (0..20).for_each(|version| std::fs::remove_file(log::entry_path(place, version)).unwrap());
    let snapshot = newest(place);
    assert_eq!(rows(snapshot.files()), [1, 2]);
    assert_eq!(
        ["a", "b", "c"].map(|id| snapshot.transaction(id).unwrap()),
        [Some(7), Some(8), None]
    );
    assert_eq!(new_rows(place, 19), [0; 0]);
    assert!(matches!(snapshot.changes_since(3), Ok(Changes::Unknown(_))));
    assert_eq!(snapshot.history().count(), 1);
}
