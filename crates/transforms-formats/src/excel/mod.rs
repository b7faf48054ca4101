//! The transforms on workbooks.

mod input;
mod settings;
mod workbook;
mod writer;

pub use self::input::ExcelInput;
pub use self::settings::ExcelWriter;
