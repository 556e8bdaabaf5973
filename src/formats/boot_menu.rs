//! boot_menu
