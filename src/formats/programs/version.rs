//! The versions of server programs.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

/// A series, such as 2.4. Its patch releases are not told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Version(pub u16, pub u16);

/// What the settings state, by the program's name in lower case.
pub type Versions = BTreeMap<String, Version>;

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut numbers = text.split('.').map(|number| number.parse().ok());
        let series = numbers.next().flatten().zip(numbers.next().flatten());
        series.map(|(major, minor)| Self(major, minor)).ok_or_else(|| format!("`{text}` is not a version, such as 2.4"))
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.0, self.1)
    }
}
