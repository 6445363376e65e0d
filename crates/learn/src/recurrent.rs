//! The paper's policy, BC-RNN: an LSTM over short windows with a mixture of Gaussians, on state or on pictures.

use burn::{
    module::Module,
    tensor::{Device, Tensor},
};
use rand::{RngExt, seq::IndexedRandom};
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tutelage_camera::Picture;
use tutelage_core::{Result, action::Action, episode::Episode, seed::Rng};

use crate::{
    Description, LossPoint, Trainer,
    darkroom::Darkroom,
    nets::{Carry, Keypoints, Lstm, Maps, Mixture, fit, rows},
    weighting::Weighted,
};

/// Of a picture's side. Training crops anywhere, and work in the middle.
const CROP: f32 = 0.9;
/// An input that hardly varied in the first episodes is not magnified beyond this.
const LEAST_DEVIATION: f32 = 0.01;

#[derive(Debug, Module)]
pub struct Recurrent {
    encoders: Vec<Keypoints>,
    layers: Vec<Lstm>,
    head: Mixture,
}

/// Each input's mean and standard deviation.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Scaling(Vec<[f32; 2]>);

/// The tool's pose and the fingers, and the objects unless it sees them.
fn state<'a>(policy: &'a Description, observation: &'a [f32]) -> impl Iterator<Item = f32> + 'a {
    let keys = ["robot0_eef_pos", "robot0_eef_quat", "robot0_gripper_qpos", "object"];
    keys.into_iter()
        .take(if policy.model.sees() { 3 } else { 4 })
        .flat_map(|key| &observation[policy.layout.range(key)])
        .copied()
}

fn state_size(policy: &Description) -> usize {
    state(policy, &vec![0.0; policy.layout.size()]).count()
}

fn scaled_state<'a>(policy: &'a Description, observation: &'a [f32]) -> impl Iterator<Item = f32> + 'a {
    let scales = policy.scaling.iter().flat_map(|scaling| &scaling.0).chain(std::iter::repeat(&[0.0, 1.0]));
    state(policy, observation).zip(scales).map(|(value, [mean, deviation])| (value - mean) / deviation)
}

impl Scaling {
    fn of(policy: &Description, steps: &[(&Weighted, usize)]) -> Self {
        let mut sums = vec![[0.0; 2]; state_size(policy)];
        for (weighted, step) in steps {
            for ([sum, squares], value) in
                sums.iter_mut().zip(state(policy, weighted.episode.observation(*step)).map(f64::from))
            {
                (*sum, *squares) =
                    (*sum + value / steps.len() as f64, *squares + value * value / steps.len() as f64);
            }
        }
        Self(
            sums.into_iter()
                .map(|[mean, square]| {
                    [mean as f32, ((square - mean * mean).sqrt() as f32).max(LEAST_DEVIATION)]
                })
                .collect(),
        )
    }
}

fn crop_px(side_px: usize) -> usize {
    (CROP * side_px as f32).round() as usize
}

/// `corner` says how much of the spare pixels to leave at the left and at the top.
fn crop(picture: &Picture, corner: [f32; 2]) -> Vec<f32> {
    let side = crop_px(picture.side_px);
    let [left, top] = corner.map(|share| (share * (picture.side_px - side + 1) as f32) as usize);
    let lines = picture.colour.chunks(picture.side_px).skip(top).take(side);
    let mut values = Vec::with_capacity(3 * side * side);
    lines.for_each(|line| {
        values.extend(line[left..][..side].as_flattened().iter().map(|&value| f32::from(value) / 255.0 - 0.5))
    });
    values
}

/// What a recurrent policy keeps in mind. As in robomimic, it starts afresh after each window.
#[derive(Default)]
pub struct Recall {
    carries: Vec<Carry>,
    steps: usize,
}

impl Recurrent {
    pub fn new(policy: &Description, rng: &mut Rng) -> Self {
        let inputs = state_size(policy) + policy.cameras().len() * Keypoints::FEATURES;
        Self {
            encoders: policy.cameras().iter().map(|_| Keypoints::new(rng)).collect(),
            layers: (0..policy.layers)
                .map(|layer| Lstm::new(if layer == 0 { inputs } else { policy.width }, policy.width, rng))
                .collect(),
            head: Mixture::new(policy.width, policy.layout.action.size(), rng),
        }
    }

    /// `crops` gives each camera's, for every row of `states`.
    fn features(
        &self,
        policy: &Description,
        states: Vec<f32>,
        crops: impl Fn(usize) -> Vec<f32>,
        device: &Device,
    ) -> Tensor<2> {
        let side = policy.sight.as_ref().map_or_default(|sight| crop_px(sight.side_px));
        let seen =
            self.encoders.iter().enumerate().map(|(camera, encoder)| {
                encoder.forward(Maps { values: rows(crops(camera), 3, device), side })
            });
        Tensor::cat(seen.chain([rows(states, state_size(policy), device)]).collect(), 1)
    }

    /// The mean of a mode drawn by its probability, and how far the other modes lie from it.
    pub fn act(
        &self,
        policy: &Description,
        observation: &[f32],
        pictures: &[Picture],
        recall: &mut Recall,
        rng: &mut Rng,
    ) -> (Action, f32) {
        if recall.steps == policy.chunk {
            *recall = Recall::default();
        }
        let states = scaled_state(policy, observation).collect();
        let mut values =
            self.features(policy, states, |camera| crop(&pictures[camera], [0.5; 2]), &Device::flex());
        let mut carries = std::mem::take(&mut recall.carries).into_iter();
        for layer in &self.layers {
            let carry = layer.step(values, carries.next());
            values = carry.output.clone();
            recall.carries.push(carry);
        }
        recall.steps += 1;
        let modes = self.head.modes(values);
        let (_, chosen) = modes.choose_weighted(rng, |(share, _)| *share).unwrap_or(&modes[0]);
        let gap = |mean: &[f32]| mean.iter().zip(chosen).map(|(a, b)| (a - b).abs()).sum::<f32>();
        (
            policy.layout.action.action(|i| chosen[i]),
            modes.iter().map(|(share, mean)| share * gap(mean)).sum(),
        )
    }
}

impl Trainer<'_> {
    /// As in the paper, windows are drawn evenly and each step's loss is weighted.
    pub(crate) fn train_recurrent(
        &self,
        network: &Recurrent,
        policy: &mut Description,
        episodes: &[Weighted],
        darkroom: Option<&Darkroom>,
        report: impl FnMut(LossPoint) + Send,
    ) -> Result<Recurrent> {
        let mut starts: Vec<_> = episodes
            .iter()
            .flat_map(|weighted| (0..weighted.weights.len()).map(move |step| (weighted, step)))
            .collect();
        if policy.scaling.is_none() {
            policy.scaling = Some(Scaling::of(policy, &starts));
        }
        starts.retain(|(weighted, start)| {
            weighted.weights[*start..].iter().take(policy.chunk).any(|&weight| weight > 0.0)
        });
        let mean_weight =
            starts.iter().map(|(weighted, step)| weighted.weights[*step]).sum::<f64>() / starts.len() as f64;
        let (recipe, policy, mut rng) = (self.recipe, &*policy, self.seed.rng("batches"));
        let loss = |network: &Recurrent, device: &Device| {
            let windows: Vec<_> = (0..recipe.batch).filter_map(|_| starts.choose(&mut rng)).collect();
            let (mut states, mut actions, mut weights) = (Vec::new(), Vec::new(), Vec::new());
            let mut shots: Vec<(&Episode, usize, Vec<[f32; 2]>)> = Vec::new();
            for (offset, (weighted, start)) in
                (0..policy.chunk).flat_map(|offset| windows.iter().map(move |window| (offset, window)))
            {
                // Past the episode's end its last step is repeated, with no weight.
                let (episode, step) = (weighted.episode, (start + offset).min(weighted.weights.len() - 1));
                let noise = |value| value + recipe.input_noise as f32 * rng.sample::<f32, _>(StandardNormal);
                states.extend(scaled_state(policy, episode.observation(step)).map(noise));
                actions.extend(episode.action(step));
                weights.push(
                    weighted
                        .weights
                        .get(start + offset)
                        .map_or_default(|weight| (weight / mean_weight) as f32),
                );
                shots.push((episode, step, policy.cameras().iter().map(|_| rng.random()).collect()));
            }
            let crops: Vec<Vec<_>> = darkroom.map_or_default(|darkroom| {
                let crops = shots.par_iter().map_init(
                    || darkroom.bench(),
                    |bench, (episode, step, corners)| {
                        bench
                            .draw(episode, *step)
                            .iter()
                            .zip(corners)
                            .map(|(picture, &corner)| crop(picture, corner))
                            .collect()
                    },
                );
                crops.collect()
            });
            let of_camera =
                |camera: usize| crops.iter().map(|crops| &crops[camera][..]).collect::<Vec<_>>().concat();
            let features = network.features(policy, states, of_camera, device);
            let outputs =
                network.layers.iter().fold(features, |values, layer| layer.forward(values, recipe.batch));
            (network.head.surprise(outputs, rows(actions, policy.layout.action.size(), device))
                * rows(weights, 1, device))
            .mean()
        };
        fit(network.clone(), recipe, self.device, loss, report)
    }
}
