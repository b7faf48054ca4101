//! Picks the lines of a text file that hold data.

use std::collections::VecDeque;
use std::sync::Arc;

use penstock_core::{Position, Result};
use penstock_files::text::{Chunk, Chunks};

use super::filter::{Filters, Verdict};

/// Apart from `preamble`, the numbers count only lines that are not filtered out.
pub struct Layout {
    /// The lines before the first page.
    pub preamble: usize,
    pub header: usize,
    pub footer: usize,
    /// How many rows lie between a header and a footer, if those repeat.
    pub page_rows: Option<usize>,
    pub lines_per_row: usize,
    pub skips_empty: bool,
    pub filters: Filters,
    /// No file is read past the row at which so many rows and header lines have been read in all.
    pub limit: Option<u64>,
}

impl Layout {
    /// Whether each line after the header is judged by itself.
    pub fn is_flat(&self) -> bool {
        let counts_lines = self.page_rows.is_some() || self.lines_per_row > 1 || self.footer > 0;
        !counts_lines && self.limit.is_none() && !self.filters.can_stop()
    }

    /// The lines at the very end of a file that are not data.
    fn trailer(&self) -> usize {
        if self.page_rows.is_some() { 0 } else { self.footer }
    }
}

/// The chunks of one file, with one record for each row. Some may have none.
pub struct Lines {
    pub chunks: Chunks,
    pub picker: Picker,
    /// Chunks whose lines may yet turn out to be the footer.
    held: VecDeque<Chunk>,
    /// The start of a wrapped row, and how many lines it lacks.
    partial: Option<(Vec<u8>, Position, usize)>,
    ready: VecDeque<Chunk>,
    has_ended: bool,
}

/// Decides on one line after another.
pub struct Picker {
    layout: Arc<Layout>,
    preamble_left: usize,
    /// Counts from the start of the page's header.
    line_on_page: usize,
    is_first_page: bool,
    lines_in_row: usize,
    /// Once set, how many more lines are needed to tell data from the footer.
    lines_left: Option<usize>,
    /// The last line of the first header.
    pub header: Option<Vec<u8>>,
    /// Hop's input counter, which runs on from file to file.
    pub input: u64,
}

impl Picker {
    fn is_done(&self) -> bool {
        self.lines_left == Some(0)
    }

    #[inline]
    fn is_data(&mut self, line: &[u8]) -> bool {
        let layout = &*self.layout;
        if self.is_done() {
            return false;
        }
        if self.preamble_left > 0 {
            self.preamble_left -= 1;
            return false;
        }
        if layout.skips_empty && line.is_empty() {
            return false;
        }
        if self.is_first_page && self.line_on_page < layout.header {
            self.header = Some(line.to_vec());
        } else {
            match layout.filters.judge(line) {
                Verdict::Keep => {}
                Verdict::Drop => return false,
                Verdict::Stop => {
                    self.lines_left = Some(0);
                    return false;
                }
            }
        }
        let is_data = self.advance_on_page();
        self.count(is_data);
        is_data
    }

    /// Returns whether the line lies between the header and the footer.
    fn advance_on_page(&mut self) -> bool {
        let Layout { header, footer, page_rows, lines_per_row, .. } = *self.layout;
        let line = self.line_on_page;
        self.line_on_page += 1;
        let Some(rows) = page_rows else { return line >= header };
        let data_end = header + rows * lines_per_row;
        if self.line_on_page == data_end + footer {
            (self.line_on_page, self.is_first_page) = (0, false);
        }
        (header..data_end).contains(&line)
    }

    fn count(&mut self, is_data: bool) {
        if let Some(left) = &mut self.lines_left {
            *left -= 1;
            return;
        }
        self.input += u64::from(self.lines_in_row == 0);
        self.lines_in_row += usize::from(is_data);
        if self.lines_in_row == self.layout.lines_per_row {
            self.lines_in_row = 0;
            if self.layout.limit.is_some_and(|limit| self.input >= limit) {
                self.lines_left = Some(self.layout.trailer());
            }
        }
    }
}

impl Lines {
    /// `input` is what the files before this one counted.
    pub fn new(chunks: Chunks, layout: Arc<Layout>, input: u64) -> Self {
        let picker = Picker {
            preamble_left: layout.preamble,
            layout,
            line_on_page: 0,
            is_first_page: true,
            lines_in_row: 0,
            lines_left: None,
            header: None,
            input,
        };
        let (held, ready) = (VecDeque::new(), VecDeque::new());
        Self { chunks, picker, held, partial: None, ready, has_ended: false }
    }

    pub fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        while self.ready.is_empty() && !self.has_ended {
            let next = if self.picker.is_done() { None } else { self.chunks.next().transpose()? };
            match next {
                Some(mut chunk) => {
                    chunk.retain(|line| self.picker.is_data(line));
                    self.hold(chunk);
                }
                None => self.finish(),
            }
        }
        Ok(self.ready.pop_front())
    }

    fn hold(&mut self, chunk: Chunk) {
        if chunk.records.is_empty() {
            return self.ready.push_back(chunk);
        }
        self.held.push_back(chunk);
        let trailer = self.picker.layout.trailer();
        while self.held.iter().skip(1).map(|later| later.records.len()).sum::<usize>() >= trailer
            && let Some(chunk) = self.held.pop_front()
        {
            self.unwrap_rows(chunk);
        }
    }

    fn finish(&mut self) {
        self.has_ended = true;
        let mut footer = self.picker.layout.trailer();
        for chunk in self.held.iter_mut().rev() {
            let dropped = footer.min(chunk.records.len());
            chunk.records.truncate(chunk.records.len() - dropped);
            footer -= dropped;
        }
        while let Some(chunk) = self.held.pop_front() {
            self.unwrap_rows(chunk);
        }
        self.ready.extend(self.partial.take().map(|(text, at, _)| Chunk::of_record(text, at)));
    }

    /// Joins the lines of each wrapped row.
    fn unwrap_rows(&mut self, mut chunk: Chunk) {
        let lines_per_row = self.picker.layout.lines_per_row;
        if lines_per_row == 1 {
            return self.ready.push_back(chunk);
        }
        if let Some((text, _, lacking)) = &mut self.partial {
            let taken = chunk.records.len().min(*lacking);
            chunk.records[..taken].iter().for_each(|line| text.extend(chunk.bytes(line)));
            chunk.records.drain(..taken);
            *lacking -= taken;
        }
        if let Some((text, at, _)) = self.partial.take_if(|(.., lacking)| *lacking == 0) {
            self.ready.push_back(Chunk::of_record(text, at));
        }
        let rest = chunk.records.split_off(chunk.records.len() / lines_per_row * lines_per_row);
        if let Some(first) = rest.first() {
            let text = rest.iter().flat_map(|line| chunk.bytes(line)).copied().collect();
            self.partial = Some((text, chunk.position(first), lines_per_row - rest.len()));
        }
        chunk.rewrite(lines_per_row, |line, text| text.extend_from_slice(line));
        self.ready.push_back(chunk);
    }
}
