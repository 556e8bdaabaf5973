//! Scalars, typed by the YAML 1.1 rules that the installer and Ansible both follow.

#[derive(Clone, Debug)]
pub struct Scalar {
    pub text: String,
    /// Neither quoted nor a block, so it may be a null, a boolean or a number.
    pub plain: bool,
}

impl Scalar {
    pub fn is_null(&self) -> bool {
        self.plain && matches!(self.text.as_str(), "" | "~" | "null" | "Null" | "NULL")
    }

    /// Includes `y` and `n`, which Go reads as booleans and Python does not.
    pub fn as_bool(&self) -> Option<bool> {
        match self.text.as_str() {
            _ if !self.plain => None,
            "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(true),
            "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(false),
            _ => None,
        }
    }

    /// Decimal, `0x` hexadecimal, `0b` binary, or octal with a leading zero.
    pub fn as_integer(&self) -> Option<i64> {
        let unsigned = self.text.strip_prefix(['-', '+']).unwrap_or(&self.text);
        if !self.plain || !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let digits = unsigned.replace('_', "");
        let (digits, radix) = match digits.as_bytes() {
            [b'0', b'x', ..] => (&digits[2..], 16),
            [b'0', b'b', ..] => (&digits[2..], 2),
            [b'0', b'o', ..] => (&digits[2..], 8),
            [b'0', _, ..] => (&digits[1..], 8),
            _ => (digits.as_str(), 10),
        };
        let magnitude = i64::try_from(u64::from_str_radix(digits, radix).ok()?).ok()?;
        Some(if self.text.starts_with('-') { -magnitude } else { magnitude })
    }

    /// JSON, into which Go programs turn YAML, does not tell `3.0` from `3`.
    pub fn as_whole_number(&self) -> Option<i64> {
        let from_float = || self.as_float().filter(|float| float.fract() == 0.0 && float.abs() < 1e15);
        self.as_integer().or_else(|| from_float().map(|float| float as i64))
    }

    pub fn as_float(&self) -> Option<f64> {
        let numeric = self.text.bytes().all(|byte| byte.is_ascii_digit() || b"+-._eE".contains(&byte));
        (self.plain && numeric).then(|| self.text.replace('_', "").parse().ok())?
    }
}
