//! 95% intervals for success rates.

const Z_95: f64 = 1.959_964;

/// Wilson's score interval, which stays sensible at 0% and 100%.
pub fn wilson(successes: usize, episodes: usize) -> [f64; 2] {
    let (n, z2) = (episodes as f64, Z_95 * Z_95);
    let rate = successes as f64 / n;
    let centre = (rate + z2 / (2.0 * n)) / (1.0 + z2 / n);
    let half_width = Z_95 * (rate * (1.0 - rate) / n + z2 / (4.0 * n * n)).sqrt() / (1.0 + z2 / n);
    [(centre - half_width).clamp(0.0, rate), (centre + half_width).clamp(rate, 1.0)]
}

/// The first's rate less the second's on the same episodes, and Newcombe's paired interval for it.
pub fn paired_difference(pairs: impl IntoIterator<Item = (bool, bool)>) -> (f64, [f64; 2]) {
    let mut counts = [[0usize; 2]; 2];
    pairs.into_iter().for_each(|(first, second)| counts[usize::from(first)][usize::from(second)] += 1);
    let [[neither, second_only], [first_only, both]] = counts;
    let episodes = neither + second_only + first_only + both;
    let n = episodes as f64;
    let [first, second] = [both + first_only, both + second_only].map(|successes| {
        let ([low, high], rate) = (wilson(successes, episodes), successes as f64 / n);
        Spread { rate, below: rate - low, above: high - rate }
    });

    let agreement = both as f64 * neither as f64 - first_only as f64 * second_only as f64;
    let corrected = if agreement > 0.0 { (agreement - n / 2.0).max(0.0) } else { agreement };
    let margins = n * n * (first.rate * (1.0 - first.rate) * second.rate * (1.0 - second.rate)).sqrt();
    let correlation = if margins > 0.0 { corrected / margins } else { 0.0 };
    let combine = |a: f64, b: f64| (a * a - 2.0 * correlation * a * b + b * b).max(0.0).sqrt();
    let difference = first.rate - second.rate;
    (
        difference,
        [difference - combine(first.below, second.above), difference + combine(first.above, second.below)],
    )
}

struct Spread {
    rate: f64,
    below: f64,
    above: f64,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rand::RngExt;
    use tutelage_core::seed::Seed;

    use super::*;

    #[test]
    fn wilson_matches_its_closed_form_at_the_ends_and_in_the_middle() {
        let close = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).abs() < 1e-4 && (a[1] - b[1]).abs() < 1e-4;
        assert!(close(wilson(0, 20), [0.0, 0.1611]));
        assert!(close(wilson(200, 200), [0.9812, 1.0]));
        assert!(close(wilson(50, 100), [0.4038, 0.5962]));
    }

    #[test]
    fn the_paired_interval_covers_the_truth_95_times_in_100() {
        let mut rng = Seed::default().rng("coverage");
        let covered = (0..2000).filter(|_| {
            // Both tend to fail on the same hard episodes; the true rates are 0.86 and 0.70.
            let pairs = (0..100).map(|_| {
                let hard = rng.random_bool(0.2);
                (
                    rng.random_bool(if hard { 0.5 } else { 0.95 }),
                    rng.random_bool(if hard { 0.1 } else { 0.85 }),
                )
            });
            let (_, [low, high]) = paired_difference(pairs);
            (low..=high).contains(&0.16)
        });
        assert!((1870..=1940).contains(&covered.count()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn swapping_the_policies_mirrors_the_interval(pairs: Vec<(bool, bool)>) {
            prop_assume!(!pairs.is_empty());
            let (difference, [low, high]) = paired_difference(pairs.iter().copied());
            let (_, [swapped_low, swapped_high]) = paired_difference(pairs.iter().map(|&(a, b)| (b, a)));
            prop_assert!(-1.0 - 1e-9 <= low && low <= difference && difference <= high && high <= 1.0 + 1e-9);
            prop_assert!((low + swapped_high).abs() < 1e-9 && (high + swapped_low).abs() < 1e-9);
        }
    }
}
