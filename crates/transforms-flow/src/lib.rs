//! Hop transforms that route, hold and check rows.

mod abort;
mod append;
mod block_until;
mod blocking;
pub mod branches;
mod clone_row;
mod closure;
pub mod condition;
mod delay;
mod detect_empty_stream;
mod detect_last_row;
mod dummy;
mod filter_rows;
pub mod keys;
pub mod layout;
pub mod memory;
mod number_range;
mod repeat_fields;
mod reservoir_sampling;
mod row_text;
mod switch_case;
mod validator;
mod write_to_log;

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<abort::Abort>(&["Abort"]),
        Plugin::new::<append::Append>(&["Append"]),
        Plugin::new::<block_until::BlockUntil>(&[
            "BlockUntilTransformsFinish",
            "BlockUntilStepsFinish",
        ]),
        Plugin::new::<blocking::Blocking>(&["BlockingTransform", "BlockingStep"]),
        Plugin::new::<clone_row::CloneRow>(&["CloneRow"]),
        Plugin::new::<closure::ClosureGenerator>(&["ClosureGenerator"]),
        Plugin::new::<delay::Delay>(&["Delay"]),
        Plugin::new::<detect_empty_stream::DetectEmptyStream>(&["DetectEmptyStream"]),
        Plugin::new::<detect_last_row::DetectLastRow>(&["DetectLastRow"]),
        Plugin::new::<dummy::Dummy>(&["Dummy"]),
        Plugin::new::<filter_rows::FilterRows>(&["FilterRows"]),
        Plugin::new::<number_range::NumberRange>(&["NumberRange"]),
        Plugin::new::<repeat_fields::RepeatFields>(&["RepeatFields"]),
        Plugin::new::<reservoir_sampling::ReservoirSampling>(&["ReservoirSampling"]),
        Plugin::new::<switch_case::SwitchCase>(&["SwitchCase"]),
        Plugin::new::<validator::Validator>(&["Validator"]),
        Plugin::new::<write_to_log::WriteToLog>(&["WriteToLog"]),
    ]
}
