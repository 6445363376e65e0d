//! One HDF5 dataset with a row for each step.

use hdf5_pure::Group;

use super::damaged;

/// A damaged file can claim any size, and no demo comes near this one.
const MAX_VALUES: u64 = 50_000_000;

pub struct Table {
    pub values: Vec<f32>,
    pub rows: usize,
    pub columns: usize,
}

impl Table {
    /// `None` if the group has no such dataset.
    pub fn read(group: &Group, key: &str) -> Result<Option<Self>, String> {
        let Some(table) = Self::read_unchecked(group, key)? else { return Ok(None) };
        match table.values.iter().position(|value| !value.is_finite()) {
            Some(index) => Err(format!("{key} is not a finite number at step {}", index / table.columns)),
            None => Ok(Some(table)),
        }
    }

    /// As [`Self::read`], but a value may be infinite or not a number.
    pub fn read_unchecked(group: &Group, key: &str) -> Result<Option<Self>, String> {
        if !group.datasets().map_err(damaged)?.iter().any(|name| name == key) {
            return Ok(None);
        }
        let dataset = group.dataset(key).map_err(damaged)?;
        let (rows, columns) = match dataset.shape().map_err(damaged)?[..] {
            [rows] => (rows, 1),
            [rows, columns] => (rows, columns),
            ref shape => return Err(format!("{key} has the shape {shape:?}, not a row for each step")),
        };
        if !(1..=MAX_VALUES).contains(&rows.saturating_mul(columns)) {
            return Err(format!("{key} has {rows} rows of {columns} values; give 1 to {MAX_VALUES} values"));
        }
        let values: Vec<_> =
            dataset.read_f64().map_err(damaged)?.into_iter().map(|value| value as f32).collect();
        Ok(Some(Self { values, rows: rows as usize, columns: columns as usize }))
    }

    pub fn row(&self, step: usize) -> &[f32] {
        &self.values[step * self.columns..][..self.columns]
    }
}
