//! formats/sysctl
