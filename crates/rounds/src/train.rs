//! Training with progress bars and TensorBoard curves.

use std::{path::Path, sync::Arc, thread};

use tutelage_core::{
    Error, Result,
    episode::{Episode, Outcome},
    files,
    seed::Seed,
    task::Task,
};
use tutelage_language::Grounding;
use tutelage_learn::{
    Checkpoint, LossPoint, Method, Model, Policy, Trainer, cameras_for, pour::PourPolicy, tensorboard::Curves,
};
use tutelage_memory::{Memory, Recording};
use tutelage_sim::CONTROLLER;

use crate::{driver::Driver, pour, progress};

/// A policy with random weights. A task that is done on command has a model of its own.
pub fn untrained(task: &Task, model: Model, seed: Seed) -> Checkpoint {
    match task.pour {
        Some(_) => Checkpoint::Language(Arc::new(PourPolicy::untrained(task, CONTROLLER, seed))),
        None => Checkpoint::Sirius(Arc::new(Policy::untrained(task, model, CONTROLLER, seed))),
    }
}

/// The task with the recipe for this model and these `KEY=VALUE` settings, if the model can learn it.
pub fn prepare(mut task: Task, model: Model, settings: &[String]) -> Result<Task> {
    if task.pour.is_some() && model != Model::default() {
        return Err(Error::input(
            &task.source.name,
            "has a model of its own, which takes commands; leave out --model",
        ));
    }
    if model.sees() {
        cameras_for(&task)?;
    }
    task.recipe = model.adapt(task.recipe);
    task.with_settings(settings)
}

/// Trains `policy` further, and saves it as `checkpoint` with its curves in `curves_folder`.
pub fn train_and_save(
    trainer: &Trainer,
    task: &Arc<Task>,
    policy: &Checkpoint,
    memory: &Memory,
    checkpoint: &Path,
    curves_folder: &Path,
    mut watch: impl FnMut(LossPoint) + Send,
) -> Result<Checkpoint> {
    let mut curves = Curves::default();
    // An unwritable folder should stop the work before it starts, not after.
    curves.save(curves_folder)?;
    let earlier_updates = policy.about().updates;
    let trained = train(trainer, task, policy, memory, |point| {
        curves.add(
            earlier_updates + point.update,
            &[("loss", point.loss), ("learning_rate", point.learning_rate)],
        );
        watch(point);
    })?;
    curves.save(curves_folder)?;
    files::create(checkpoint, &trained.encode())?;
    Ok(trained)
}

pub(crate) fn train(
    trainer: &Trainer,
    task: &Arc<Task>,
    policy: &Checkpoint,
    memory: &Memory,
    mut watch: impl FnMut(LossPoint) + Send,
) -> Result<Checkpoint> {
    let (faulty, sound): (Vec<&Recording>, _) =
        memory.recordings().partition(|recording| recording.episode.outcome == Some(Outcome::PhysicsFault));
    for recording in faulty {
        progress::note(format_args!(
            "episode {} ended in a physics fault and is left out of training",
            recording.episode.seed.number
        ));
    }
    let lessons: Vec<_> = sound.into_iter().filter_map(Recording::lesson).collect();
    let lessons: Vec<&Episode> = lessons.iter().map(AsRef::as_ref).collect();

    let bar = progress::bar("training", policy.updates_under(trainer.recipe));
    let report = |point: LossPoint| {
        bar.set_position(point.update as u64);
        bar.set_message(format!("loss {:.4}", point.loss));
        watch(point);
    };
    Ok(match policy {
        Checkpoint::Sirius(policy) => {
            Checkpoint::Sirius(Arc::new(trainer.train(task, policy, &lessons, report)?))
        }
        Checkpoint::Language(_) if matches!(trainer.method, Method::Iql | Method::IqlSparse) => {
            return Err(Error::input(
                &task.source.name,
                "records no objects for IQL's critic to go by; choose another --method",
            ));
        }
        Checkpoint::Language(language) if language.description.updates == 0 => {
            Driver::ready(policy.clone(), task)?;
            Checkpoint::Language(Arc::new(train_every_part(trainer, task, language, &lessons, report)?))
        }
        Checkpoint::Language(policy) => {
            Checkpoint::Language(Arc::new(trainer.train_controller(policy, &lessons, report)?))
        }
    })
}

/// The controller learns from the episodes, the detector from drawn scenes, and attention from generated commands.
fn train_every_part(
    trainer: &Trainer,
    task: &Arc<Task>,
    policy: &Arc<PourPolicy>,
    episodes: &[&Episode],
    report: impl FnMut(LossPoint) + Send,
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
            trainer.device,
            &mut seed.rng("windows"),
            pour::labelled_pictures(task, seed),
            |point| bar.set_position(point.update as u64),
        )?;
        Ok(policy.with_grounding(grounding.join().expect("training does not panic")?))
    })
}
