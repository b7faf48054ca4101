//! Hop transforms that run other pipelines, workflows and programs, or hand things to them.

pub mod child;
mod declared;
mod exec_process;
mod executor;
mod files_from_result;
mod files_to_result;
mod inject;
mod injector;
mod layout;
mod mapping;
mod meta_structure;
mod rows_from_result;
mod rows_to_result;
mod set_variable;

use penstock_hop_pipeline::Plugin;

pub use self::inject::templates;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<exec_process::ExecProcess>(&["ExecProcess"]),
        Plugin::new::<executor::PipelineExecutor>(&["PipelineExecutor"]),
        Plugin::new::<executor::WorkflowExecutor>(&["WorkflowExecutor"]),
        Plugin::new::<files_from_result::FilesFromResult>(&["FilesFromResult"]),
        Plugin::new::<files_to_result::FilesToResult>(&["FilesToResult"]),
        Plugin::new::<inject::MetaInject>(&[inject::ID]),
        Plugin::new::<injector::Injector>(&["Injector"]),
        Plugin::new::<mapping::MappingInput>(&[mapping::INPUT_ID]),
        Plugin::new::<mapping::MappingOutput>(&[mapping::OUTPUT_ID]),
        Plugin::new::<mapping::SimpleMapping>(&["SimpleMapping"]),
        Plugin::new::<meta_structure::TransformMetaStructure>(&["TransformMetaStructure"]),
        Plugin::new::<rows_from_result::RowsFromResult>(&["RowsFromResult"]),
        Plugin::new::<rows_to_result::RowsToResult>(&[rows_to_result::ID]),
        Plugin::new::<set_variable::SetVariable>(&["SetVariable"]),
    ]
}
