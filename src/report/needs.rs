//! report/needs
