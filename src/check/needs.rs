//! check/needs
