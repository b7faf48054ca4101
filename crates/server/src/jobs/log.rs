//! A job's log: lines with their times, in files of which only the newest few are kept.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use chrono::SecondsFormat;
use penstock_control::Time;
use penstock_rest::Message;
use schemars::JsonSchema;
use serde::Serialize;

const FILE_BYTES: u64 = 16 << 20;
const KEPT_FILES: u64 = 4;
const LONGEST_LINE: u64 = 64 << 10;
const BYTES_AT_ONCE: u64 = 512 << 10;

#[derive(JsonSchema, Serialize)]
pub struct LogLine {
    pub at: Time,
    pub text: String,
}

fn file(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("log-{number}.txt"))
}

pub struct Writer {
    folder: PathBuf,
    secrets: Vec<String>,
}

impl Writer {
    pub fn new(folder: &Path, secrets: Vec<String>) -> Self {
        let lines = secrets.iter().flat_map(|secret| secret.lines()).filter(|line| line.len() >= 4);
        let mut secrets = Vec::from_iter(lines.map(str::to_owned));
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { folder: folder.to_owned(), secrets }
    }

    /// Lines that the disk does not take are lost, and the job goes on.
    pub fn copy_from(self, pipe: impl Read) {
        let (mut pipe, mut line, mut number, mut length) = (BufReader::new(pipe), Vec::new(), 0, 0);
        let mut target = File::create(file(&self.folder, 0));
        while (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|read| read > 0)
        {
            if length >= FILE_BYTES {
                (number, length) = (number + 1, 0);
                target = File::create(file(&self.folder, number));
                number.checked_sub(KEPT_FILES).map(|old| fs::remove_file(file(&self.folder, old)));
            }
            let text = String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned();
            let text =
                self.secrets.iter().fold(text, |text, secret| text.replace(secret, "********"));
            let entry = format!(
                "{} {text}\n",
                crate::server::now().to_rfc3339_opts(SecondsFormat::Millis, true)
            );
            target.as_mut().ok().map(|file| file.write_all(entry.as_bytes()));
            length += entry.len() as u64;
            line.clear();
        }
    }
}

/// A place in a log is the number of a file, shifted by 32 bits, plus an offset in it.
pub struct Reader {
    pub folder: PathBuf,
    pub place: u64,
}

impl Reader {
    /// The next whole lines, each with the place after it.
    pub fn read(&mut self) -> io::Result<Vec<Message<LogLine>>> {
        let names =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|own| own.file_name());
        let numbers = names.filter_map(|own| {
            own.to_str()?.strip_prefix("log-")?.strip_suffix(".txt")?.parse().ok()
        });
        let mut numbers: Vec<u64> = numbers.filter(|number| *number >= self.place >> 32).collect();
        numbers.sort_unstable();
        let mut lines = Vec::new();
        for number in numbers {
            self.place = self.place.max(number << 32);
            let (mut input, mut bytes) = (File::open(file(&self.folder, number))?, Vec::new());
            input.seek(SeekFrom::Start(self.place - (number << 32)))?;
            input.take(BYTES_AT_ONCE).read_to_end(&mut bytes)?;
            for line in
                bytes.split_inclusive(|byte| *byte == b'\n').filter(|own| own.ends_with(b"\n"))
            {
                self.place += line.len() as u64;
                let line = String::from_utf8_lossy(&line[..line.len() - 1]);
                let (at, text) = line.split_once(' ').unwrap_or_default();
                let data = LogLine { at: at.parse().unwrap_or_default(), text: text.to_owned() };
                lines.push(Message { id: self.place as i64, data });
            }
            if !lines.is_empty() {
                break;
            }
        }
        Ok(lines)
    }
}
