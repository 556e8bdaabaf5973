//! Whether a client would accept a certificate.
