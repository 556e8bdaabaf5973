//! formats/ini
