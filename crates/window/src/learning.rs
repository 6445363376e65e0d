//! Training beside the work. A new policy is tried in simulation, and comes in only if it is no worse.

use std::sync::{Arc, Mutex, mpsc};

use bevy::prelude::*;
use tutelage_core::{
    Error, Result,
    job::Job,
    seed::Stream,
    task::{ActiveTask, Task},
};
use tutelage_learn::{LossPoint, Method, Trainer};
use tutelage_memory::Store;
use tutelage_rounds::{
    collect::remember,
    driver::{Driver, Help, open_policy},
    evaluate::Evaluator,
    train::train_and_save,
};

use crate::{
    Library, Notices, Policies, Settings,
    notices::Subject,
    policies::{self, Named, label},
};

#[derive(Default, Resource)]
pub struct Learning {
    /// A person's steps have been saved since the last training began.
    pub(crate) has_new_lessons: bool,
    /// Of the latest training.
    pub losses: Vec<LossPoint>,
    pub(crate) updates: usize,
    /// How the latest training turned out.
    pub(crate) verdict: Option<String>,
    job: Option<Job<Trained>>,
    reports: Option<Mutex<mpsc::Receiver<LossPoint>>>,
}

struct Trained {
    policy: Named,
    /// The policy that was to be at work when training began.
    rival: String,
    /// Its success rate and the rival's, on the selection seeds.
    rates: [f64; 2],
}

pub(crate) fn plugin(app: &mut App) {
    // Corrections to an outside policy are for its own trainer, unless the person asks.
    let is_due = |learning: Res<Learning>, settings: Res<Settings>, policies: Res<Policies>| {
        !matches!(policies.current.driver, Driver::Outside(_))
            && settings.learn_while_working
            && learning.has_new_lessons
            && !learning.is_busy()
    };
    app.init_resource::<Learning>().add_systems(Update, (follow, start.run_if(is_due)).chain());
}

impl Learning {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

pub(crate) fn start(world: &mut World) {
    let (task, store) = (world.resource::<ActiveTask>().0.clone(), world.resource::<Library>().store());
    let policies = world.resource::<Policies>();
    let rival = policies.incoming.as_ref().unwrap_or(&policies.current).clone();
    let updates = match &rival.driver {
        Driver::Learned(policy) => policy.updates_under(&task.recipe),
        _ => task.recipe.updates,
    };
    let (report, reports) = mpsc::channel();
    let job =
        Job::spawn_sparing_a_core(move || train(&task, &store, rival, rayon::current_num_threads(), &report));
    world.insert_resource(Learning {
        job: Some(job),
        reports: Some(Mutex::new(reports)),
        updates,
        ..default()
    });
}

fn train(
    task: &Arc<Task>,
    store: &Store,
    rival: Named,
    jobs: usize,
    report: &mpsc::Sender<LossPoint>,
) -> Result<Trained> {
    let memory = remember(task, store.folder())?;
    if memory.admitted() == 0 {
        return Err(Error::Input("nothing is recorded yet; demonstrate the task or take over first".into()));
    }
    let before = match &rival.driver {
        Driver::Learned(policy) => policy.clone(),
        _ if task.pour.is_some() => open_policy(policies::PRETRAINED, task)?,
        Driver::Expert | Driver::Random | Driver::Outside(_) => policies::untrained(task),
    };
    let (number, checkpoint) = policies::next_checkpoint(store.folder());
    let name = checkpoint.display().to_string();
    let curves = store.folder().join("tensorboard").join(label(&name));
    let recipe = before.model().unwrap_or_default().adapt(task.recipe.clone());
    let trainer = Trainer {
        recipe: &recipe,
        method: Method::Sirius,
        seed: Stream::Training.seed(number),
        device: default(),
    };
    // Nobody listens once the task has been changed.
    let watch = |point| _ = report.send(point);
    let trained = train_and_save(&trainer, task, &before, &memory, &checkpoint, &curves, watch)?;
    let driver = Driver::ready(trained, task)?;

    let (first, episodes) = (Stream::Selection.seed(0), task.recipe.selection_episodes);
    let evaluator = Evaluator::new(task, first, episodes, jobs);
    let rate = |driver| evaluator.evaluate(driver, Help::None, "selection").map(|result| result.success_rate);
    Ok(Trained {
        rates: [rate(&driver)?, rate(&rival.driver)?],
        policy: Named { name, driver },
        rival: rival.name,
    })
}

fn follow(learning: ResMut<Learning>, mut policies: ResMut<Policies>, mut notices: ResMut<Notices>) {
    let Learning { losses, verdict, job, reports, .. } = learning.into_inner();
    let finished = Job::collect(job);
    losses.extend(reports.iter_mut().flat_map(Mutex::get_mut).flat_map(|reports| reports.try_iter()));
    let trained = finished.and_then(|result| notices.check(Subject::Training, result));
    let Some(Trained { policy, rival, rates: [new, old] }) = trained else { return };

    policies.list(&policy.name);
    let comes_in = new >= old && policies.incoming.as_ref().unwrap_or(&policies.current).name == rival;
    let (name, rival) = (label(&policy.name), label(&rival));
    let outcome = if comes_in { "It starts with the next episode." } else { "It is in the picker." };
    let text = format!("{name} succeeds {:.0}% alone, {rival} {:.0}%. {outcome}", 100.0 * new, 100.0 * old);
    notices.tell(&text);
    *verdict = Some(text);
    if comes_in {
        policies.incoming = Some(policy);
    }
}
