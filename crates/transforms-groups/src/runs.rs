//! Finds the runs of neighbouring rows that have equal keys.

use arrow::array::{Array, ArrayRef, BooleanBufferBuilder};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp::distinct;
use penstock_core::Result;

#[derive(Default)]
pub struct Runs {
    /// The keys of the latest row, once there has been one.
    latest: Option<Vec<ArrayRef>>,
}

impl Runs {
    /// Which of the next `len` rows begin a run. The stream's first row does. `len` is not 0.
    pub fn starts(&mut self, keys: &[ArrayRef], len: usize) -> Result<BooleanBuffer> {
        let mut first = self.latest.is_none();
        for (before, key) in self.latest.iter().flatten().zip(keys) {
            first |= distinct(before, &key.slice(0, 1))?.value(0);
        }
        let mut others = BooleanBuffer::new_unset(len - 1);
        for key in keys {
            others = &others | distinct(&key.slice(0, len - 1), &key.slice(1, len - 1))?.values();
        }
        self.latest = Some(keys.iter().map(|key| key.slice(len - 1, 1)).collect());
        let mut starts = BooleanBufferBuilder::new(len);
        starts.append(first);
        starts.append_buffer(&others);
        Ok(starts.finish())
    }

    /// Numbers the runs of the next `len` rows. Run 0 is the one that was open before them, or else
    /// the stream's first. The last row's number is therefore that of the runs that have ended.
    pub fn number(&mut self, keys: &[ArrayRef], len: usize) -> Result<Numbered> {
        let is_first = self.latest.is_none();
        let starts = self.starts(keys, len)?;
        let mut runs = Vec::with_capacity(len);
        let mut ended = 0;
        for start in starts.set_indices().skip(usize::from(is_first)) {
            runs.resize(start, ended);
            ended += 1;
        }
        runs.resize(len, ended);
        Ok(Numbered { starts, runs, ended })
    }
}

pub struct Numbered {
    pub starts: BooleanBuffer,
    pub runs: Vec<usize>,
    pub ended: usize,
}
