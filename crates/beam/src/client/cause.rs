//! Finds the root cause in what a runner says of a failure.

use crate::worker::ERROR_MARK;

/// How Java's gRPC server reports a client that is gone.
const BROKEN_STREAM: &str = "CANCELLED: client cancelled";
const LONGEST_CAUSE: usize = 400;

/// What one of our workers said, or what became of it, if the report tells.
pub fn from_worker(report: &str) -> Option<&str> {
    match report.rsplit_once(ERROR_MARK) {
        Some((_, said)) => said.lines().next(),
        None => report.contains(BROKEN_STREAM).then_some("a worker died or lost its connection"),
    }
}

pub fn in_one_line(report: &str) -> String {
    let is_python = report.contains("Traceback (most recent call last)");
    let cause = if is_python { python_cause(report) } else { java_cause(report) };
    match Vec::from_iter(cause.split_whitespace()).join(" ") {
        line if line.is_empty() => "(nothing)".to_owned(),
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
        let broken = "StatusRuntimeException: CANCELLED: client cancelled";
        assert_eq!(from_worker(broken), Some("a worker died or lost its connection"));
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
            ("", "(nothing)"),
        ] {
            assert_eq!(in_one_line(report), cause);
        }
    }
}
