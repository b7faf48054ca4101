use arrow::array::UInt32Array;
use penstock_core::{BATCH_ROWS, Batch, Batches, Emitter, Error, Operator, Result, Task, inputs};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_masks::JavaRandom;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::memory::hold;

/// Gives a random sample of its rows. A seed gives the same rows as in Hop.
///
/// # Limits
///
/// The sample must fit into `--memory` twice.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReservoirSampling {
    /// How many rows to give. 0 gives all, and a negative number none.
    #[serde(rename = "reservoir_sampling/sample_size")]
    sample_size: String,
    /// The seed of the random numbers.
    #[serde(rename = "reservoir_sampling/seed")]
    seed: String,
}

impl Default for ReservoirSampling {
    fn default() -> Self {
        Self { sample_size: "100".to_owned(), seed: "1".to_owned() }
    }
}

impl Transform for ReservoirSampling {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let number = |what: &str, text: &str| {
            let text = cx.resolve(text);
            let number = text.trim().parse::<i32>();
            number
                .map_err(|_| Error::on_first_row(format!("the {what} {text:?} is no whole number")))
        };
        let seed = number("seed", &self.seed)?;
        let task = match usize::try_from(number("sample size", &self.sample_size)?) {
            Ok(0) => Task::identity(),
            Ok(size) => Task::operator(Reservoir::new(size, seed)),
            Err(_) => Task::map(|_, _| Ok(())),
        };
        Ok(Step::new(cx.input().clone(), task))
    }
}

struct Reservoir {
    size: usize,
    random: JavaRandom,
    seen: usize,
    /// Rows that are in the sample, or once were.
    candidates: Vec<Batch>,
    /// The sample, as places in `candidates`.
    slots: Vec<(usize, usize)>,
}

impl Operator for Reservoir {
    fn run(mut self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [main] = inputs(all)?;
        let reservation = out.cx().reserve_memory();
        let (mut rows, mut bytes) = (0, 0);
        for batch in main {
            let Some(chosen) = self.draw_from(&batch?)? else { continue };
            (rows, bytes) = (rows + chosen.len(), bytes + chosen.memory_size());
            self.candidates.push(chosen);
            if rows > 2 * self.size {
                let sample = Batch::interleave(&self.candidates, &self.slots)?.compact();
                (rows, bytes) = (sample.len(), sample.memory_size());
                self.slots = (0..rows).map(|row| (0, row)).collect();
                self.candidates = vec![sample];
            }
            hold(&reservation, bytes + size_of_val(self.slots.as_slice()), "the sample")?;
        }
        let mut parts = self.slots.chunks(BATCH_ROWS);
        parts.try_for_each(|slots| out.emit(Batch::interleave(&self.candidates, slots)?))
    }
}

impl Reservoir {
    fn new(size: usize, seed: i32) -> Self {
        const DRAWS_THAT_HOP_SKIPS: usize = 100;
        let mut random = JavaRandom::new(seed.into());
        for _ in 0..DRAWS_THAT_HOP_SKIPS {
            random.next_double();
        }
        Self { size, random, seen: 0, candidates: Vec::new(), slots: Vec::new() }
    }

    /// Gives slots to rows of `batch`, and returns those rows as the next candidates.
    fn draw_from(&mut self, batch: &Batch) -> Result<Option<Batch>> {
        let mut chosen = Vec::new();
        let size = self.size as f64;
        for row in 0..batch.len() as u32 {
            let place = (self.candidates.len(), chosen.len());
            if self.seen < self.size {
                self.slots.push(place);
                chosen.push(row);
            } else if self.random.next_double() < size / self.seen as f64 {
                self.slots[(size * self.random.next_double()) as usize] = place;
                chosen.push(row);
            }
            self.seen += 1;
        }
        (!chosen.is_empty())
            .then(|| Ok(batch.take(&UInt32Array::from(chosen))?.compact()))
            .transpose()
    }
}
