//! File systems. A run reads and writes its inputs through one, and through nothing else.

pub mod archive;
mod disk;
mod folder;
mod overlay;
mod saving;
pub mod streams;
mod system;

pub use disk::Disk;
pub use folder::Folder;
pub use overlay::Overlay;
pub use system::{Entry, FileSystem, Kind, Saved};
