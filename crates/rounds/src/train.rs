//! Training with progress bars and TensorBoard curves.

use std::{path::Path, sync::Arc, thread};

use tutelage_core::{
    Result,
    episode::{Episode, Outcome},
    files,
    seed::Seed,
    task::Task,
};
use tutelage_language::Grounding;
use tutelage_learn::{Checkpoint, LossPoint, Policy, Trainer, pour::PourPolicy, tensorboard::Curves};
use tutelage_memory::Recording;
use tutelage_sim::CONTROLLER;

use crate::{driver::Driver, pour, progress};

/// The task's kind of policy, with random weights.
pub fn untrained(task: &Task, seed: Seed) -> Checkpoint {
    match task.pour {
        Some(_) => Checkpoint::Language(Arc::new(PourPolicy::untrained(task, CONTROLLER, seed))),
        None => Checkpoint::State(Arc::new(Policy::untrained(task, CONTROLLER, seed))),
    }
}

/// Trains `policy` further, and saves it as `checkpoint` with its curves in `curves_folder`.
pub fn train_and_save(
    trainer: &Trainer,
    task: &Arc<Task>,
    policy: &Checkpoint,
    recordings: &[Recording],
    checkpoint: &Path,
    curves_folder: &Path,
    mut watch: impl FnMut(LossPoint),
) -> Result<Checkpoint> {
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

    let mut curves = Curves::default();
    // An unwritable folder should stop the work before it starts, not after.
    curves.save(curves_folder)?;
    let (bar, earlier_updates) = (progress::bar("training", trainer.recipe.updates), policy.about().updates);
    let report = |point: LossPoint| {
        curves.add(
            earlier_updates + point.update,
            &[("loss", point.loss), ("learning_rate", point.learning_rate)],
        );
        bar.set_position(point.update as u64);
        bar.set_message(format!("loss {:.4}", point.loss));
        watch(point);
    };
    let trained = match policy {
        Checkpoint::State(policy) => Checkpoint::State(Arc::new(trainer.train(policy, &lessons, report)?)),
        Checkpoint::Language(language) if earlier_updates == 0 => {
            Driver::ready(policy.clone(), task)?;
            Checkpoint::Language(Arc::new(train_every_part(trainer, task, language, &lessons, report)?))
        }
        Checkpoint::Language(policy) => {
            Checkpoint::Language(Arc::new(trainer.train_controller(policy, &lessons, report)?))
        }
    };
    curves.save(curves_folder)?;
    files::create(checkpoint, &trained.encode())?;
    Ok(trained)
}

/// The controller learns from the episodes, the detector from drawn scenes, and attention from generated commands.
fn train_every_part(
    trainer: &Trainer,
    task: &Arc<Task>,
    policy: &Arc<PourPolicy>,
    episodes: &[&Episode],
    report: impl FnMut(LossPoint),
) -> Result<PourPolicy> {
    let (recipe, seed, encoder) = (trainer.recipe, trainer.seed, tutelage_language::ENCODER.get()?);
    thread::scope(|scope| {
        let grounding = scope.spawn(|| {
            let bar = progress::bar("language", 100);
            Grounding::train(encoder, seed, recipe.language_effort, |share| {
                bar.set_position((100.0 * share) as u64)
            })
        });
        let policy = trainer.train_controller(policy, episodes, report)?;
        let bar = progress::bar("detector", recipe.detector_updates);
        let policy = policy.with_detector_trained(
            recipe.detector_updates,
            &mut seed.rng("windows"),
            pour::labelled_pictures(task, seed),
            |point| bar.set_position(point.update as u64),
        )?;
        Ok(policy.with_grounding(grounding.join().expect("training does not panic")?))
    })
}
