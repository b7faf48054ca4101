//! The transforms that treat a file as a whole: they list, count, load, write, move or delete it.

mod binary_output;
mod file_exists;
mod file_names;
mod file_rows;
mod load_file;
mod process_files;
mod property_input;
mod row_count;
mod sub_folders;

use penstock_hop_pipeline::Plugin;

pub const TRANSFORMS: &[Plugin] = &[
    Plugin::new::<binary_output::BinaryFileOutput>(&["BinaryFileOutput"]),
    Plugin::new::<file_exists::FileExists>(&["FileExists"]),
    Plugin::new::<file_names::GetFileNames>(&["GetFileNames"]),
    Plugin::new::<load_file::LoadFileInput>(&["LoadFileInput"]),
    Plugin::new::<process_files::ProcessFiles>(&["ProcessFiles"]),
    Plugin::new::<property_input::PropertyInput>(&["PropertyInput"]),
    Plugin::new::<row_count::GetFilesRowsCount>(&["GetFilesRowsCount"]),
    Plugin::new::<sub_folders::GetSubFolders>(&["GetSubFolders"]),
];
