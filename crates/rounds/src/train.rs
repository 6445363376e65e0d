//! Training with a progress bar and TensorBoard curves.

use std::path::Path;

use tutelage_core::{
    Result,
    episode::{Episode, Outcome},
    files,
};
use tutelage_learn::{Policy, Trainer, tensorboard::Curves};
use tutelage_memory::Recording;

use crate::progress;

/// Trains `policy` further, and saves it as `checkpoint` with its curves in `curves_folder`.
pub fn train_and_save(
    trainer: &Trainer,
    policy: &Policy,
    recordings: &[Recording],
    checkpoint: &Path,
    curves_folder: &Path,
) -> Result<Policy> {
    let episodes = recordings.iter().map(|recording| &recording.episode);
    let (faulty, sound): (Vec<&Episode>, _) =
        episodes.partition(|episode| episode.outcome == Some(Outcome::PhysicsFault));
    for episode in faulty {
        progress::note(format_args!(
            "episode {} ended in a physics fault and is left out of training",
            episode.seed.number
        ));
    }

    let bar = progress::bar("training", trainer.recipe.updates);
    let mut curves = Curves::default();
    // An unwritable folder should stop the work before it starts, not after.
    curves.save(curves_folder)?;
    let trained = trainer.train(policy, &sound, |point| {
        curves.add(
            policy.description.updates + point.update,
            &[("loss", point.loss), ("learning_rate", point.learning_rate)],
        );
        bar.set_position(point.update as u64);
        bar.set_message(format!("loss {:.4}", point.loss));
    })?;
    curves.save(curves_folder)?;
    files::create(checkpoint, &trained.encode())?;
    Ok(trained)
}
