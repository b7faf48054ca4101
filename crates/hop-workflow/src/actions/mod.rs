//! One module for each action.

mod abort;
mod add_result_filenames;
mod copy_files;
mod create_file;
mod create_folder;
mod delay;
mod delete_file;
mod delete_files;
mod delete_folders;
mod delete_result_filenames;
mod dummy;
mod end_repeat;
mod eval_files_metrics;
mod file_compare;
mod file_exists;
mod files_exist;
mod folder_is_empty;
mod folders_compare;
mod http;
mod join;
mod mail;
mod move_files;
mod ping;
mod pipeline;
mod process_result_filenames;
mod repeat;
mod set_password_encoder;
mod set_variables;
mod shell;
mod simple_eval;
mod start;
mod success;
mod unzip;
mod wait_for_file;
mod workflow;
mod write_to_file;
mod write_to_log;
mod zip_file;

use crate::ActionPlugin;

pub fn actions() -> Vec<ActionPlugin> {
    vec![
        ActionPlugin::new::<abort::Abort>(&["ABORT"]),
        ActionPlugin::new::<add_result_filenames::AddResultFilenames>(&["ADD_RESULT_FILENAMES"]),
        ActionPlugin::new::<copy_files::CopyFiles>(&["COPY_FILES"]),
        ActionPlugin::new::<create_file::CreateFile>(&["CREATE_FILE"]),
        ActionPlugin::new::<create_folder::CreateFolder>(&["CREATE_FOLDER"]),
        ActionPlugin::new::<delay::Delay>(&["DELAY"]),
        ActionPlugin::new::<delete_file::DeleteFile>(&["DELETE_FILE"]),
        ActionPlugin::new::<delete_files::DeleteFiles>(&["DELETE_FILES"]),
        ActionPlugin::new::<delete_folders::DeleteFolders>(&["DELETE_FOLDERS"]),
        ActionPlugin::new::<delete_result_filenames::DeleteResultFilenames>(&[
            "DELETE_RESULT_FILENAMES",
        ]),
        ActionPlugin::new::<dummy::Dummy>(&["DUMMY"]),
        ActionPlugin::new::<end_repeat::EndRepeat>(&["EndRepeat"]),
        ActionPlugin::new::<eval_files_metrics::EvalFilesMetrics>(&["EVAL_FILES_METRICS"]),
        ActionPlugin::new::<file_compare::FileCompare>(&["FILE_COMPARE"]),
        ActionPlugin::new::<file_exists::FileExists>(&["FILE_EXISTS"]),
        ActionPlugin::new::<files_exist::FilesExist>(&["FILES_EXIST"]),
        ActionPlugin::new::<folder_is_empty::FolderIsEmpty>(&["FOLDER_IS_EMPTY"]),
        ActionPlugin::new::<folders_compare::FoldersCompare>(&["FOLDERS_COMPARE"]),
        ActionPlugin::new::<http::Http>(&["HTTP"]),
        ActionPlugin::new::<join::Join>(&["JOIN"]),
        ActionPlugin::new::<mail::Mail>(&["MAIL"]),
        ActionPlugin::new::<move_files::MoveFiles>(&["MOVE_FILES"]),
        ActionPlugin::new::<ping::Ping>(&["PING"]),
        ActionPlugin::new::<pipeline::Pipeline>(&["PIPELINE"]),
        ActionPlugin::new::<process_result_filenames::ProcessResultFilenames>(&[
            "COPY_MOVE_RESULT_FILENAMES",
        ]),
        ActionPlugin::new::<repeat::Repeat>(&["Repeat"]),
        ActionPlugin::new::<set_password_encoder::SetPasswordEncoder>(&["SET_PASSWORD_ENCODER"]),
        ActionPlugin::new::<set_variables::SetVariables>(&["SET_VARIABLES"]),
        ActionPlugin::new::<shell::Shell>(&["SHELL"]),
        ActionPlugin::new::<simple_eval::SimpleEval>(&["SIMPLE_EVAL"]),
        ActionPlugin::new::<start::Start>(&["SPECIAL"]),
        ActionPlugin::new::<success::Success>(&["SUCCESS"]),
        ActionPlugin::new::<unzip::Unzip>(&["UNZIP"]),
        ActionPlugin::new::<wait_for_file::WaitForFile>(&["WAIT_FOR_FILE"]),
        ActionPlugin::new::<workflow::Workflow>(&["WORKFLOW"]),
        ActionPlugin::new::<write_to_file::WriteToFile>(&["WRITE_TO_FILE"]),
        ActionPlugin::new::<write_to_log::WriteToLog>(&["WRITE_TO_LOG"]),
        ActionPlugin::new::<zip_file::ZipFile>(&["ZIP_FILE"]),
    ]
}
