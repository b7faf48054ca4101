//! What the actions on files and folders have in common.

pub mod archive;
mod disk;
mod listing;
mod routes;
mod stamp;
mod tally;

pub use self::disk::{
    copy, copy_stream, create_folder, delete, move_file, require_folder, same_content, write_whole,
};
pub use self::listing::{
    Found, ResultFilter, Selection, base_name, contents, files_at, matching_result_files,
    removable_contents, require_local,
};
pub use self::routes::{Route, Routes};
pub use self::stamp::{Place, Stamp, unused_name};
pub use self::tally::{Goal, Tally};
