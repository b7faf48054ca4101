//! The fields of a row.

use std::ops::Deref;

use foldhash::HashMap;

use crate::Field;

/// Hop's `IRowMeta`. Names are found in any letter case.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    fields: Vec<Field>,
    /// The first field with each name, in lower case.
    positions: HashMap<String, usize>,
}

impl Schema {
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the fields as they are, even if names repeat. Collecting renames them.
    pub fn verbatim(fields: Vec<Field>) -> Self {
        let mut schema = Self { fields, positions: HashMap::default() };
        schema.reindex();
        schema
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.positions.get(&name.to_lowercase()).copied()
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.get(self.index_of(name)?)
    }

    /// Appends a field and gives its index. A name that is taken gets `_1`, `_2`...
    pub fn push(&mut self, field: Field) -> usize {
        let (field, index) = (self.with_free_name(field), self.fields.len());
        self.positions.insert(field.name.to_lowercase(), index);
        self.fields.push(field);
        index
    }

    /// Renames like [`Schema::push`].
    pub fn insert(&mut self, index: usize, field: Field) {
        let field = self.with_free_name(field);
        self.fields.insert(index, field);
        self.reindex();
    }

    /// Replaces a field, and renames the new one if another field has its name.
    pub fn set(&mut self, index: usize, field: Field) {
        let is_taken = self.index_of(&field.name).is_some_and(|other| other != index);
        let field = if is_taken { self.with_free_name(field) } else { field };
        self.update(index, |old| *old = field);
    }

    /// Changes a field in place. As in Hop, that may give two fields one name.
    pub fn update(&mut self, index: usize, change: impl FnOnce(&mut Field)) {
        let name = self.fields[index].name.clone();
        change(&mut self.fields[index]);
        if self.fields[index].name != name {
            self.reindex();
        }
    }

    pub fn remove(&mut self, index: usize) -> Field {
        let field = self.fields.remove(index);
        self.reindex();
        field
    }

    /// Hop's `mergeRowMeta`: appends the fields of `other`, renaming like [`Schema::push`].
    pub fn merge(&mut self, other: &[Field]) {
        self.extend(other.iter().cloned());
    }

    /// The same fields with their values parsed.
    pub fn eager(&self) -> Self {
        Self::verbatim(self.fields.iter().map(Field::eager).collect())
    }

    fn with_free_name(&self, mut field: Field) -> Field {
        let stem = field.name.clone();
        let mut suffix = 0;
        while self.index_of(&field.name).is_some() {
            suffix += 1;
            field.name = format!("{stem}_{suffix}");
        }
        field
    }

    fn reindex(&mut self) {
        let named = self.fields.iter().enumerate().rev();
        self.positions = named.map(|(index, field)| (field.name.to_lowercase(), index)).collect();
    }
}

impl Deref for Schema {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.fields
    }
}

impl Extend<Field> for Schema {
    fn extend<I: IntoIterator<Item = Field>>(&mut self, fields: I) {
        for field in fields {
            self.push(field);
        }
    }
}

impl FromIterator<Field> for Schema {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        let mut schema = Self::default();
        schema.extend(fields);
        schema
    }
}

impl IntoIterator for Schema {
    type Item = Field;
    type IntoIter = std::vec::IntoIter<Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.fields.into_iter()
    }
}

impl<'a> IntoIterator for &'a Schema {
    type Item = &'a Field;
    type IntoIter = std::slice::Iter<'a, Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.fields.iter()
    }
}
