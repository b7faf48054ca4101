//! A batch as bytes, in Arrow's stream format.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::buffer::Buffer;
use arrow::datatypes::{Field, Schema};
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;

use crate::{Batch, Error, Result};

impl Batch {
    /// Holds the columns, but not the rows' origins.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let batch = self.compact();
        let fields = batch.columns().iter().map(|c| Field::new("", c.data_type().clone(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.len()));
        let rows = RecordBatch::try_new_with_options(schema, batch.columns().to_vec(), &options)?;
        let bytes = Vec::with_capacity(batch.memory_size().min(64 << 20) + 4096);
        let mut writer = StreamWriter::try_new(bytes, rows.schema_ref())?;
        writer.write(&rows)?;
        Ok(writer.into_inner()?)
    }

    pub fn decode(bytes: impl Into<Buffer>) -> Result<Self> {
        let rows = StreamDecoder::new().decode(&mut bytes.into())?;
        let rows = rows.ok_or_else(|| Error::internal("an encoded batch is cut short"))?;
        Ok(Self::new(rows.columns().to_vec(), rows.num_rows()))
    }
}
