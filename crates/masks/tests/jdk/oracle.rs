//! Puts questions to `Oracle.java` and compares its answers with ours.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use penstock_masks::Locale;

pub const REFERENCE: u32 = 21;

pub struct Question {
    line: String,
    our_answer: String,
    versions: RangeInclusive<u32>,
    locale: Option<Locale>,
}

impl Question {
    /// If `condition` holds, only these versions of Java answer like the reference.
    pub fn only_on(&mut self, versions: RangeInclusive<u32>, condition: bool) -> &mut Self {
        if condition {
            self.versions = *self.versions.start().max(versions.start())
                ..=*self.versions.end().min(versions.end());
        }
        self
    }

    /// Another version of Java is asked only if its data for the locale is the same as ours.
    pub fn in_locale(&mut self, locale: Locale) -> &mut Self {
        self.locale = Some(locale);
        self
    }

    fn name(&self) -> &str {
        self.line.split('\t').next().unwrap()
    }
}

#[derive(Default)]
pub struct Questions(Vec<Question>);

impl Questions {
    pub fn add(&mut self, cells: &[&dyn Display], our_answer: impl Display) -> &mut Question {
        let line = cells.iter().map(ToString::to_string).collect::<Vec<_>>().join("\t");
        self.0.push_mut(Question {
            line,
            our_answer: our_answer.to_string(),
            versions: 0..=u32::MAX,
            locale: None,
        })
    }

    pub fn compare(&self) {
        let output = run_java(self.0.iter().flat_map(|question| [&question.line, "\n"]).collect());
        let mut lines = output.lines();
        let version: u32 = lines.next().unwrap().parse().unwrap();
        let answered: Vec<_> = self.0.iter().zip(lines).collect();
        assert_eq!(answered.len(), self.0.len(), "the oracle stopped early");

        let other_data: HashSet<_> = answered
            .iter()
            .filter(|(question, answer)| {
                version != REFERENCE
                    && question.name() == "locale"
                    && question.our_answer != *answer
            })
            .map(|(question, _)| question.locale)
            .collect();
        let compared: Vec<_> = answered
            .iter()
            .filter(|(question, _)| {
                question.versions.contains(&version) && !other_data.contains(&question.locale)
            })
            .collect();
        assert!(
            compared.len() * 3 > answered.len() * 2,
            "Java {version} shares only {} of {} questions",
            compared.len(),
            answered.len()
        );

        let mut differences = BTreeMap::<_, Vec<_>>::new();
        for (question, answer) in
            compared.iter().filter(|(question, answer)| question.our_answer != *answer)
        {
            let report =
                format!("{:?}\n  Java {answer:?}\n  ours {:?}", question.line, question.our_answer);
            differences.entry(question.name()).or_default().push(report);
        }
        for (name, reports) in &mut differences {
            reports.sort_by_key(String::len);
            eprintln!(
                "{} differences in {name}, such as:\n{}",
                reports.len(),
                reports[..reports.len().min(6)].join("\n")
            );
        }
        assert!(differences.is_empty(), "Java {version} answers differently");
    }
}

fn run_java(input: String) -> String {
    let java = std::env::var_os("JAVA_HOME")
        .map_or(PathBuf::from("java"), |home| Path::new(&home).join("bin/java"));
    let mut child = Command::new(java)
        .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "tests/java/Oracle.java"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("this test needs a JDK, version 17 or later, in JAVA_HOME or on the PATH");
    let mut stdin = child.stdin.take().unwrap();
    let writer = std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "the oracle failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    writer.join().unwrap().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

/// What the oracle prints for a result or an exception.
pub fn or_error<E>(result: Result<impl Display, E>) -> String {
    result.map_or("error".to_owned(), |value| value.to_string())
}

/// `Double.doubleToLongBits`.
pub fn bits(value: f64) -> i64 {
    if value.is_nan() { f64::NAN } else { value }.to_bits() as i64
}

/// A text that `Double.parseDouble` reads as exactly this value.
pub fn exact_text(value: f64) -> String {
    format!("{value:e}").replace("inf", "Infinity")
}
