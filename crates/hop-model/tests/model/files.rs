#![cfg(test)]

use std::path::Path;

use penstock_core::Code;
use penstock_hop_model::{PartitionMethod, PipelineFile, Variables, WorkflowFile};

const PIPELINE: &str = "<?xml version='1.0' encoding='UTF-8'?>
<!-- licence -->
<pipeline>
  <info><name>orders</name></info>
  <order><hop><from>READ</from><to>write</to></hop></order>
  <transform>
    <name>read</name>
    <!-- why -->
    <file  kind='a>b'>caf&#233;</file>
    <unknown></unknown>
    <old>1</old>
    <fields/>
    <partitioning><method>ModPartitioner</method></partitioning>
  </transform>
</pipeline>
";

fn parse(text: &str) -> penstock_core::Result<PipelineFile> {
    PipelineFile::parse(text, Path::new("/etl/a.hpl"))
}

#[test]
fn absent_tags_take_hops_defaults() {
    let file = parse(PIPELINE).unwrap();
    let (read, hop) = (&file.transforms[0], &file.hops[0]);
    assert_eq!((read.distribute, read.copies.as_str()), (true, "1"));
    assert_eq!((read.partitioning.method, read.position.line), (PartitionMethod::Mod, Some(6)));
    assert_eq!((hop.from.as_str(), hop.enabled), ("read", true));
}

#[test]
fn internal_variables_name_the_file() {
    let mut variables = Variables::new();
    parse(PIPELINE).unwrap().set_internal_variables(&mut variables);
    let text =
        "<workflow><name>old</name><name_sync_with_filename>Y</name_sync_with_filename></workflow>";
    let workflow = WorkflowFile::parse(text, Path::new("/jobs/x/../new.hwf")).unwrap();
    workflow.set_internal_variables(&mut variables);
    assert_eq!(
        variables.resolve("${Internal.Pipeline.Name} ${Internal.Workflow.Name}"),
        "orders new"
    );
    assert_eq!(variables.get("Internal.Pipeline.Filename.Directory"), Some("file:///etl"));
    assert_eq!(variables.get("Internal.Entry.Current.Folder"), Some("file:///jobs"));
}

#[test]
fn saving_changes_only_what_was_edited() {
    for (mark, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let form = |text: &str| format!("{mark}{}", text.replace('\n', newline));
        let mut file = parse(&form(PIPELINE)).unwrap();
        assert_eq!(file.to_xml(), form(PIPELINE));

        let element = &mut file.transforms[0].element;
        element.set("file", "<&>");
        element.rename("old", "new");
        element.set("fields/field/name", "id");
        element.remove("partitioning");
        let fields =
            "<fields>\n      <field>\n        <name>id</name>\n      </field>\n    </fields>";
        let wanted = PIPELINE
            .replace("caf&#233;", "&lt;&amp;&gt;")
            .replace("old>", "new>")
            .replace("<fields/>", fields)
            .replace("\n    <partitioning><method>ModPartitioner</method></partitioning>", "");
        assert_eq!(file.to_xml(), form(&wanted));
    }
}

#[test]
fn the_declared_or_marked_encoding_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.hpl");
    let text = "<?xml version='1.0' encoding='ISO-8859-1'?><pipeline><info><name>é</name></info></pipeline>";
    let latin: Vec<u8> = text.chars().map(|character| character as u8).collect();
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [latin, wide] {
        std::fs::write(&path, bytes).unwrap();
        let file = PipelineFile::load(&path).unwrap();
        assert_eq!(file.name, "é");
        assert!(file.to_xml().contains("encoding='UTF-8'"));
    }
}

#[test]
fn other_files_are_refused_for_what_they_are() {
    let deep = "<a>".repeat(100_000);
    for (text, code, part) in [
        ("", Code::Invalid, "empty"),
        ("id,name", Code::Invalid, "not XML"),
        ("<transformation/>", Code::Unsupported, "Kettle transformation"),
        ("<workflow/>", Code::Invalid, "Hop workflow"),
        ("<pipeline>\n<a></b>", Code::Invalid, "a.hpl:2"),
        ("<pipeline>\n\n<a>", Code::Invalid, "ends before"),
        ("<!DOCTYPE p [<!ENTITY e 'x'>]><pipeline>&e;</pipeline>", Code::Invalid, "DOCTYPE"),
        (&deep, Code::Limit, "nested"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.code == code && error.to_string().contains(part), "{error}");
    }
}
