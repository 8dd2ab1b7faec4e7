//! Gives each setting its value, and keeps a list of those that were needed.

use milscope_core::settings::{Choices, Key, Setting};

use super::{ImportError, Result};

/// The user's choice comes first, then what the file records, then the tool's default.
pub(crate) struct Settings<'a> {
    chosen: &'a Choices,
    pub recorded: Choices,
    applied: Vec<Setting>,
}

impl<'a> Settings<'a> {
    pub fn new(chosen: &'a Choices, recorded: Choices) -> Self {
        Self { chosen, recorded, applied: Vec::new() }
    }

    /// The position of a setting's value among its options.
    pub fn choice(
        &mut self,
        key: Key,
        options: &[impl AsRef<str>],
        default: Option<&str>,
    ) -> Result<usize> {
        let options: Vec<_> = options.iter().map(|option| option.as_ref().to_owned()).collect();
        let Some(given) = self.given(key).or(default) else {
            return Err(ImportError::Unset(Setting { key, value: None, options }));
        };
        let alike = || options.iter().position(|option| option.eq_ignore_ascii_case(given));
        let Some(position) = options.iter().position(|option| option == given).or_else(alike)
        else {
            return Err(invalid(key, given, format!("one of {}", options.join(", "))));
        };
        self.applied.push(Setting { key, value: Some(options[position].clone()), options });
        Ok(position)
    }

    /// The value of a setting that is a number in `range`.
    pub fn number(&mut self, key: Key, range: std::ops::Range<f64>, default: f64) -> Result<f64> {
        let value = match self.given(key) {
            None => default,
            Some(given) => {
                given.trim().parse().ok().filter(|value| range.contains(value)).ok_or_else(
                    || {
                        invalid(
                            key,
                            given,
                            format!("a number from {} to below {}", range.start, range.end),
                        )
                    },
                )?
            }
        };
        self.applied.push(Setting { key, value: Some(value.to_string()), options: Vec::new() });
        Ok(value)
    }

    /// The settings that were needed. The user must not have chosen any other.
    pub fn finish(self) -> Result<Vec<Setting>> {
        let is_idle = |&&key: &&Key| {
            key != Key::OtherEncoders && self.applied.iter().all(|used| used.key != key)
        };
        match self.chosen.keys().find(is_idle) {
            Some(&key) => Err(ImportError::NoSuchSetting(key)),
            None => Ok(self.applied),
        }
    }

    fn given(&self, key: Key) -> Option<&str> {
        self.chosen.get(&key).or_else(|| self.recorded.get(&key)).map(String::as_str)
    }
}

fn invalid(key: Key, given: &str, allowed: String) -> ImportError {
    ImportError::InvalidSetting { key, given: given.to_owned(), allowed }
}
