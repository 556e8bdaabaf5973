//! Tables whose columns stand under runs of dashes, as PowerShell prints them.

use super::rows::Row;

/// The character at which each column begins.
#[derive(Debug)]
pub struct Ruler(Vec<usize>);

impl Ruler {
    /// None unless the line is several runs of dashes.
    pub fn of(line: &str) -> Option<Self> {
        let bytes = line.trim_end().as_bytes();
        bytes.iter().all(|byte| matches!(byte, b'-' | b' ')).then_some(())?;
        let starts = (0..bytes.len()).filter(|&at| bytes[at] == b'-' && (at == 0 || bytes[at - 1] == b' '));
        Some(Self(starts.take(crate::source::limits::TABLE_COLUMNS).collect())).filter(|ruler| ruler.0.len() > 1)
    }

    pub fn cut<'a>(&self, line: &'a str) -> Row<'a> {
        let (mut rest, mut cells, is_ascii) = (line, Vec::with_capacity(self.0.len()), line.is_ascii());
        for column in 1..self.0.len() {
            let width = self.0[column] - if column == 1 { 0 } else { self.0[column - 1] };
            let mut end = match is_ascii {
                true => width.min(rest.len()),
                false => rest.char_indices().nth(width).map_or(rest.len(), |(at, _)| at),
            };
            // After an edit by hand, a word may begin a little before its column or run over into the next.
            let is_at_edge = |at: usize| rest.as_bytes().get(at).is_none_or(|byte| *byte == b' ');
            if end > 3 && !(is_at_edge(end - 1) && is_at_edge(end - 2)) {
                let early = rest[..end].trim_end().rfind("  ").map(|at| at + 2).filter(|&at| end - at < 4);
                let is_split = !is_at_edge(end - 1) && !is_at_edge(end);
                let late = || rest[end..].find(' ').map_or(rest.len(), |at| end + at);
                end = early.filter(|&at| !rest[..at].trim_ascii().is_empty()).unwrap_or(if is_split {
                    late()
                } else {
                    end
                });
            }
            cells.push(rest[..end].trim_ascii());
            rest = &rest[end..];
        }
        cells.push(rest.trim_ascii());
        Row { text: line, cells, open_quote: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_may_hold_spaces_and_any_letters() {
        let ruler = Ruler::of("----     ----       ----").unwrap();
        assert_eq!(ruler.cut("büro     1 Mar 9:00 10.0.0.1").cells, ["büro", "1 Mar 9:00", "10.0.0.1"]);
        assert_eq!(ruler.cut("a        0         10.0.0.1").cells, ["a", "0", "10.0.0.1"]);
        assert_eq!(ruler.cut("a       0          10.0.0.1").cells, ["a", "0", "10.0.0.1"]);
        assert_eq!(ruler.cut("a").cells, ["a", "", ""]);
        assert!(Ruler::of("--------").is_none());
    }
}
