//! terraform.
