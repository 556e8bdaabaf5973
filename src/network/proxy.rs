//! Whether a client would go through the proxy.
