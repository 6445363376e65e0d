//! The network that corrects a guessed pose from a glimpse of it.

use bevy::math::{Quat, Vec3};
use burn::{
    module::Module,
    tensor::{Device, Tensor, activation::relu},
};
use tutelage_core::{Pose, frame::turn_between, seed::Rng};

use super::glimpse::{CHANNELS_PER_CAMERA, Glimpses, SIDE_PX, Target, Viewpoint, context_size};
use crate::nets::{Convolution, Maps, Perceptron, rows, values};

/// Each layer's channels and window. Each halves the side.
const LAYERS: [(usize, usize); 3] = [(24, 4), (48, 3), (48, 3)];
const WIDTH: usize = 160;
/// A shift in reaches and a turn in radians, both in the guess's own axes, then the logarithm of the misfit.
pub const OUTPUTS: usize = 7;
/// Keeps the logarithm of a perfect guess's misfit within bounds.
const LEAST_MISFIT: f32 = 0.05;

#[derive(Debug, Module)]
pub struct Refiner {
    layers: Vec<Convolution>,
    head: Perceptron,
}

#[derive(Clone, Copy)]
pub struct Guess {
    pub pose: Pose,
    /// How far out the network took the guess before this one to be: reaches plus radians.
    pub misfit: f32,
}

/// The outputs that would correct `guess` exactly, and its misfit.
pub fn correction(target: &Target, guess: Pose, truth: Pose) -> ([f32; OUTPUTS], f32) {
    let gap = guess.inverse() * truth;
    let (shift, turn) = (gap.translation / target.reach_m, turn_between(Quat::IDENTITY, gap.rotation));
    let misfit = shift.length() + turn.length();
    ([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, (misfit + LEAST_MISFIT).ln()], misfit)
}

impl Refiner {
    pub fn new(cameras: usize, rng: &mut Rng) -> Self {
        let mut inputs = cameras * CHANNELS_PER_CAMERA;
        let layers = LAYERS.map(|(channels, size)| {
            Convolution::new(std::mem::replace(&mut inputs, channels), channels, size, 2, rng)
        });
        let seen = inputs * (SIDE_PX >> LAYERS.len()).pow(2);
        Self {
            layers: layers.into(),
            head: Perceptron::new(seen + context_size(cameras), WIDTH, 2, OUTPUTS, rng),
        }
    }

    pub(super) fn forward(&self, glimpses: Glimpses, cameras: usize, device: &Device) -> Tensor<2> {
        let context = rows(glimpses.context, context_size(cameras), device);
        let pixels =
            Maps { values: rows(glimpses.pixels, cameras * CHANNELS_PER_CAMERA, device), side: SIDE_PX };
        let seen = self.layers.iter().fold(pixels, |maps, layer| {
            let Maps { values, side } = layer.forward(maps);
            Maps { values: relu(values), side }
        });
        // The context is a few values beside hundreds, and would take long to be noticed at their size.
        self.head
            .forward(Tensor::cat(vec![seen.values.reshape([context.dims()[0] as i64, -1]), context * 3.0], 1))
    }

    pub(super) fn refine(&self, target: &Target, viewpoint: &Viewpoint, guesses: &[Pose]) -> Vec<Guess> {
        let mut glimpses = Glimpses::default();
        guesses.iter().for_each(|&guess| viewpoint.glimpse(target, guess, &mut glimpses));
        let outputs = values(self.forward(glimpses, viewpoint.cameras(), &Device::flex()));
        let refined = guesses.iter().zip(outputs.chunks(OUTPUTS)).map(|(&guess, output)| {
            let gap = Pose::from_parts(
                Vec3::from_slice(output) * target.reach_m,
                Quat::from_scaled_axis(Vec3::from_slice(&output[3..])),
            );
            let pose = guess * gap;
            Guess {
                pose: Pose::from_parts(pose.translation, pose.rotation.normalize()),
                misfit: output[6].exp() - LEAST_MISFIT,
            }
        });
        refined.collect()
    }
}
