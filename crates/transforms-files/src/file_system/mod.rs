//! The transforms that treat a file as a whole: they list, count, load, copy, move or delete it.

mod file_names;
mod file_rows;
mod load_file;
mod process_files;
mod row_count;
mod sub_folders;

use penstock_hop_pipeline::Plugin;

pub const TRANSFORMS: &[Plugin] = &[
    Plugin::new::<file_names::GetFileNames>(&["GetFileNames"]),
    Plugin::new::<load_file::LoadFileInput>(&["LoadFileInput"]),
    Plugin::new::<process_files::ProcessFiles>(&["ProcessFiles"]),
    Plugin::new::<row_count::GetFilesRowsCount>(&["GetFilesRowsCount"]),
    Plugin::new::<sub_folders::GetSubFolders>(&["GetSubFolders"]),
];
