//! policy/team
