//! Sends the store random operations, ticks, publications and kills, and checks it after each.

#![allow(clippy::unwrap_used, clippy::panic)]

mod checks;
mod world;

use std::collections::BTreeSet;

use self::checks::Checks;
use self::world::World;

const STEPS: usize = 500;

#[test]
fn no_sequence_of_events_breaks_a_rule() {
    let seeds = std::env::var("PENSTOCK_SEEDS").map_or(8, |count| count.parse().unwrap());
    let mut transitions = BTreeSet::new();
    for seed in 0..seeds {
        println!("seed {seed}");
        let (mut world, mut checks) = (World::new(seed), Checks::default());
        for step in 0..STEPS {
            world.step();
            checks.follow_events(&world);
            if step % 50 == 0 {
                checks::history(&world);
            }
        }
        world.settle();
        checks.follow_events(&world);
        checks::history(&world);
        checks::nothing_is_left_undone(&world);
        transitions.extend(checks.transitions);
    }
    let unseen = Vec::from_iter(checks::LEGAL.iter().filter(|own| !transitions.contains(**own)));
    assert!(unseen.is_empty(), "no seed led to {unseen:?}");
}
