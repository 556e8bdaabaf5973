//! nmstate
