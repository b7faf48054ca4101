//! Notices a declared column that a document names otherwise.

use penstock_core::{Error, quoted};
use penstock_documents::xml::local_name;
use penstock_files::text::rows::comparable;
use penstock_spark_values::Field;

use crate::schema;

const MOST_SHOWN: usize = 8;

/// `names` are those of a record. With `are_all`, no other record has more.
pub fn doubt(names: &[&str], expected: &[Field], are_all: bool) -> Option<Error> {
    let mut is_found = vec![false; expected.len()];
    let mut spare = Vec::new();
    for &name in names.iter().filter(|_| !expected.is_empty()) {
        match schema::find(expected, name) {
            Some(index) => is_found[index] = true,
            None => spare.push((comparable(local_name(name)), name)),
        }
    }
    let lacking = || expected.iter().zip(&is_found).filter(|own| !own.1).map(|own| &own.0.name);
    let misspelt = lacking().find_map(|column| {
        let key = comparable(local_name(column));
        let (_, name) = spare.iter().find(|(own, _)| *own == key)?;
        let message = format!("column {column} is null, as the file spells it {}", quoted(name));
        Some(Error::warning(message).hint("declare it that way, in backticks"))
    });
    misspelt.or_else(|| {
        let column = lacking().next().filter(|_| are_all || !is_found.contains(&true))?;
        let shown = Vec::from_iter(names.iter().take(MOST_SHOWN).map(|name| quoted(name)));
        let more = if names.len() > MOST_SHOWN { " and more" } else { "" };
        let warning =
            Error::warning(format!("column {column} is null, as the file lacks that name"));
        Some(warning.hint(format!("columns are found by name; it has {}{more}", shown.join(", "))))
    })
}
