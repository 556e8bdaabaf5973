//! `preshift trace`.
