//! What a bundle's state files say. Each fault becomes a sentence, which the signatures then match as they do a line.

mod assisted;
mod bundle;
mod facts;
mod hosts;
mod machines;
mod resources;
mod services;

pub(super) use bundle::Bundle;
pub(super) use facts::SiteFile;
