//! Spreads the items of one sort over the cores, in place.

use std::cmp::Ordering;

use penstock_core::{NodeContext, Result};

/// Below this, a part is sorted sooner than another thread starts.
const SMALLEST_PART: usize = 1 << 15;

/// One item for each row of some batches, whose lengths are given. `fill` gets a batch's index.
pub fn fill_items<T: Clone + Default + Send>(
    cx: &NodeContext,
    lengths: &[usize],
    fill: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<Vec<T>> {
    let mut items = vec![T::default(); lengths.iter().sum()];
    let mut rest = items.as_mut_slice();
    let shares = lengths.iter().filter_map(|&len| rest.split_off_mut(..len)).enumerate().collect();
    cx.parallel(shares, |(batch, share): (usize, &mut [T])| {
        // A fresh page that is read before it is written faults twice, and stops the other cores.
        share.fill(T::default());
        fill(batch, share)
    })?;
    Ok(items)
}

/// Splits `items` at medians, so that keys of any distribution give equal parts, and sorts each.
pub fn sort_in_parts<T: Send>(
    cx: &NodeContext,
    items: &mut [T],
    compare: impl Fn(&T, &T) -> Ordering + Sync,
    sort: impl Fn(&mut [T]) + Sync,
) -> Result<()> {
    let wanted = match cx.threads() {
        threads if threads.is_power_of_two() => threads,
        threads => threads * 4,
    };
    let wanted = wanted.min(items.len() / SMALLEST_PART);
    let mut parts = vec![items];
    while parts.len() < wanted {
        let halves = cx.parallel(parts, |part| {
            let middle = part.len() / 2;
            part.select_nth_unstable_by(middle, &compare);
            Ok(part.split_at_mut(middle))
        })?;
        parts = halves.into_iter().flat_map(|(low, high)| [low, high]).collect();
    }
    cx.parallel(parts, |part| {
        sort(part);
        Ok(())
    })?;
    Ok(())
}
