//! report/diagnosis
