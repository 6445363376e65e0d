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

use crate::{Description, Method, features::Inputs};

pub struct Dataset<'a> {
    policy: &'a Description,
    /// Each sample's action and the following ones, for as long as the class stays the same.
    actions: Vec<&'a [f32]>,
    inputs: Inputs,
    draw: WeightedIndex<f64>,
}

#[derive(Default)]
pub struct Batch {
    pub inputs: Inputs,
    pub actions: Vec<f32>,
    /// 1 where `actions` holds a recorded value, 0 where it is padding.
    pub mask: Vec<f32>,
}

impl<'a> Dataset<'a> {
    pub fn new(
        episodes: &[&'a Episode],
        policy: &'a Description,
        method: Method,
        recipe: &Recipe,
    ) -> Result<Self> {
        let classes: Vec<_> = episodes
            .iter()
            .map(|episode| classify(&episode.control, recipe.pre_intervention_steps))
            .collect();
        let class_weights = method.weights_of(&classes, recipe);

        let space = policy.layout.action;
        let (mut actions, mut inputs, mut weights) = (Vec::new(), Inputs::default(), Vec::new());
        for (episode, classes) in episodes.iter().zip(&classes) {
            for (step, &class) in
                classes.iter().enumerate().filter(|(_, class)| class_weights[**class as usize] > 0.0)
            {
                let run =
                    classes[step..].iter().take(policy.chunk).take_while(|&&other| other == class).count();
                actions.push(&episode.actions[step * space.size()..][..run * space.size()]);
                policy.features.append(episode.observation(step), space, &mut inputs);
                weights.push(class_weights[class as usize]);
            }
        }
        let draw = WeightedIndex::new(weights).map_err(|_| {
            Error::Input("no recorded step has any weight under these settings; add demonstrations".into())
        })?;
        Ok(Self { policy, actions, inputs, draw })
    }

    pub fn batch(&self, size: usize, input_noise: f32, rng: &mut Rng) -> Batch {
        let chunk_values = self.policy.chunk * self.policy.layout.action.size();
        let mut batch = Batch::default();
        for row in 1..=size {
            let index = self.draw.sample(rng);
            let measures = self.row(&self.inputs.measures, index).iter();
            batch
                .inputs
                .measures
                .extend(measures.map(|value| value + input_noise * rng.sample::<f32, _>(StandardNormal)));
            batch.inputs.directions.extend(self.row(&self.inputs.directions, index));
            batch.actions.extend(self.actions[index]);
            batch.mask.resize(batch.actions.len(), 1.0);
            batch.actions.resize(row * chunk_values, 0.0);
            batch.mask.resize(row * chunk_values, 0.0);
        }
        batch
    }

    fn row<'b>(&self, values: &'b [f32], sample: usize) -> &'b [f32] {
        let size = values.len() / self.actions.len();
        &values[sample * size..][..size]
    }
}
