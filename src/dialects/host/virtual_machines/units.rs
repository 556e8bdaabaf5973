//! Units of size, as hypervisors write them.

/// The bytes in a unit: `G` and `GiB` are binary, `GB` is decimal.
pub(super) fn unit_bytes(unit: &str) -> Option<u64> {
    let unit = unit.to_ascii_lowercase();
    if matches!(&*unit, "" | "b" | "bytes") {
        return Some(1);
    }
    let (letter, ending) = unit.split_at_checked(1)?;
    let power = u32::try_from("kmgt".find(letter)?).ok()? + 1;
    match ending {
        "" | "ib" => Some(1024_u64.pow(power)),
        "b" => Some(1000_u64.pow(power)),
        _ => None,
    }
}
