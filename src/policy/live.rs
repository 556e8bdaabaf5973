//! policy/live
