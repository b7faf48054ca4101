//! `sentences`, by the rules of Java's `BreakIterator`.

use penstock_core::{Error, Result};
use penstock_masks::JavaRegex;
use penstock_spark_values::{Arguments, Expr, ScalarTable, Type, Value};

use super::regexp::{compile, matched};

pub const FUNCTIONS: ScalarTable = &[(&["sentences"], sentences)];

/// Matches up to the end of a sentence. A full stop ends one only before what could start another.
fn sentence_end() -> String {
    let (space, close) = (r"\t\r\f\n\u2028\p{Zs}", r#"\p{Pe}\p{Pf}"'"#);
    let (stop, mark) = (r".\uff0e", r"!?\u3002\uff01\uff1f");
    let opener = format!(r"[^\p{{L}}\p{{N}}\p{{Pe}}\p{{Pf}}{space}{stop}{mark},\u2029]");
    let capital = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}]";
    let before_start = format!(
        r"[{space}]+(?={capital})|[{space}]{{2,}}(?=\p{{L}})|[{space}]*(?={opener}+\p{{L}})"
    );
    let at_mark = format!(r"[{mark}][{mark}{stop}{close}]*[{space}]*\u2029?");
    let at_stop = format!("[{stop}][{stop}{close}]*(?:{before_start})");
    format!(r"\u2029|[\u0964\u0965][{space}]*|{at_mark}|{at_stop}")
}

/// Matches a word, or an amount such as `$3.50`, which is none.
fn word() -> String {
    let (kanji, katakana, hiragana) = (
        r"\u3005\u4e00-\u9fa5\uf900-\ufa2d",
        r"\u30a1-\u30fa\u30fb-\u30fe",
        r"\u3041-\u309e\u30fc",
    );
    let letters = format!(
        r"(?:[[\p{{L}}\p{{Mc}}]&&[^{kanji}{katakana}{hiragana}]][\p{{Mn}}\p{{Me}}\p{{Cf}}]*)+"
    );
    let word = format!(r#"{letters}(?:[\p{{Pd}}\p{{Pc}}\u2027"'.]{letters})*[\u0964\u0965]?"#);
    let number = r#"\p{N}+(?:["',\u066b.]\p{N}+)*"#;
    let rest = format!(r"(?:{number}{word})*(?:{number}[%&\u00a2\u066a\u2030\u2031]?)?");
    let start = format!(r"{word}|(?=\p{{N}})|[[\p{{Sc}}#.]&&[^\u00a2]]");
    format!("(?:{start}){rest}|[{kanji}]+|[{katakana}]+|[{hiragana}]+")
}

fn sentences(call: Arguments<'_>) -> Result<Expr> {
    let arguments = call.typed(1, &[const { Type::String }; 3])?;
    let (end, word) = (compile(&sentence_end())?, compile(&word())?);
    Ok(Expr::rowwise("sentences", arguments, Type::array(Type::array(Type::String)), move |rows| {
        rows.nullable_values(&mut |values| {
            let language = values.get(1).and_then(Value::as_str);
            if language.is_some_and(|own| own.eq_ignore_ascii_case("th")) {
                return Err(Error::unsupported("sentences in Thai is not supported"));
            }
            values[0].as_str().map_or(Ok(Value::Null), |text| cut(text, &end, &word))
        })
    }))
}

fn cut(mut rest: &str, end: &JavaRegex, word: &JavaRegex) -> Result<Value> {
    let mut sentences = Vec::new();
    while !rest.is_empty() {
        let length = matched(end.find(rest))?.map_or(rest.len(), |found| found.end);
        let found = matched(word.captures_all(&rest[..length]))?;
        let words = found.iter().filter_map(|own| own.get(0));
        let words = words.filter(|own| own.starts_with(char::is_alphanumeric));
        sentences.push(Value::List(words.map(|own| Value::String(own.to_owned())).collect()));
        rest = &rest[length..];
    }
    Ok(Value::List(sentences))
}
