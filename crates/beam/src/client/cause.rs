//! Finds the root cause in what a runner says of a failure.

use crate::worker::ERROR_MARK;

const LONGEST_CAUSE: usize = 400;

/// What one of our workers said, if the report quotes it.
pub fn from_worker(report: &str) -> Option<&str> {
    report.rsplit_once(ERROR_MARK)?.1.lines().next()
}

pub fn in_one_line(report: &str) -> String {
    let is_python = report.contains("Traceback (most recent call last)");
    let cause = if is_python { python_cause(report) } else { java_cause(report) };
    match Vec::from_iter(cause.split_whitespace()).join(" ") {
        line if line.is_empty() => "the runner gave no reason".to_owned(),
        line => line.chars().take(LONGEST_CAUSE).collect(),
    }
}

/// What follows the last frame, whose lines are indented.
fn python_cause(report: &str) -> &str {
    let frame = report.rsplit_once("\n  File ").map_or(report, |(_, frame)| frame);
    let mut rests = frame.match_indices('\n').map(|(at, _)| &frame[at + 1..]);
    rests.find(|rest| !rest.starts_with(' ')).unwrap_or(frame)
}

/// The deepest exception's message, without the names of those that wrap it.
fn java_cause(report: &str) -> &str {
    let deepest = report.rsplit_once("Caused by: ").map_or(report, |(_, deepest)| deepest);
    let line = deepest.lines().next().unwrap_or_default();
    let after_name = line.rmatch_indices(": ").find(|&(at, _)| line[..at].ends_with("Exception"));
    after_name.map_or(line, |(at, separator)| &line[at + separator.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workers_words_are_found_in_a_stack_trace() {
        let report = format!(
            "java.lang.RuntimeException: Error received from SDK harness for instruction 2: \
             {ERROR_MARK}a task ended with signal: 9\n\tat org.example.Runner.run(Runner.java:1)"
        );
        assert_eq!(from_worker(&report), Some("a task ended with signal: 9"));
        assert_eq!(from_worker("java.io.IOException: broken pipe"), None);
    }

    #[test]
    fn a_stack_trace_gives_its_deepest_cause() {
        for (report, cause) in [
            ("java.io.IOException: error=2, No such file", "error=2, No such file"),
            (
                "a.BException: outer\n\tat x\nCaused by: c.DException: disk: full\n\tat y",
                "disk: full",
            ),
            ("Traceback (most recent call last):\n  File \"x\"\n    y\nE: a:\n\tb\n", "E: a: b"),
            ("java.lang.NullPointerException", "java.lang.NullPointerException"),
            ("", "the runner gave no reason"),
        ] {
            assert_eq!(in_one_line(report), cause);
        }
    }
}
