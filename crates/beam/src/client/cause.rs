//! Finds the root cause in what a runner says of a failure.

use crate::worker::ERROR_MARK;

const LONGEST_CAUSE: usize = 400;

/// What one of our workers said, if the report quotes it.
pub fn from_worker(report: &str) -> Option<&str> {
    report.rsplit_once(ERROR_MARK)?.1.lines().next()
}

/// Python ends its traceback with the cause; Java begins with it, unless it lists deeper ones.
pub fn in_one_line(report: &str) -> String {
    let mut lines = report.lines().filter(|line| line.starts_with(|c: char| !c.is_whitespace()));
    let line = match report.rsplit_once("Caused by: ") {
        _ if report.contains("Traceback (most recent call last)") => {
            lines.rfind(|line| line.contains(": "))
        }
        Some((_, deepest)) => deepest.lines().next(),
        None => lines.next(),
    };
    let line = line.unwrap_or("the runner gave no reason");
    let mut parts = line.split(": ").collect::<Vec<_>>();
    if let Some(last) = parts[..parts.len() - 1].iter().rposition(|part| is_exception(part)) {
        parts.drain(..=last);
    }
    parts.join(": ").chars().take(LONGEST_CAUSE).collect()
}

fn is_exception(text: &str) -> bool {
    !text.contains(' ') && (text.ends_with("Exception") || text.ends_with("Error"))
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
            ("Traceback (most recent call last):\n  File \"x\": y\nValueError: bad\n", "bad"),
            ("java.lang.NullPointerException", "java.lang.NullPointerException"),
            ("", "the runner gave no reason"),
        ] {
            assert_eq!(in_one_line(report), cause);
        }
    }
}
