//! Parsing of typed TOML, with errors that name the place.

use serde::{Deserialize, Deserializer, de};
use toml::Value;

use crate::{Error, Result, source::Source};

/// No length, mass, angle or count in a task comes near this, and `f32` keeps its meaning below it.
const LARGEST_NUMBER: f64 = 1e7;

pub fn parse<T: de::DeserializeOwned>(source: &Source) -> Result<T> {
    let located = |error: toml::de::Error| Error::input(&source.name, error.to_string().trim_end());
    let table: toml::Table = toml::from_str(&source.text).map_err(located)?;
    for (key, value) in &table {
        check_numbers(key, value).map_err(|problem| Error::input(&source.name, problem))?;
    }
    // Reading the text gives errors their line, but only reading the table notices an array that is too long.
    toml::from_str::<T>(&source.text).map_err(located)?;
    table.try_into().map_err(located)
}

pub fn has_key(source: &Source, key: &str) -> bool {
    source.text.parse::<toml::Table>().is_ok_and(|table| table.contains_key(key))
}

pub fn check_numbers(place: &str, value: &Value) -> Result<(), String> {
    let number = match value {
        Value::Float(number) => *number,
        Value::Integer(number) => *number as f64,
        Value::Array(items) => {
            let mut items = items.iter().enumerate();
            return items.try_for_each(|(i, item)| check_numbers(&format!("{place}[{i}]"), item));
        }
        Value::Table(table) => {
            let mut entries = table.iter();
            return entries.try_for_each(|(key, item)| check_numbers(&format!("{place}.{key}"), item));
        }
        _ => return Ok(()),
    };
    if number.abs() <= LARGEST_NUMBER {
        Ok(())
    } else {
        Err(format!("{place} is {value}; give a finite number within ±{LARGEST_NUMBER}"))
    }
}

pub fn within<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: T,
    low: T,
    high: T,
) -> Result<(), String> {
    if low <= value && value <= high {
        Ok(())
    } else if high < low {
        Err(format!("the other sizes leave no room for any {name}; make the shape larger"))
    } else {
        Err(format!("{name} is {value}; give a value from {low} to {high}"))
    }
}

/// A length from 0.1 mm to 10 m.
pub fn length<'de, D: Deserializer<'de>>(input: D) -> Result<f32, D::Error> {
    let metres = f32::deserialize(input)?;
    check_length(metres).map_err(de::Error::custom)?;
    Ok(metres)
}

pub fn check_length(metres: f32) -> Result<(), String> {
    within("a length in metres", metres, 1e-4, 10.0)
}

/// A `[low, high]` pair.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "Vec<f32>")]
pub struct Interval {
    pub low: f32,
    pub high: f32,
}

impl Interval {
    pub fn contains(self, value: f32) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn at(self, fraction: f32) -> f32 {
        self.low + fraction * (self.high - self.low)
    }
}

impl TryFrom<Vec<f32>> for Interval {
    type Error = String;

    fn try_from(values: Vec<f32>) -> Result<Self, String> {
        match values[..] {
            [low, high] if low <= high => Ok(Self { low, high }),
            [low, high] => Err(format!("a range is [low, high]; write [{high}, {low}]")),
            _ => Err(format!("a range is [low, high], but this has length {}", values.len())),
        }
    }
}
