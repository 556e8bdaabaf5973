//! The install folder: Ignition files and the installer's state.

pub const START_AFRESH: &str = "Make the files again in a new, empty folder, and copy all of them to the web server.";
