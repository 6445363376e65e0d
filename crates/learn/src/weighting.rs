//! How much each class of step counts in training.

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Result, episode::Episode, named, recipe::Recipe};
use tutelage_memory::classes::{Class, classify};

use crate::{Description, Trainer};

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum Method {
    /// Interventions get a fixed share, and the steps that led to them next to none.
    #[default]
    Sirius,
    /// Interventions get a fixed share, and all other steps count alike.
    Iwr,
    /// Every step counts alike.
    Bc,
    /// Each step counts by its learned advantage, with rewards for success and around takeovers.
    Iql,
    /// The same, with a reward for success alone.
    IqlSparse,
    /// Sirius, with this class taken for robot steps.
    SiriusWithout(Class),
}

named!(Method, "method");

/// An episode with each step's class and weight.
pub(crate) struct Weighted<'a> {
    pub episode: &'a Episode,
    pub classes: Vec<Class>,
    pub weights: Vec<f64>,
}

impl Trainer<'_> {
    pub(crate) fn weigh<'a>(
        &self,
        policy: &Description,
        episodes: &[&'a Episode],
    ) -> Result<Vec<Weighted<'a>>> {
        let classes: Vec<_> =
            episodes.iter().map(|episode| classify(episode, self.recipe.pre_intervention_steps)).collect();
        let of_class = self.method.weights_of(&classes, self.recipe);
        let mut weighted: Vec<_> = (episodes.iter().zip(classes))
            .map(|(episode, classes)| Weighted {
                episode,
                weights: classes.iter().map(|&class| of_class[class as usize]).collect(),
                classes,
            })
            .collect();
        if weighted.iter().flat_map(|episode| &episode.weights).all(|&weight| weight == 0.0) {
            return Err(Error::Input(
                "no recorded step has any weight under these settings; add demonstrations".into(),
            ));
        }
        if matches!(self.method, Method::Iql | Method::IqlSparse) {
            self.weigh_by_advantage(policy, &mut weighted)?;
        }
        Ok(weighted)
    }
}

impl Method {
    pub const NAMES: [(&str, Self); 8] = [
        ("sirius", Self::Sirius),
        ("iwr", Self::Iwr),
        ("bc", Self::Bc),
        ("iql", Self::Iql),
        ("iql-sparse", Self::IqlSparse),
        ("sirius-no-demo", Self::SiriusWithout(Class::Demonstration)),
        ("sirius-no-intv", Self::SiriusWithout(Class::Intervention)),
        ("sirius-no-preintv", Self::SiriusWithout(Class::PreIntervention)),
    ];

    /// The weight of one step of each [`Class`], given the class of every step of every episode.
    pub fn weights_of(self, classes: &[Vec<Class>], recipe: &Recipe) -> [f64; 4] {
        let mut counts = [0; 4];
        classes.iter().flatten().for_each(|&class| counts[class as usize] += 1);
        self.weights(counts, recipe)
    }

    /// The weight of one step of each [`Class`], given how many steps each has.
    ///
    /// A weight is the class's target share over its actual share. Where the targets exceed the
    /// whole, as when demonstrations dominate, robot steps get none rather than a negative share.
    fn weights(self, counts: [usize; 4], recipe: &Recipe) -> [f64; 4] {
        let total = counts.iter().sum::<usize>().max(1) as f64;
        let actual = counts.map(|count| count as f64 / total);
        // A few steps of a rare class would otherwise be learned by heart.
        let capped = |class: Class, share: f64| share.min(recipe.max_weight * actual[class as usize]);
        let intervention = capped(Class::Intervention, recipe.intervention_share);
        let targets = match self {
            Self::Sirius => {
                let demonstration = actual[Class::Demonstration as usize];
                let before = capped(Class::PreIntervention, recipe.pre_intervention_share);
                let robot = capped(Class::Robot, (1.0 - demonstration - intervention - before).max(0.0));
                [demonstration, robot, intervention, before]
            }
            Self::Iwr => {
                let others = (1.0 - actual[Class::Intervention as usize]).max(f64::MIN_POSITIVE);
                let mut targets =
                    actual.map(|share| share * ((1.0 - intervention) / others).min(recipe.max_weight));
                targets[Class::Intervention as usize] = intervention;
                targets
            }
            Self::Bc | Self::Iql | Self::IqlSparse => actual,
            Self::SiriusWithout(class) => {
                let mut merged = counts;
                merged[Class::Robot as usize] += std::mem::take(&mut merged[class as usize]);
                let mut weights = Self::Sirius.weights(merged, recipe);
                weights[class as usize] = weights[Class::Robot as usize];
                return weights;
            }
        };
        std::array::from_fn(|class| if counts[class] == 0 { 0.0 } else { targets[class] / actual[class] })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn assert_weights(method: Method, counts: [usize; 4], expected: [f64; 4]) {
        let weights = method.weights(counts, &Recipe::default());
        assert!(weights.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{weights:?}");
    }

    #[test]
    fn weights_are_the_papers() {
        assert_weights(Method::Sirius, [200, 600, 100, 100], [1.0, 0.5, 5.0, 0.0]);
        assert_weights(Method::Iwr, [200, 500, 200, 100], [0.625, 0.625, 2.5, 0.625]);
        assert_weights(Method::Bc, [200, 600, 100, 100], [1.0; 4]);
    }

    #[test]
    fn a_removed_class_weighs_as_the_robots_steps_do() {
        let counts = [200, 600, 100, 100];
        assert_weights(Method::SiriusWithout(Class::Demonstration), counts, [0.625, 0.625, 5.0, 0.0]);
        assert_weights(Method::SiriusWithout(Class::Intervention), counts, [1.0, 8.0 / 7.0, 8.0 / 7.0, 0.0]);
        assert_weights(
            Method::SiriusWithout(Class::PreIntervention),
            counts,
            [1.0, 3.0 / 7.0, 5.0, 3.0 / 7.0],
        );
    }

    #[test]
    fn dominant_demonstrations_leave_robot_steps_at_zero() {
        assert_weights(Method::Sirius, [800, 50, 100, 50], [1.0, 0.0, 5.0, 0.0]);
    }

    #[test]
    fn demonstrations_alone_weigh_one() {
        assert_weights(Method::Sirius, [500, 0, 0, 0], [1.0, 0.0, 0.0, 0.0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn weights_are_finite_and_never_negative(
            counts in prop::array::uniform4(prop_oneof![Just(0usize), 1usize..5, 1usize..1_000_000]),
            intervention_share in 0.0..=1.0,
            pre_intervention_share in 0.0..=1.0,
        ) {
            let recipe = Recipe { intervention_share, pre_intervention_share, ..Recipe::default() };
            for (_, method) in Method::NAMES {
                let weights = method.weights(counts, &recipe);
                prop_assert!(weights.iter().all(|weight| (0.0..=recipe.max_weight + 1e-9).contains(weight)), "{weights:?}");
            }
        }
    }
}
