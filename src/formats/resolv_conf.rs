//! formats/resolv_conf
