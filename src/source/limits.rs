//! Bounds on the work that one input can cause. `docs/limits.md` lists them for users.

/// A larger file is read only far enough to recognise it.
pub const FILE_BYTES: u64 = 32 << 20;
/// How much of a file decides what it is.
pub const RECOGNITION_BYTES: usize = 64 << 10;
/// A larger file is read whole only if there is a sign that it is wanted.
pub const UNRELATED_BYTES: u64 = 1 << 20;
/// Blocks within blocks, in any format.
pub const NESTING: usize = 100;
/// The stack of a thread that checks, which is the usual size of the main thread's.
pub const STACK_BYTES: usize = 8 << 20;
/// Includes within includes.
pub const INCLUDE_DEPTH: usize = 16;
/// Includes followed from one root file.
pub const INCLUDES: usize = 10_000;
/// Text that one root file may have read more than once.
pub const REPEATED_BYTES: usize = 2 << 20;
/// Words and signs in a file of braces and semicolons.
pub const TOKENS: usize = 1_000_000;
/// Keys and values of one YAML or JSON file.
pub const YAML_NODES: usize = 500_000;
/// Lines, variables and list items of one INI inventory.
pub const INVENTORY_ENTRIES: usize = 100_000;
/// YAML nodes that aliases may add to one file.
pub const ALIAS_NODES: usize = 250_000;
/// Entries that ranges (`$GENERATE`, host ranges, `server-template`) may expand to in one file.
pub const GENERATED_ENTRIES: usize = 131_072;
/// Rows of one sheet, in a workbook or an address plan.
pub const TABLE_ROWS: usize = 100_000;
pub const TABLE_COLUMNS: usize = 1_000;
/// Visible sheets of one workbook.
pub const SHEETS: usize = 100;
/// Times that each templating engine may be given what the others wrote.
pub const EXPANSION_ROUNDS: usize = 8;
/// Defects reported for one file; a file with more is not of the format at all.
pub const DEFECTS_PER_FILE: usize = 20;
/// Layers of tar, zip, gzip and xz around one file. The assisted installer's archive has seven.
pub const ARCHIVE_LAYERS: usize = 12;
/// What an archive may unpack to: this much, and `UNPACKED_RATIO` times what was read of it.
pub const UNPACKED_BYTES: u64 = 256 << 20;
pub const UNPACKED_RATIO: u64 = 300;
/// A zip archive has its index at the end, so it is held in memory.
pub const ZIP_BYTES: u64 = 128 << 20;
