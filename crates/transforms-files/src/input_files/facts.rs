//! What a field can say about a file.

use arrow::array::ArrayRef;
use penstock_core::{Error, Result, is_url};
use penstock_hop_pipeline::file_list::ListedFile;
use penstock_hop_values::{ColumnBuilder, Field, Value, ValueType};
use penstock_storage::Object;
use rustix::fs::{Access, access};

#[derive(Clone, Copy)]
pub enum Fact {
    Name,
    ShortName,
    Extension,
    Folder,
    Kind,
    Exists,
    Hidden,
    Readable,
    Writable,
    Modified,
    Size,
    Uri,
    RootUri,
    /// How many files and folders a folder holds.
    Children,
}

impl Fact {
    /// `length` is that of a text.
    pub fn field(self, name: impl Into<String>, length: i32) -> Field {
        match self.kind() {
            ValueType::String => Field::new(name, ValueType::String).with_length(length, -1),
            kind => Field::new(name, kind),
        }
    }

    pub fn of(self, file: &ListedFile) -> Result<Value> {
        let exists = || file.metadata().map(|found| found.is_some());
        // A store tells what it allows only when that is tried.
        let may =
            |what| if is_url(&file.path) { exists() } else { Ok(access(&file.path, what).is_ok()) };
        let text = |text: String| if text.is_empty() { Value::Null } else { Value::String(text) };
        Ok(match self {
            Self::Name => text(file.full_name()),
            Self::ShortName => text(file.short_name()),
            Self::Extension => text(file.extension()),
            Self::Folder => text(file.parent().full_name()),
            Self::Kind => text(if file.is_folder() { "folder" } else { "file" }.to_owned()),
            Self::Exists => Value::Boolean(exists()?),
            Self::Hidden => Value::Boolean(file.is_hidden()),
            Self::Readable => Value::Boolean(may(Access::READ_OK)?),
            Self::Writable => Value::Boolean(file.member.is_none() && may(Access::WRITE_OK)?),
            Self::Modified => file.modified().map_or(Value::Null, Value::Date),
            Self::Size if file.is_folder() || !exists()? => Value::Null,
            Self::Size => Value::Integer(super::size(file)? as i64),
            Self::Uri => text(file.uri()),
            Self::RootUri => text(file.root_uri()),
            Self::Children if is_url(&file.path) => {
                let children = Object::at(&file.path).and_then(|folder| folder.children());
                let children = children.map_err(|cause| Error::io("list", &file.path, cause))?;
                Value::Integer(children.len() as i64)
            }
            Self::Children => {
                Value::Integer(file.path.read_dir().map_or(0, Iterator::count) as i64)
            }
        })
    }

    pub fn column(self, files: &[ListedFile]) -> Result<ArrayRef> {
        let mut column = ColumnBuilder::with_capacity(self.kind(), files.len());
        files.iter().try_for_each(|file| column.push(&self.of(file)?))?;
        Ok(column.finish())
    }

    fn kind(self) -> ValueType {
        match self {
            Self::Exists | Self::Hidden | Self::Readable | Self::Writable => ValueType::Boolean,
            Self::Size | Self::Children => ValueType::Integer,
            Self::Modified => ValueType::Date,
            _ => ValueType::String,
        }
    }
}
