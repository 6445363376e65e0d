//! Finds the objects in a picture from above. One small network looks at a window of pixels and says
//! whether an object is near its middle, just where, and what it is. It is swept, then centred on each find.

use bevy::math::{IVec2, Vec2, Vec3};
use burn::tensor::{Device, Tensor, activation::log_sigmoid};
use rand::{RngExt, seq::IndexedRandom};
use tutelage_core::{
    Result,
    pouring::{Appearance, Object},
    recipe::Recipe,
    seed::Rng,
};

use super::{Overhead, PourPolicy};
use crate::{
    LossPoint,
    nets::{self, Perceptron, fit, rows, values},
};

const WINDOW_PX: i32 = 32;
/// Its pixels, and where it is in the picture, which decides the perspective.
const INPUTS: usize = (3 * WINDOW_PX * WINDOW_PX) as usize + 2;
const WIDTH: usize = 96;
/// Presence, then an [`Appearance`]'s values, all as logits. The offset to the object follows.
const LOGITS: usize = 9;
const OUTPUTS: usize = LOGITS + 2;
const STRIDE_PX: usize = 5;
/// An object is present within the first of these from a window's middle, and absent beyond the second.
const NEAR_PX: f32 = 5.0;
const FAR_PX: f32 = 8.0;
const MAX_CANDIDATES: usize = 8;
const PICTURES_IN_A_BATCH: usize = 4;
const WINDOWS_FROM_A_PICTURE: usize = 24;
const LEARNING_RATE: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// In the frame of the robot's base.
    pub place_m: Vec2,
    pub appearance: Appearance,
}

/// A picture to learn from, and where each object in it stands, in the frame of the robot's base.
pub struct Labelled {
    pub pixels: Vec<[u8; 3]>,
    pub objects: Vec<(Object, Vec2)>,
}

/// Its network is a plain perceptron, and is saved as one.
pub(super) struct Detector<'a>(pub &'a Perceptron);

/// A picture relative to its table's colour, which cancels most of a coloured light.
struct Balanced<'a> {
    pixels: &'a [[u8; 3]],
    side_px: i32,
    gain: Vec3,
}

impl<'a> Balanced<'a> {
    fn new(pixels: &'a [[u8; 3]], overhead: &Overhead, sweep: &[IVec2]) -> Self {
        let mut picture = Self { pixels, side_px: overhead.side_px as i32, gain: Vec3::ONE };
        let mut samples: Vec<_> = sweep.iter().map(|&at| picture.pixel(at)).collect();
        let median = |channel: usize| {
            samples.sort_unstable_by_key(|pixel| pixel[channel]);
            samples.get(samples.len() / 2).map_or(1, |pixel| pixel[channel].max(1)).into()
        };
        picture.gain = Vec3::from_array(std::array::from_fn(median)).recip();
        picture
    }

    fn pixel(&self, at: IVec2) -> [u8; 3] {
        let at = at.clamp(IVec2::ZERO, IVec2::splat(self.side_px - 1));
        self.pixels[(at.y * self.side_px + at.x) as usize]
    }

    fn append_window(&self, middle: IVec2, inputs: &mut Vec<f32>) {
        for row in 0..WINDOW_PX {
            for column in 0..WINDOW_PX {
                let pixel =
                    Vec3::from(self.pixel(middle + IVec2::new(column, row) - WINDOW_PX / 2).map(f32::from));
                inputs.extend((pixel * self.gain - 1.0).min(Vec3::ONE).to_array());
            }
        }
        inputs.extend((8.0 * (middle.as_vec2() / self.side_px as f32 - 0.5)).to_array());
    }
}

/// The middles of the windows that cover the table.
fn sweep(overhead: &Overhead) -> Vec<IVec2> {
    let steps = || (0..overhead.side_px as i32).step_by(STRIDE_PX);
    let grid = steps().flat_map(|y| steps().map(move |x| IVec2::new(x, y)));
    grid.filter(|at| overhead.covers(at.as_vec2())).collect()
}

/// What the network makes of one window.
#[derive(Clone, Copy)]
struct Glance {
    /// Probabilities, in the order of the logits.
    beliefs: [f32; LOGITS],
    pixel: Vec2,
}

impl Detector<'_> {
    pub fn untrained(rng: &mut Rng) -> Perceptron {
        Perceptron::new(INPUTS, WIDTH, 3, OUTPUTS, rng)
    }

    fn forward(&self, inputs: Vec<f32>, device: &Device) -> Tensor<2> {
        self.0.forward(rows(inputs, INPUTS, device))
    }

    fn glance(&self, picture: &Balanced, middles: &[IVec2]) -> Vec<Glance> {
        let mut inputs = Vec::with_capacity(middles.len() * INPUTS);
        middles.iter().for_each(|&middle| picture.append_window(middle, &mut inputs));
        let outputs =
            if middles.is_empty() { Vec::new() } else { values(self.forward(inputs, &Device::flex())) };
        let glance = |(output, middle): (&[f32], &IVec2)| Glance {
            beliefs: std::array::from_fn(|i| 1.0 / (1.0 + (-output[i]).exp())),
            pixel: middle.as_vec2() + Vec2::from_slice(&output[LOGITS..]) * NEAR_PX,
        };
        outputs.chunks(OUTPUTS).zip(middles).map(glance).collect()
    }

    /// The mean of the nine windows around a find.
    fn look_closer(&self, picture: &Balanced, find: Glance) -> Glance {
        let middles: Vec<_> =
            (0..9).map(|i| find.pixel.round().as_ivec2() + IVec2::new(i % 3, i / 3) - 1).collect();
        let glances = self.glance(picture, &middles);
        Glance {
            beliefs: std::array::from_fn(|i| {
                glances.iter().map(|glance| glance.beliefs[i]).sum::<f32>() / 9.0
            }),
            pixel: glances.iter().map(|glance| glance.pixel).sum::<Vec2>() / 9.0,
        }
    }

    pub fn detect(&self, overhead: &Overhead, pixels: &[[u8; 3]]) -> Vec<Candidate> {
        let sweep = sweep(overhead);
        let picture = Balanced::new(pixels, overhead, &sweep);
        let finds = distinct(self.glance(&picture, &sweep)).into_iter().take(2 * MAX_CANDIDATES);
        let finds = finds.map(|find| self.look_closer(&picture, self.look_closer(&picture, find)));
        let candidate = |Glance { beliefs: [_, cup, colours @ .., large, square], pixel }| {
            let total: f32 = colours.iter().sum();
            let colours = colours.map(|belief| belief / total.max(f32::MIN_POSITIVE));
            Candidate {
                place_m: overhead.place_m(pixel),
                appearance: Appearance { cup, colours, large, square },
            }
        };
        distinct(finds.collect()).into_iter().take(MAX_CANDIDATES).map(candidate).collect()
    }
}

/// Those that show an object, the surest first, and one for each object.
fn distinct(mut glances: Vec<Glance>) -> Vec<Glance> {
    glances.retain(|glance| glance.beliefs[0] > 0.5);
    glances.sort_by(|a, b| b.beliefs[0].total_cmp(&a.beliefs[0]));
    glances.into_iter().fold(Vec::new(), |mut kept: Vec<Glance>, glance| {
        if kept.iter().all(|other| other.pixel.distance(glance.pixel) > FAR_PX) {
            kept.push(glance);
        }
        kept
    })
}

impl PourPolicy {
    /// Trains the detector on fresh pictures at every update.
    pub fn with_detector_trained(
        mut self,
        updates: usize,
        device: nets::Device,
        rng: &mut Rng,
        mut next_picture: impl FnMut() -> Labelled + Send,
        report: impl FnMut(LossPoint) + Send,
    ) -> Result<Self> {
        let overhead = &self.description.overhead;
        let sweep = sweep(overhead);
        let loss = |network: &Perceptron, device: &Device| {
            let mut batch = Batch::default();
            (0..PICTURES_IN_A_BATCH).for_each(|_| batch.add(&next_picture(), overhead, &sweep, rng));
            let outputs = Detector(network).forward(batch.inputs, device);
            let [wanted, mask] = [batch.wanted, batch.mask].map(|values| rows(values, OUTPUTS, device));
            let split =
                |tensor: Tensor<2>| (tensor.clone().narrow(1, 0, LOGITS), tensor.narrow(1, LOGITS, 2));
            let ((logits, offsets), (truths, true_offsets)) = (split(outputs), split(wanted));
            let cross_entropies = logits.clone() - logits.clone() * truths - log_sigmoid(logits);
            (Tensor::cat(vec![cross_entropies, (offsets - true_offsets).abs() * 2.0], 1) * mask).mean()
        };
        let recipe = Recipe { updates, learning_rate: LEARNING_RATE, ..Recipe::default() };
        self.parts.detector = fit(self.parts.detector, &recipe, device, loss, report)?;
        Ok(self)
    }
}

#[derive(Default)]
struct Batch {
    inputs: Vec<f32>,
    wanted: Vec<f32>,
    /// 1 for each output that has a right value.
    mask: Vec<f32>,
}

impl Batch {
    /// Windows right on an object, near one, just off one, and anywhere.
    fn add(&mut self, labelled: &Labelled, overhead: &Overhead, sweep: &[IVec2], rng: &mut Rng) {
        let picture = Balanced::new(&labelled.pixels, overhead, sweep);
        let objects: Vec<_> =
            labelled.objects.iter().map(|&(object, place_m)| (object, overhead.pixel(place_m))).collect();
        for reach_px in
            [2.0, 2.0, NEAR_PX, NEAR_PX, 2.5 * FAR_PX, 0.0].into_iter().cycle().take(WINDOWS_FROM_A_PICTURE)
        {
            let middle = match objects.choose(rng).filter(|_| reach_px > 0.0) {
                Some((_, pixel)) => (pixel
                    + Vec2::from([(); 2].map(|()| rng.random_range(-reach_px..reach_px))))
                .round()
                .as_ivec2(),
                None => sweep.choose(rng).copied().unwrap_or_default(),
            };
            picture.append_window(middle, &mut self.inputs);
            let mut offsets = objects.iter().map(|&(object, pixel)| (object, pixel - middle.as_vec2()));
            let nearest = offsets.find(|(_, offset)| offset.length() < FAR_PX);
            let (Appearance { cup, colours, large, square }, offset) =
                nearest.map_or(Default::default(), |(object, offset)| (object.appearance(), offset));
            let is_there = f32::from(nearest.is_some());
            self.wanted.extend(
                [&[is_there, cup][..], &colours, &[large, square], &(offset / NEAR_PX).to_array()].concat(),
            );
            self.mask.push(f32::from(offset.length() <= NEAR_PX));
            self.mask.extend([is_there; OUTPUTS - 1]);
        }
    }
}
