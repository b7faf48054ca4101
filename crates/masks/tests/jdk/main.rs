//! Holds the crate against a real JDK, on generated masks and values.
//!
//! Java 21 is the reference, and with it every question is compared. Another version is not asked
//! what it is known to answer differently: each `only_on` and `in_locale` states such a rule.
//! `MASKS_SEED` picks other questions.

#![cfg(test)]

mod dates;
mod decimals;
mod numbers;
mod oracle;
mod random;
mod texts;

use oracle::Questions;
use random::Random;

#[test]
fn agrees_with_the_jdk() {
    let seed = std::env::var("MASKS_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (random, mut questions) = (&mut Random::new(seed), Questions::default());
    numbers::ask(random, &mut questions);
    decimals::ask(random, &mut questions);
    dates::ask(random, &mut questions);
    texts::ask(random, &mut questions);
    questions.compare();
}
