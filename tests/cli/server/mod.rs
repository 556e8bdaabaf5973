//! `preshift server`, spoken to as an editor does.

mod actions;
#[path = "../../../benches/editor/client.rs"]
mod client;
mod diagnostics;
mod editor;
mod navigation;
mod protocol;
