//! Recorded steps as training samples.
//!
//! Steps are drawn in proportion to their weights. That gives the weighted loss's gradient with
//! less variance, and spends no time on steps that weigh nothing.

use rand::{
    RngExt,
    distr::{Distribution, weighted::WeightedIndex},
};
use rand_distr::StandardNormal;
use tutelage_core::{Error, Result, episode::Episode, recipe::Recipe, seed::Rng};
use tutelage_memory::classes::classify;

use crate::{Description, Method};

pub struct Dataset<'a> {
    /// Each sample's action and the following ones, for as long as the class stays the same.
    samples: Vec<&'a [f32]>,
    features: Vec<f32>,
    draw: WeightedIndex<f64>,
    pub inputs: usize,
    pub outputs: usize,
}

#[derive(Default)]
pub struct Batch {
    pub features: Vec<f32>,
    pub actions: Vec<f32>,
    /// 1 where `actions` holds a recorded value, 0 where it is padding.
    pub mask: Vec<f32>,
}

impl<'a> Dataset<'a> {
    pub fn new(
        episodes: &[&'a Episode],
        policy: &Description,
        method: Method,
        recipe: &Recipe,
    ) -> Result<Self> {
        let classes: Vec<_> = episodes
            .iter()
            .map(|episode| classify(&episode.control, recipe.pre_intervention_steps))
            .collect();
        let mut counts = [0; 4];
        classes.iter().flatten().for_each(|&class| counts[class as usize] += 1);
        let class_weights = method.weights(counts, recipe);

        let action_size = policy.layout.action.size();
        let (mut samples, mut features, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (episode, classes) in episodes.iter().zip(&classes) {
            for (step, &class) in
                classes.iter().enumerate().filter(|(_, class)| class_weights[**class as usize] > 0.0)
            {
                let run =
                    classes[step..].iter().take(policy.chunk).take_while(|&&other| other == class).count();
                samples.push(&episode.actions[step * action_size..][..run * action_size]);
                policy.features.append(episode.observation(step), &mut features);
                weights.push(class_weights[class as usize]);
            }
        }
        let draw = WeightedIndex::new(weights).map_err(|_| {
            Error::Input("no recorded step has any weight under these settings; add demonstrations".into())
        })?;
        Ok(Self {
            inputs: features.len() / samples.len(),
            outputs: policy.chunk * action_size,
            samples,
            features,
            draw,
        })
    }

    pub fn batch(&self, size: usize, input_noise: f32, rng: &mut Rng) -> Batch {
        let mut batch = Batch::default();
        for row in 1..=size {
            let index = self.draw.sample(rng);
            let features = &self.features[index * self.inputs..][..self.inputs];
            batch.features.extend(
                features.iter().map(|value| value + input_noise * rng.sample::<f32, _>(StandardNormal)),
            );
            batch.actions.extend(self.samples[index]);
            batch.mask.resize(batch.actions.len(), 1.0);
            batch.actions.resize(row * self.outputs, 0.0);
            batch.mask.resize(row * self.outputs, 0.0);
        }
        batch
    }
}
