//! How each form of value, line and range is read.
