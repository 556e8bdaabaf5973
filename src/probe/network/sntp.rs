//! The time of one NTP server, by SNTP (RFC 4330).

use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::socket::over_udp;
use crate::site::observed::{Failure, Reading};

pub(super) const PORT: u16 = 123;
const SECONDS_FROM_1900_TO_1970: u64 = 2_208_988_800;
const VERSION_4_CLIENT: u8 = 0x23;
const SERVER_MODE: u8 = 4;
const ALARM: u8 = 3;

type Packet = [u8; 48];

pub(super) fn ask(server: SocketAddr, timeout: Duration) -> Result<Reading, Failure> {
    let mut sent = Vec::new();
    let reply = over_udp(server, Instant::now() + timeout, || {
        let (mut request, stamp): (Packet, _) = ([0; 48], now());
        request[0] = VERSION_4_CLIENT;
        request[40..].copy_from_slice(&stamp.to_be_bytes());
        sent.push(stamp);
        request.to_vec()
    })?;
    let received = now();
    let reading = reply.first_chunk().and_then(|reply| sent.iter().find_map(|&sent| reading(reply, sent, received)));
    reading.ok_or_else(|| Failure::Other("answered with something other than NTP".to_owned()))
}

/// Seconds since 1900 with 32 bits of fraction. The era is dropped, as in the protocol.
fn now() -> u64 {
    let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    ((since.as_secs() + SECONDS_FROM_1900_TO_1970) << 32) | ((u64::from(since.subsec_nanos()) << 32) / 1_000_000_000)
}

fn reading(reply: &Packet, sent: u64, received: u64) -> Option<Reading> {
    let stamp = |at: usize| reply[at..].first_chunk().copied().map(u64::from_be_bytes);
    let (leap, mode, stratum) = (reply[0] >> 6, reply[0] & 7, reply[1]);
    if mode != SERVER_MODE || stamp(24)? != sent {
        return None;
    }
    if leap == ALARM || !(1..=15).contains(&stratum) {
        return Some(Reading::Unsynchronised);
    }
    let seconds = |theirs: u64, ours: u64| theirs.wrapping_sub(ours).cast_signed() as f64 / 2f64.powi(32);
    let offset = (seconds(stamp(32)?, sent) + seconds(stamp(40)?, received)) / 2.0;
    Some(Reading::Offset(time::Duration::seconds_f64(offset)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(stratum: u8, sent: u64, theirs: u64) -> Packet {
        let mut reply = [0; 48];
        (reply[0], reply[1]) = (0x24, stratum);
        reply[24..].copy_from_slice(&[sent, theirs, theirs].map(u64::to_be_bytes).concat());
        reply
    }

    #[test]
    fn the_offset_leaves_out_the_delay_even_across_the_end_of_an_era() {
        let sent = u64::from(u32::MAX - 5) << 32;
        let read = reading(&reply(2, sent, sent.wrapping_add(61 << 32)), sent, sent + (2 << 32));
        assert!(matches!(read, Some(Reading::Offset(offset)) if offset.whole_seconds() == 60), "{read:?}");
    }

    #[test]
    fn only_a_synchronised_answer_to_our_own_question_counts() {
        assert!(matches!(reading(&reply(0, 7, 7), 7, 7), Some(Reading::Unsynchronised)));
        assert!(reading(&reply(2, 8, 7), 7, 7).is_none());
    }
}
