//! Shows how two texts differ.

use super::text::escape;

const CONTEXT: usize = 2;
const SHOWN: usize = 20;

/// The lines between the common start and the common end, or nothing if the texts are equal.
pub fn difference(wanted: &[u8], got: &[u8], unordered: bool) -> Option<String> {
    let [wanted, got] = [wanted, got].map(|text| {
        let mut lines: Vec<_> = text.split_inclusive(|byte| *byte == b'\n').collect();
        if unordered {
            lines.sort();
        }
        lines
    });
    if wanted == got {
        return None;
    }
    let start = wanted.iter().zip(&got).take_while(|(a, b)| a == b).count();
    let ends = wanted[start..].iter().rev().zip(got[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();

    let mut report = format!("differs from line {} (- wanted, + got)\n", start + 1);
    for (mark, lines) in [
        (' ', &wanted[start.saturating_sub(CONTEXT)..start]),
        ('-', &wanted[start..wanted.len() - end]),
        ('+', &got[start..got.len() - end]),
    ] {
        report.extend(lines.iter().take(SHOWN).map(|line| format!("{mark} {}", escape(line))));
        if lines.len() > SHOWN {
            report += &format!("{mark} and {} more lines\n", lines.len() - SHOWN);
        }
    }
    Some(report)
}
