//! Training with a progress bar and TensorBoard curves.

use std::path::Path;

use tutelage_core::{
    Result,
    episode::{Episode, Outcome},
    files,
};
use tutelage_learn::{LossPoint, Policy, Trainer, tensorboard::Curves};
use tutelage_memory::Recording;

use crate::progress;

/// Trains `policy` further, and saves it as `checkpoint` with its curves in `curves_folder`.
pub fn train_and_save(
    trainer: &Trainer,
    policy: &Policy,
    recordings: &[Recording],
    checkpoint: &Path,
    curves_folder: &Path,
    mut watch: impl FnMut(LossPoint),
) -> Result<Policy> {
    let (faulty, sound): (Vec<&Recording>, _) =
        recordings.iter().partition(|recording| recording.episode.outcome == Some(Outcome::PhysicsFault));
    for recording in faulty {
        progress::note(format_args!(
            "episode {} ended in a physics fault and is left out of training",
            recording.episode.seed.number
        ));
    }
    let lessons: Vec<_> = sound.into_iter().filter_map(Recording::lesson).collect();
    let lessons: Vec<&Episode> = lessons.iter().map(AsRef::as_ref).collect();

    let bar = progress::bar("training", trainer.recipe.updates);
    let mut curves = Curves::default();
    // An unwritable folder should stop the work before it starts, not after.
    curves.save(curves_folder)?;
    let trained = trainer.train(policy, &lessons, |point| {
        curves.add(
            policy.description.updates + point.update,
            &[("loss", point.loss), ("learning_rate", point.learning_rate)],
        );
        bar.set_position(point.update as u64);
        bar.set_message(format!("loss {:.4}", point.loss));
        watch(point);
    })?;
    curves.save(curves_folder)?;
    files::create(checkpoint, &trained.encode())?;
    Ok(trained)
}
