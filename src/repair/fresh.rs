//! repair/fresh
