//! Says what a file is that does not open as a workbook.

use penstock_core::Error;

pub fn of(bytes: &[u8]) -> Error {
    const NO_WORKBOOK: &str = "this is no .xlsx, .xlsb, .xls or .ods file";
    const SAVE: &str = "open it in a spreadsheet and save it as .xlsx";
    let start = &bytes[..bytes.len().min(512)];
    let is_text = !start.contains(&0) || start.starts_with(b"\xFF\xFE");
    let first = start.iter().find(|byte| byte.is_ascii_graphic());
    match start {
        [] => Error::bad_value("the file is empty"),
        [b'P', b'K', 3, 4, ..] => {
            Error::bad_value(format!("{NO_WORKBOOK}, or it is damaged or cut off"))
        }
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            Error::bad_value(format!("{NO_WORKBOOK}, or its password is missing or wrong"))
        }
        _ if is_text && first == Some(&b'<') => {
            Error::bad_value(format!("{NO_WORKBOOK}, but HTML or XML")).hint(SAVE)
        }
        _ if is_text => Error::bad_value(format!("{NO_WORKBOOK}, but text such as CSV"))
            .hint(format!("read it as CSV, or {SAVE}")),
        _ => Error::bad_value(NO_WORKBOOK),
    }
}
