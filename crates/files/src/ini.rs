//! INI files, as Windows writes them: a backslash is an ordinary character.

use penstock_core::{Error, Result, quoted};

pub struct Section {
    pub name: String,
    pub pairs: Vec<(String, String)>,
}

/// The sections in order. One that is named twice is continued, and the pairs above the first are
/// in one named `?`.
pub fn parse(text: &str) -> Result<Vec<Section>> {
    let (mut sections, mut current) = (Vec::new(), None);
    for line in text.split(['\n', '\r']).map(str::trim) {
        if line.is_empty() || line.starts_with([';', '#']) {
            continue;
        }
        if let Some(rest) = line.strip_prefix('[') {
            let name = rest.strip_suffix(']').ok_or_else(|| {
                Error::bad_value(format!("the section {} does not end with ]", quoted(line)))
            })?;
            current = Some(open(&mut sections, name.trim()));
            continue;
        }
        let index = *current.get_or_insert_with(|| open(&mut sections, "?"));
        let (key, value) = line.split_once(['=', ':']).unwrap_or((line, ""));
        sections[index].pairs.push((key.trim().to_owned(), value.trim().to_owned()));
    }
    Ok(sections)
}

fn open(sections: &mut Vec<Section>, name: &str) -> usize {
    sections.iter().position(|section| section.name == name).unwrap_or_else(|| {
        sections.push(Section { name: name.to_owned(), pairs: Vec::new() });
        sections.len() - 1
    })
}
