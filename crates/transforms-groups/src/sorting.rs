//! Sorts in Hop's orders.

use penstock_core::Result;
use penstock_hop_values::KeyEncoder;
pub use penstock_sorting::Sorter;
use penstock_sorting::{Key, SortKeys};

/// Columns, each in the order of its encoder. There must be at least one.
pub fn sort_keys(keys: Vec<(usize, KeyEncoder)>) -> Result<SortKeys> {
    let key = |(column, encoder): (usize, KeyEncoder)| {
        let (data_type, options) = (encoder.data_type(), encoder.sort_options());
        Key::encoded(column, data_type, options, move |values| encoder.encode(values))
    };
    SortKeys::new(keys.into_iter().map(key).collect())
}
