//! `preshift render`.
