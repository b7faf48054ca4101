//! INI files, as Windows writes them: a backslash is an ordinary character.

use std::collections::HashMap;

use penstock_core::{Error, Result, quoted};

pub struct Section {
    pub name: String,
    pub pairs: Vec<(String, String)>,
}

/// The sections in order. One that is named twice is continued, and the pairs above the first are
/// in one named `?`.
pub fn parse(text: &str) -> Result<Vec<Section>> {
    let (mut sections, mut indices, mut current) = (Vec::new(), HashMap::new(), None);
    for line in text.split(['\n', '\r']).map(str::trim) {
        if line.is_empty() || line.starts_with([';', '#']) {
            continue;
        }
        if let Some(rest) = line.strip_prefix('[') {
            let name = rest.strip_suffix(']').ok_or_else(|| {
                Error::bad_value(format!("the section {} does not end with ]", quoted(line)))
            })?;
            current = Some(open(&mut sections, &mut indices, name.trim()));
            continue;
        }
        let index = *current.get_or_insert_with(|| open(&mut sections, &mut indices, "?"));
        let (key, value) = line.split_once(['=', ':']).unwrap_or((line, ""));
        sections[index].pairs.push((key.trim().to_owned(), value.trim().to_owned()));
    }
    Ok(sections)
}

fn open<'a>(
    sections: &mut Vec<Section>,
    indices: &mut HashMap<&'a str, usize>,
    name: &'a str,
) -> usize {
    *indices.entry(name).or_insert_with(|| {
        sections.push(Section { name: name.to_owned(), pairs: Vec::new() });
        sections.len() - 1
    })
}

#[test]
fn one_of_many_sections_is_continued() {
    let text = String::from_iter((0..200_000).chain([7]).map(|at| format!("[{at}]\nkey=1\n")));
    let sections = parse(&text).unwrap();
    assert_eq!((sections.len(), sections[7].pairs.len()), (200_000, 2));
}
