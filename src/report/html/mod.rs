//! One self-contained page: the verdict, an index, and the sites with the failing ones first. It runs no script.

mod entry;
mod finding;
mod index;
mod page;
mod picture;
mod site;

pub(super) use page::write;
