//! A feature's statistics, which LeRobot normalises by, in bounded memory.

use serde_json::{Map, Value, json};

/// Quantiles come from evenly spaced rows, between half this many and this many.
const SAMPLE_ROWS: usize = 1 << 14;
const QUANTILES: [(&str, f64); 5] = [("q01", 0.01), ("q10", 0.1), ("q50", 0.5), ("q90", 0.9), ("q99", 0.99)];

pub struct Statistics(Vec<Dimension>);

#[derive(Clone)]
struct Dimension {
    count: usize,
    mean: f64,
    /// Of the differences from the mean, by Welford's method.
    squares: f64,
    least: f64,
    most: f64,
    sample: Vec<f64>,
    stride: usize,
}

impl Dimension {
    fn add(&mut self, value: f64) {
        if self.count.is_multiple_of(self.stride) {
            self.sample.push(value);
        }
        if self.sample.len() > SAMPLE_ROWS {
            (self.sample, self.stride) = (self.sample.iter().copied().step_by(2).collect(), 2 * self.stride);
        }
        self.count += 1;
        let difference = value - self.mean;
        self.mean += difference / self.count as f64;
        self.squares += difference * (value - self.mean);
        (self.least, self.most) =
            if self.count == 1 { (value, value) } else { (self.least.min(value), self.most.max(value)) };
    }
}

impl Statistics {
    pub fn new(size: usize) -> Self {
        Self(vec![
            Dimension {
                count: 0,
                mean: 0.0,
                squares: 0.0,
                least: 0.0,
                most: 0.0,
                sample: Vec::new(),
                stride: 1
            };
            size
        ])
    }

    /// Whole rows, one after another.
    pub fn add(&mut self, values: impl IntoIterator<Item = f64>) {
        let dimensions = (0..self.0.len()).cycle();
        dimensions
            .zip(values)
            .filter(|(_, value)| value.is_finite())
            .for_each(|(at, value)| self.0[at].add(value));
    }

    /// A picture's statistics have the shape 3 × 1 × 1.
    pub fn into_json(mut self, frames: usize, is_picture: bool) -> Value {
        self.0.iter_mut().for_each(|dimension| dimension.sample.sort_by(f64::total_cmp));
        let each = |figure: &dyn Fn(&Dimension) -> f64| {
            self.0
                .iter()
                .map(figure)
                .map(|value| if is_picture { json!([[value]]) } else { json!(value) })
                .collect::<Value>()
        };
        let moments = [
            ("min", each(&|own| own.least)),
            ("max", each(&|own| own.most)),
            ("mean", each(&|own| own.mean)),
            ("std", each(&|own| (own.squares / own.count.max(1) as f64).sqrt())),
            ("count", json!([frames])),
        ];
        let quantiles = QUANTILES.map(|(name, share)| {
            (
                name,
                each(&|own| {
                    own.sample.get((share * own.sample.len() as f64) as usize).copied().unwrap_or(0.0)
                }),
            )
        });
        moments
            .into_iter()
            .chain(quantiles)
            .map(|(name, value)| (name.into(), value))
            .collect::<Map<_, _>>()
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_even_spread_has_its_known_figures_from_a_bounded_sample() {
        let mut statistics = Statistics::new(2);
        statistics.add((0..=100_000).flat_map(|step| [f64::from(step) / 1e5, 7.0]));
        assert!(statistics.0[0].sample.len() <= SAMPLE_ROWS);
        let found = statistics.into_json(0, false);
        for (name, wanted) in [
            ("min", 0.0),
            ("max", 1.0),
            ("mean", 0.5),
            ("std", 12f64.powf(-0.5)),
            ("q10", 0.1),
            ("q99", 0.99),
        ] {
            assert!((found[name][0].as_f64().unwrap() - wanted).abs() < 1e-3, "{name}: {found}");
        }
        assert_eq!((&found["mean"][1], &found["std"][1]), (&json!(7.0), &json!(0.0)));
    }
}
