//! Writes a sheet's values as an OpenDocument spreadsheet.

use std::io::{Cursor, Write};

use penstock_core::{Error, Result};
use penstock_documents::xml::Style;
use umya_spreadsheet::{Cell, CellRawValue, Worksheet};
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::workbook::{DAYS_BEFORE_1970, format_of};

const MEDIA_TYPE: &str = "application/vnd.oasis.opendocument.spreadsheet";
const NAMESPACE: &str = "urn:oasis:names:tc:opendocument:xmlns";
const DATE_STYLE: &str = r#"<office:automatic-styles><number:date-style style:name="iso"><number:year number:style="long"/><number:text>-</number:text><number:month number:style="long"/><number:text>-</number:text><number:day number:style="long"/></number:date-style><style:style style:name="date" style:family="table-cell" style:data-style-name="iso"/></office:automatic-styles>"#;

pub fn bytes_of(sheet: &Worksheet) -> Result<Vec<u8>> {
    let prefixes = [
        ("office", "office"),
        ("table", "table"),
        ("text", "text"),
        ("style", "style"),
        ("number", "datastyle"),
    ];
    let namespaces = String::from_iter(
        prefixes.map(|(prefix, name)| format!(r#" xmlns:{prefix}="{NAMESPACE}:{name}:1.0""#)),
    );
    let mut content = format!(
        r#"<office:document-content{namespaces} office:version="1.2">{DATE_STYLE}<office:body><office:spreadsheet><table:table"#
    );
    Style::Dom4j.attribute("table:name", sheet.name(), &mut content)?;
    content += "><table:table-column/><table:table-row>";
    let (mut row, mut column) = (1, 1);
    for cell in sheet.cells_sorted() {
        while row < cell.coordinate().row_num() {
            (row, column) = (row + 1, 1);
            content += "<table:table-cell/></table:table-row><table:table-row>";
        }
        content += &"<table:table-cell/>"
            .repeat(cell.coordinate().col_num().saturating_sub(column) as usize);
        column = cell.coordinate().col_num() + 1;
        write_cell(cell, &mut content)?;
    }
    content += "<table:table-cell/></table:table-row></table:table></office:spreadsheet></office:body></office:document-content>";
    let entry = |path: &str, kind: &str| {
        format!(
            r#"<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{kind}"/>"#
        )
    };
    let manifest = format!(
        r#"<manifest:manifest xmlns:manifest="{NAMESPACE}:manifest:1.0" manifest:version="1.2">{}{}</manifest:manifest>"#,
        entry("/", MEDIA_TYPE),
        entry("content.xml", "text/xml")
    );
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text, method) in [
        ("mimetype", MEDIA_TYPE, CompressionMethod::Stored),
        ("META-INF/manifest.xml", &manifest, CompressionMethod::Deflated),
        ("content.xml", &content, CompressionMethod::Deflated),
    ] {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(method))
            .map_err(Error::failed)?;
        archive.write_all(text.as_bytes()).map_err(Error::failed)?;
    }
    archive.finish().map(Cursor::into_inner).map_err(Error::failed)
}

fn write_cell(cell: &Cell, out: &mut String) -> Result<()> {
    let moment = |days: f64| {
        chrono::DateTime::from_timestamp_millis(
            ((days - DAYS_BEFORE_1970) * 86_400_000.0).round() as i64
        )
    };
    *out += &match cell.raw_value() {
        CellRawValue::Empty => "<table:table-cell/>".to_owned(),
        CellRawValue::Bool(own) => format!(
            r#"<table:table-cell office:value-type="boolean" office:boolean-value="{own}"/>"#
        ),
        CellRawValue::Numeric(own) => {
            match moment(*own).filter(|_| format_of(cell).to_lowercase().contains("yy")) {
                Some(time) => format!(
                    r#"<table:table-cell table:style-name="date" office:value-type="date" office:date-value="{}"/>"#,
                    time.format("%FT%T%.f")
                ),
                None => {
                    format!(r#"<table:table-cell office:value-type="float" office:value="{own}"/>"#)
                }
            }
        }
        _ => {
            let mut text = String::new();
            Style::Dom4j.escape(&cell.value(), false, &mut text)?;
            let text = text
                .replace(' ', "<text:s/>")
                .replace('\t', "<text:tab/>")
                .replace('\n', "</text:p><text:p>");
            format!(
                r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#
            )
        }
    };
    Ok(())
}
