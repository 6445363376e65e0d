//! Implicit Q-learning, with the paper's settings. Its policy is cloned with weights like any other, so
//! all that differs is the critic that gives them. The critic serves only in training, on the recorded state.

use burn::{
    module::Module,
    tensor::{Device, Tensor},
};
use rand::RngExt;
use tutelage_core::{Result, recipe::Recipe, seed::Seed};
use tutelage_memory::classes::Class;

use crate::{
    Description, Method, Trainer,
    features::Inputs,
    nets::{self, Perceptron, fit, rows, values},
    weighting::Weighted,
};

const DISCOUNT: f32 = 0.99;
const EXPECTILE: f32 = 0.75;
const MAX_WEIGHT: f32 = 100.0;
const TARGET_RATE: f32 = 0.005;
/// For an intervention's steps, and its negative for those that led to one.
const HELP_REWARD: f32 = 0.25;
const WIDTH: usize = 64;
const BATCH: usize = 256;
const LEARNING_RATE: f64 = 1e-3;

#[derive(Debug, Module)]
struct Critic {
    twins: [Perceptron; 2],
    value: Perceptron,
}

struct Transition {
    state: Vec<f32>,
    action: Vec<f32>,
    reward: f32,
    /// Nothing terminates: an episode's last step leads to itself.
    next: usize,
}

impl Trainer<'_> {
    pub(crate) fn weigh_by_advantage(&self, policy: &Description, episodes: &mut [Weighted]) -> Result<()> {
        let (space, mut transitions) = (policy.layout.action, Vec::new());
        for Weighted { episode, classes, .. } in &*episodes {
            for (step, class) in classes.iter().enumerate() {
                let (is_last, mut inputs) = (step + 1 == classes.len(), Inputs::default());
                policy.features.append(episode.observation(step), space, &mut inputs);
                // The measures know no heading, so the action is given along their directions.
                let along =
                    |direction: &[f32]| direction.iter().zip(episode.action(step)).map(|(a, b)| a * b).sum();
                let reward = match class {
                    _ if is_last && episode.succeeded() => 1.0,
                    Class::Intervention if self.method == Method::Iql => HELP_REWARD,
                    Class::PreIntervention if self.method == Method::Iql => -HELP_REWARD,
                    _ => 0.0,
                };
                let (action, next) = (
                    inputs.directions.chunks(space.size()).map(along).collect(),
                    transitions.len() + usize::from(!is_last),
                );
                transitions.push(Transition { state: inputs.measures, action, reward, next });
            }
        }
        let advantages = advantages(&transitions, self.recipe.updates, self.device, self.seed)?;
        for (weight, advantage) in
            episodes.iter_mut().flat_map(|episode| &mut episode.weights).zip(advantages)
        {
            *weight = advantage.exp().clamp(f32::MIN_POSITIVE, MAX_WEIGHT).into();
        }
        Ok(())
    }
}

/// The states, and the states with their actions.
fn inputs<'a>(batch: impl Iterator<Item = &'a Transition> + Clone, device: &Device) -> [Tensor<2>; 2] {
    let count = batch.clone().count();
    let (mut states, mut pairs) = (Vec::new(), Vec::new());
    for Transition { state, action, .. } in batch {
        states.extend(state);
        pairs.extend(state.iter().chain(action));
    }
    [states, pairs].map(|values| {
        let length = values.len() / count;
        rows(values, length, device)
    })
}

fn lesser(twins: &[Perceptron; 2], pairs: Tensor<2>) -> Tensor<2> {
    twins[0].forward(pairs.clone()).min_pair(twins[1].forward(pairs))
}

fn advantages(transitions: &[Transition], updates: usize, on: nets::Device, seed: Seed) -> Result<Vec<f32>> {
    let (mut rng, first) = (seed.rng("critic"), &transitions[0]);
    let mut network = |inputs| Perceptron::new(inputs, WIDTH, 2, 1, &mut rng);
    let critic = Critic {
        twins: [(); 2].map(|()| network(first.state.len() + first.action.len())),
        value: network(first.state.len()),
    };
    let mut targets = None;
    let loss = |critic: &Critic, device: &Device| {
        let targets = targets.get_or_insert_with(|| critic.valid().twins);
        targets.iter_mut().zip(&critic.twins).for_each(|(target, twin)| target.follow(twin, TARGET_RATE));
        let batch: Vec<_> =
            (0..BATCH).map(|_| &transitions[rng.random_range(0..transitions.len())]).collect();
        let [states, pairs] = inputs(batch.iter().copied(), device);
        let [next_states, _] =
            inputs(batch.iter().map(|step| &transitions[step.next]), &device.clone().without_autodiff());
        let wanted = rows(batch.iter().map(|step| step.reward).collect(), 1, device)
            + critic.value.valid().forward(next_states).autodiff() * DISCOUNT;
        let gaps = lesser(targets, pairs.clone().inner()).autodiff() - critic.value.forward(states);
        let expectile = (gaps.clone().detach().sign() * (EXPECTILE - 0.5) + 0.5) * gaps.square();
        critic
            .twins
            .iter()
            .fold(expectile, |loss, twin| loss + (twin.forward(pairs.clone()) - wanted.clone()).square())
            .mean()
    };
    let recipe = Recipe { updates, learning_rate: LEARNING_RATE, weight_decay: 0.0, ..Recipe::default() };
    let critic = fit(critic, &recipe, on, loss, drop)?;
    let advantages = transitions.chunks(16 * BATCH).flat_map(|batch| {
        let [states, pairs] = inputs(batch.iter(), &Device::flex());
        values(lesser(&critic.twins, pairs) - critic.value.forward(states))
    });
    Ok(advantages.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From one start, one action leads to a reward a step later and the other does not. Then all is still.
    #[test]
    fn advantages_are_those_of_the_expectile() {
        let step = |state: usize, action: f32, reward: f32, next: usize| Transition {
            state: (0..4).map(|place| f32::from(place == state)).collect(),
            action: vec![action],
            reward,
            next,
        };
        let transitions = [
            step(0, 1.0, 0.0, 2),
            step(0, -1.0, 0.0, 3),
            step(1, 0.0, 1.0, 4),
            step(2, 0.0, 0.0, 4),
            step(3, 0.0, 0.0, 4),
        ];
        let advantages = advantages(&transitions, 2500, nets::Device::Cpu, Seed::default()).unwrap();
        let expected = [(1.0 - EXPECTILE) * DISCOUNT, -EXPECTILE * DISCOUNT, 0.0, 0.0, 0.0];
        assert!(advantages.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.04), "{advantages:?}");
    }
}
