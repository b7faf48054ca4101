//! Java's named sets of characters, in Rust's syntax.

use super::RegexFlags;

pub(super) const ASCII_WORD: &str = "[0-9A-Za-z_]";
pub(super) const VERTICAL_SPACE: &str = r"[\n-\r\x{85}\x{2028}\x{2029}]";
const HORIZONTAL_SPACE: &str = r"[\t\x{180e}\p{Zs}]";
const CASED: &str = r"[\p{Lowercase}\p{Uppercase}\p{Lt}]";

/// A POSIX class: its name, and its members without and with `(?U)`.
const POSIX: &[(&str, &str, &str)] = &[
    ("Lower", "[a-z]", r"\p{Lowercase}"),
    ("Upper", "[A-Z]", r"\p{Uppercase}"),
    ("ASCII", r"[\x00-\x7f]", r"[\x00-\x7f]"),
    ("Alpha", "[A-Za-z]", r"\p{Alphabetic}"),
    ("Digit", "[0-9]", r"\p{Nd}"),
    ("Alnum", "[0-9A-Za-z]", r"[\p{Alphabetic}\p{Nd}]"),
    ("Punct", r"[\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e]", r"\p{P}"),
    ("Graph", r"[\x21-\x7e]", r"[^\p{White_Space}\p{Cc}\p{Cn}]"),
    ("Print", r"[\x20-\x7e]", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", r"[\x20\t]", r"[\p{Zs}\t]"),
    ("Cntrl", r"[\x00-\x1f\x7f]", r"\p{Cc}"),
    ("XDigit", "[0-9A-Fa-f]", r"[\p{Nd}\p{Hex_Digit}]"),
    ("Space", r"[\x20\t-\r]", r"\p{White_Space}"),
];

const OTHERS: &[(&str, &str)] = &[
    ("javaLowerCase", r"\p{Lowercase}"),
    ("javaUpperCase", r"\p{Uppercase}"),
    ("javaTitleCase", r"\p{Lt}"),
    ("javaAlphabetic", r"\p{Alphabetic}"),
    ("javaIdeographic", r"\p{Ideographic}"),
    ("javaLetter", r"\p{L}"),
    ("javaDigit", r"\p{Nd}"),
    ("javaLetterOrDigit", r"[\p{L}\p{Nd}]"),
    ("javaDefined", r"\P{Cn}"),
    ("javaSpaceChar", r"\p{Z}"),
    ("javaWhitespace", r"[\t-\r\x1c-\x1f\p{Z}&&[^\xa0\x{2007}\x{202f}]]"),
    ("javaISOControl", r"\p{Cc}"),
    ("javaMirrored", r"\p{Bidi_Mirrored}"),
    ("javaJavaIdentifierStart", r"[\p{L}\p{Nl}\p{Sc}\p{Pc}]"),
    (
        "javaJavaIdentifierPart",
        r"[\p{L}\p{Nl}\p{Sc}\p{Pc}\p{Nd}\p{Mc}\p{Mn}\p{Cf}\x00-\x08\x0e-\x1b\x7f-\x9f]",
    ),
    ("LD", r"[\p{L}\p{Nd}]"),
    ("L1", r"[\x00-\xff]"),
    ("all", r"[\x00-\x{10ffff}]"),
    ("Cs", r"[^\x00-\x{10ffff}]"),
    ("Titlecase", r"\p{Lt}"),
    ("Word", r"\w"),
];

/// The commonly named Unicode blocks. The engines know scripts and categories, but no blocks.
const BLOCKS: &[(&str, u32, u32)] = &[
    ("basiclatin", 0x0, 0x7F),
    ("latin1supplement", 0x80, 0xFF),
    ("latinextendeda", 0x100, 0x17F),
    ("latinextendedb", 0x180, 0x24F),
    ("combiningdiacriticalmarks", 0x300, 0x36F),
    ("greek", 0x370, 0x3FF),
    ("cyrillic", 0x400, 0x4FF),
    ("armenian", 0x530, 0x58F),
    ("hebrew", 0x590, 0x5FF),
    ("arabic", 0x600, 0x6FF),
    ("devanagari", 0x900, 0x97F),
    ("thai", 0xE00, 0xE7F),
    ("latinextendedadditional", 0x1E00, 0x1EFF),
    ("generalpunctuation", 0x2000, 0x206F),
    ("currencysymbols", 0x20A0, 0x20CF),
    ("cjksymbolsandpunctuation", 0x3000, 0x303F),
    ("hiragana", 0x3040, 0x309F),
    ("katakana", 0x30A0, 0x30FF),
    ("cjkunifiedideographs", 0x4E00, 0x9FFF),
    ("hangulsyllables", 0xAC00, 0xD7AF),
    ("halfwidthandfullwidthforms", 0xFF00, 0xFFEF),
    ("emoticons", 0x1F600, 0x1F64F),
];

/// The set of `\d`, `\s`, `\w`, `\h` or `\v`.
pub(super) fn shorthand(letter: char, flags: RegexFlags) -> Option<&'static str> {
    match letter {
        'd' => posix("Digit", flags.unicode_classes),
        's' => posix("Space", flags.unicode_classes),
        'w' if flags.unicode_classes => Some(r"\w"),
        'w' => Some(ASCII_WORD),
        'h' => Some(HORIZONTAL_SPACE),
        'v' => Some(VERTICAL_SPACE),
        _ => None,
    }
}

/// The set of `\p{name}`.
pub(super) fn named(name: &str, flags: RegexFlags) -> Option<String> {
    if let Some(name) = ["In", "block=", "blk="].iter().find_map(|prefix| name.strip_prefix(prefix))
    {
        return block(name);
    }
    let unicode = flags.unicode_classes || name.starts_with("Is");
    let name = name.strip_prefix("Is").unwrap_or(name);
    let known = posix(name, unicode)
        .or_else(|| OTHERS.iter().find(|(known, _)| *known == name).map(|(_, set)| *set));
    let set = match known {
        Some(set) => set.to_owned(),
        None if name.chars().all(|c| c.is_ascii_alphanumeric() || "_= ".contains(c)) => {
            format!(r"\p{{{name}}}")
        }
        None => return None,
    };
    Some(match set.as_str() {
        "[a-z]" | "[A-Z]" if flags.case_insensitive => "[A-Za-z]".into(),
        r"\p{Lowercase}" | r"\p{Uppercase}" | r"\p{Lu}" | r"\p{Ll}" | r"\p{Lt}"
            if flags.case_insensitive =>
        {
            CASED.into()
        }
        _ => set,
    })
}

fn posix(name: &str, unicode: bool) -> Option<&'static str> {
    let (_, ascii, all) = POSIX.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name))?;
    Some(if unicode { all } else { ascii })
}

fn block(name: &str) -> Option<String> {
    let name = name.replace([' ', '_', '-'], "").to_ascii_lowercase();
    let (_, first, last) = BLOCKS.iter().find(|(known, ..)| *known == name)?;
    Some(format!(r"[\x{{{first:x}}}-\x{{{last:x}}}]"))
}
