//! What the screen can show.

use std::io::IsTerminal;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Colour {
    /// On a terminal, unless NO_COLOR is set
    Auto,
    Always,
    Never,
}

/// The width of output that goes to a file or a pipe.
pub const USUAL_WIDTH: usize = 120;

impl Colour {
    pub fn is_on(self) -> bool {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_capable =
            || std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        match self {
            Self::Auto => !is_set("NO_COLOR") && (is_set("CLICOLOR_FORCE") || is_capable()),
            Self::Always => true,
            Self::Never => false,
        }
    }
}

pub fn width() -> usize {
    const NARROWEST: usize = 40;
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| usize::from(width.0));
    stated.or_else(measured).unwrap_or(USUAL_WIDTH).max(NARROWEST)
}
