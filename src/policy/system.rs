//! policy/system
