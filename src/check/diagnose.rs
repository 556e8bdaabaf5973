//! check/diagnose
