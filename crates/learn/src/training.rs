//! Weighted behavioural cloning, for every model and every method of weighting.

use tutelage_core::{Error, Result, episode::Episode, recipe::Recipe, seed::Seed, task::Task};

use crate::{
    Device, LossPoint, Method, Model, Policy,
    darkroom::Darkroom,
    policy::{Compact, Network},
    tracker,
};

#[derive(Clone, Copy)]
pub struct Trainer<'a> {
    pub recipe: &'a Recipe,
    pub method: Method,
    pub seed: Seed,
    pub device: Device,
}

impl Trainer<'_> {
    /// Continues `policy`'s training on `episodes`.
    pub fn train(
        &self,
        task: &Task,
        policy: &Policy,
        episodes: &[&Episode],
        mut report: impl FnMut(LossPoint) + Send,
    ) -> Result<Policy> {
        let mut description = policy.description.clone();
        let needs_objects =
            description.model != Model::BcRnnImage || matches!(self.method, Method::Iql | Method::IqlSparse);
        let mut lacking = episodes.iter().filter(|episode| {
            episode.steps() > 0 && description.layout.lacks_objects(episode.observation(0))
        });
        if let Some(episode) = lacking.find(|episode| needs_objects || episode.photos.is_empty()) {
            let cure = if episode.photos.is_empty() {
                "nor photos; move it out of the folder"
            } else {
                "which this needs; train with --model bc-rnn-image, and without IQL"
            };
            return Err(Error::Input(format!("episode {} has no object poses, {cure}", episode.seed.number)));
        }
        let weighted = self.weigh(&description, episodes)?;
        let darkroom = description.model.sees().then(|| Darkroom::new(task, episodes)).transpose()?;
        let network = match &policy.network {
            Network::Mlp(gains) => {
                let observations: Vec<_> = episodes.iter().map(|episode| &episode.observations).collect();
                Network::Mlp(self.train_gains(gains, &description, &weighted, &observations, report)?)
            }
            Network::Compact(Compact { refiners, gains }) => {
                let darkroom = darkroom.as_ref().expect("it sees");
                let refiners = self.train_tracker(refiners, &mut description, darkroom, &mut report)?;
                // The gains learn from what the tracker makes of the pictures, and never from the recorded poses.
                let believed = tracker::believe_all(&refiners, &description, darkroom);
                let earlier = description.updates_under(self.recipe) - self.recipe.updates;
                let report = |point: LossPoint| report(LossPoint { update: earlier + point.update, ..point });
                Network::Compact(Compact {
                    refiners,
                    gains: self.train_gains(gains, &description, &weighted, &believed, report)?,
                })
            }
            Network::Recurrent(network) => Network::Recurrent(self.train_recurrent(
                network,
                &mut description,
                &weighted,
                darkroom.as_ref(),
                report,
            )?),
        };
        description.updates += description.updates_under(self.recipe);
        Ok(Policy { description, network })
    }
}
