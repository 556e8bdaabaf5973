//! policy/signatures
