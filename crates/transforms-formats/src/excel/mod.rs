//! The transforms on workbooks.

mod input;
mod ods;
mod settings;
mod workbook;
mod writer;
mod xls;

pub use self::input::ExcelInput;
pub use self::settings::ExcelWriter;
