//! How many sockets this process may still open.

use std::{io, iter};

/// Found by opening that many, up to `enough`, since the limit alone says nothing of the files that are open already.
pub(super) fn free(enough: usize) -> usize {
    let Ok((reader, _writer)) = io::pipe() else { return 0 };
    let copies: Vec<_> = iter::repeat_with(|| reader.try_clone()).map_while(Result::ok).take(enough).collect();
    let both_ends = 2;
    enough.min(copies.len() + both_ends)
}
