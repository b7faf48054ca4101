//! The transforms on JSON.

mod enhanced_output;
mod input;
mod normalize;
mod output;
mod source;
mod values;

pub use self::enhanced_output::EnhancedJsonOutput;
pub use self::input::JsonInput;
pub use self::normalize::JsonNormalizeInput;
pub use self::output::JsonOutput;
pub use self::values::json_of;
