//! explain_log
