//! Codes for how a word sounds, as Apache Commons Codec gives them.

use rphonetic::{DoubleMetaphone, Encoder, Metaphone, RefinedSoundex, Soundex};
use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phonetic {
    Soundex,
    RefinedSoundex,
    Metaphone,
    DoubleMetaphone,
}

/// Has no sound, and keeps the letters around it apart. `rphonetic` can only take ASCII.
const SILENT: char = '?';

impl Phonetic {
    /// Where Commons Codec fails on the Soundex of an accented letter, this drops the accent.
    pub fn encode(self, text: &str) -> String {
        let upper = text.to_uppercase();
        match self {
            Self::Soundex => {
                let letters: String = upper.nfd().filter(char::is_ascii_alphabetic).collect();
                Soundex::default().encode(&letters)
            }
            Self::RefinedSoundex => refined_soundex(&upper),
            Self::Metaphone if text.chars().count() <= 1 => upper,
            Self::Metaphone => metaphone(&upper),
            Self::DoubleMetaphone => double_metaphone(&upper),
        }
    }
}

fn ascii(word: &str) -> String {
    word.chars().map(|c| if c.is_ascii() { c } else { SILENT }).collect()
}

/// Letters beyond ASCII have no digit, but may start the code.
fn refined_soundex(word: &str) -> String {
    let mut code = String::from_iter(word.chars().find(|c| c.is_alphabetic()));
    for run in word.split(|c: char| c.is_alphabetic() && !c.is_ascii()) {
        code.extend(RefinedSoundex::default().encode(&ascii(run)).chars().skip(1));
    }
    code
}

fn metaphone(word: &str) -> String {
    let mut word = ascii(word);
    // `rphonetic` hears a K in a leading CH only from four letters on, and Commons Codec from three.
    if word.len() == 3 && word.starts_with("CH") {
        word.push(SILENT);
    }
    Metaphone::default().encode(&word)
}

fn double_metaphone(word: &str) -> String {
    let apart = |sound: char| String::from_iter([SILENT, sound, SILENT]);
    let mut word = ascii(&word.trim().replace('Ç', &apart('S')).replace('Ñ', &apart('N')));
    // `rphonetic` misses the hard CH of CHT and CHS at a word's first two places.
    let is_hard_at = |at: &usize| matches!(word.get(*at..at + 3), Some("CHT" | "CHS"));
    if let Some(at) = (0..2)
        .find(is_hard_at)
        .filter(|_| !word.starts_with(['S', 'T', 'X', 'Q']) && !word.starts_with("CC"))
    {
        word.replace_range(at..at + 2, "QQ");
    }
    DoubleMetaphone::default().encode(&word)
}
