//! kernel_arguments
