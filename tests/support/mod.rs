//! Scratch folders, the binary, and real servers, for the tests that run whole programs.
#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod servers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A folder that is deleted when dropped.
pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A copy of `examples/<name>`.
    pub fn example(name: &str) -> Self {
        let (scratch, root) = (Self::new(), repository().join("examples").join(name));
        for entry in ignore::WalkBuilder::new(&root).standard_filters(false).build().map(Result::unwrap) {
            if entry.path().is_file() {
                scratch.write(entry.path().strip_prefix(&root).unwrap(), fs::read(entry.path()).unwrap());
            }
        }
        scratch
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap()
    }

    /// Replaces the first occurrence, which must exist.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old:?}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Runs preshift in this folder.
    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(preshift(self.path()).args(arguments))
    }
}

/// The binary, with nothing of the caller's terminal in its environment.
pub fn preshift(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_preshift"));
    command.current_dir(folder).stdin(Stdio::null());
    for variable in ["NO_COLOR", "CLICOLOR_FORCE", "FORCE_COLOR", "COLUMNS"] {
        command.env_remove(variable);
    }
    command
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
