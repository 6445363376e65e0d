//! A motor primitive: each joint's path is a weighted sum of Gaussians over a phase from 0 to 1.

use tutelage_core::action::JOINTS;

pub const BASES: usize = 11;
/// The joints and the gripper.
pub const CHANNELS: usize = JOINTS + 1;
pub const WEIGHTS: usize = BASES * CHANNELS;
/// In spacings of their centres.
const DEVIATION: f32 = 0.6;

/// Joint angles, and the gripper from -1 for open to 1 for closed.
pub type Posture = [f32; CHANNELS];

/// They sum to 1, so that equal weights hold a joint still.
pub fn bases(phase: f32) -> [f32; BASES] {
    let along = phase.clamp(0.0, 1.0) * (BASES + 1) as f32 - 1.0;
    let bases: [f32; BASES] =
        std::array::from_fn(|k| (-0.5 * ((along - k as f32) / DEVIATION).powi(2)).exp());
    let total: f32 = bases.iter().sum();
    bases.map(|basis| basis / total)
}

/// `weights` has each basis function's channels in turn.
pub fn posture(weights: &[f32], phase: f32) -> Posture {
    let bases = bases(phase);
    std::array::from_fn(|channel| (0..BASES).map(|k| bases[k] * weights[k * CHANNELS + channel]).sum())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_path_never_leaves_the_range_of_its_weights(weights in prop::collection::vec(2f32..3.0, WEIGHTS), phase in -1f32..2.0) {
            prop_assert!(posture(&weights, phase).iter().all(|angle| (2.0..3.0).contains(angle)));
        }

        #[test]
        fn evenly_rising_weights_give_a_steady_speed(phase in 0.25f32..0.75) {
            let weights: Vec<f32> = (0..WEIGHTS).map(|i| (i / CHANNELS + 1) as f32 / 12.0).collect();
            prop_assert!((posture(&weights, phase)[0] - phase).abs() < 1e-3);
        }
    }
}
