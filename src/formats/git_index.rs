//! The paths in git's index, versions 2 to 4. Running git instead would run the repository's hooks.

/// What precedes an entry's object id: times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const HAS_MORE_FLAGS: u16 = 0x4000;

/// `id_bytes` is 20, or 32 in a SHA-256 repository. A damaged index gives the paths before the damage.
pub fn paths(index: &[u8], id_bytes: usize) -> Vec<String> {
    let number = |at: usize| Some(u32::from_be_bytes(*index.get(at..)?.first_chunk()?));
    let (true, Some(version @ 2..=4), Some(count)) = (index.starts_with(b"DIRC"), number(4), number(8)) else {
        return Vec::new();
    };
    let mut rest = &index[12..];
    let mut path = Vec::new();
    let mut next = || {
        let flags = u16::from_be_bytes(*rest.get(STAT_BYTES + id_bytes..)?.first_chunk()?);
        let fixed = STAT_BYTES + id_bytes + if flags & HAS_MORE_FLAGS == 0 { 2 } else { 4 };
        let mut name = rest.get(fixed..)?;
        // Version 4 writes how much of the previous path to drop, and only the new ending.
        let dropped = if version == 4 { offset_number(&mut name)? } else { path.len() };
        let length = memchr::memchr(0, name)?;
        path.truncate(path.len().checked_sub(dropped)?);
        path.extend(&name[..length]);
        rest = if version == 4 { &name[length + 1..] } else { rest.get((fixed + length + 1).next_multiple_of(8)..)? };
        Some(String::from_utf8_lossy(&path).into_owned())
    };
    (0..count).map_while(|_| next()).collect()
}

fn offset_number(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = *bytes.split_off_first()?;
        value |= usize::from(byte & 0x7F);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
