//! Stepping, rendering, inference, training and retrieval, each on its own. docs/performance.md has the figures.

use std::sync::Arc;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand::RngExt;
use tutelage_camera::{Canvas, Look, Model, Picture};
use tutelage_core::{
    episode::Episode, observation::Observation, recipe::Recipe, seed::Stream, source::Kind, start::Start,
    step::Stepping, task::Task,
};
use tutelage_dialogue::{index::Index, likeness, store::Vectors};
use tutelage_learn::{Acting, Checkpoint, Method, Policy, Trainer};
use tutelage_rounds::driver::{Driver, Help, open_policy, simulator};
use tutelage_sim::CONTROLLER;

fn nut_assembly() -> Arc<Task> {
    Arc::new(Task::open("nut-assembly").expect("a shipped task"))
}

fn working_tasks() -> impl Iterator<Item = Arc<Task>> {
    Kind::Task.shipped_names().into_iter().filter_map(|name| Task::open_for_work(name).ok()).map(Arc::new)
}

fn demonstrations(task: &Arc<Task>, count: u64) -> Vec<Episode> {
    let mut app = Driver::Expert.app(task, Help::None);
    let episodes = (0..count).map(|number| {
        app.reset(Start::draw(task, Stream::Evaluation.seed(number)));
        app.finish_episode()
    });
    episodes.collect()
}

/// Whole expert episodes with their resets, because a step's cost depends on what touches.
fn stepping(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("stepping");
    group.sample_size(10);
    for task in working_tasks() {
        let steps = demonstrations(&task, 10).iter().map(Episode::steps).sum::<usize>();
        group.throughput(Throughput::Elements(steps as u64));
        group.bench_function(&task.name, |bencher| bencher.iter(|| demonstrations(&task, 10)));
    }
    group.finish();

    let task = nut_assembly();
    let (mut app, start) = (simulator(&task), Start::draw(&task, Stream::Evaluation.seed(0)));
    criterion.bench_function("reset", |bencher| bencher.iter(|| app.reset(start.clone())));
}

/// All of a scene's cameras at each state of an expert episode, because the cost depends on the view.
fn rendering(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("rendering");
    for task in working_tasks() {
        let (mut app, mut states) = (Driver::Expert.app(&task, Help::None), Vec::new());
        app.reset(Start::draw(&task, Stream::Evaluation.seed(0)));
        while app.episode().outcome.is_none() {
            states.push(app.state().clone());
            app.step();
        }
        let (model, look) = (Model::new(&task.scene).expect("a shipped scene"), Look::plain(&task.scene));
        let (mut canvas, mut picture) = (Canvas::new(task.image_px), Picture::default());
        let mut draw = |state| {
            for camera in task.scene.cameras.values() {
                canvas.begin(camera.in_world(state), camera.fovy_deg);
                model.draw(&task.scene, state, &look, &mut canvas);
                canvas.develop(&mut picture);
            }
        };
        group.throughput(Throughput::Elements(states.len() as u64));
        group.bench_function(&task.name, |bencher| bencher.iter(|| states.iter().for_each(&mut draw)));
    }
    group.finish();
}

fn inference(criterion: &mut Criterion) {
    let task = nut_assembly();
    let Ok(Checkpoint::Sirius(policy)) = open_policy("pretrained", &task) else { panic!("a shipped policy") };
    let episode = &demonstrations(&task, 1)[0];
    let (mut acting, observation) =
        (Acting::new(policy, episode.seed), Observation(episode.observation(50).into()));
    criterion.bench_function("inference", |bencher| bencher.iter(|| acting.act(&observation, &[])));
}

fn training(criterion: &mut Criterion) {
    let task = nut_assembly();
    let (recipe, seed) = (Recipe { updates: 500, ..task.recipe.clone() }, Stream::Training.seed(0));
    let (policy, episodes) =
        (Policy::untrained(&task, Default::default(), CONTROLLER, seed), demonstrations(&task, 50));
    let episodes: Vec<_> = episodes.iter().collect();
    let trainer = Trainer { recipe: &recipe, method: Method::Sirius, seed, device: Default::default() };
    let mut group = criterion.benchmark_group("training");
    group.sample_size(10).throughput(Throughput::Elements((recipe.updates * recipe.batch) as u64));
    group.bench_function("mlp", |bencher| bencher.iter(|| trainer.train(&task, &policy, &episodes, drop)));
    group.finish();
}

/// At its worst: every event has the question that is asked, so every picture is compared.
fn retrieval(criterion: &mut Criterion) {
    let mut rng = Stream::Evaluation.seed(0).rng("vectors");
    let mut vectors = || Vectors {
        image: (0..likeness::LENGTH)
            .map(|_| rng.random_range(-1.7..1.7) / (likeness::LENGTH as f32).sqrt())
            .collect(),
        question: vec![384f32.sqrt().recip(); 384],
    };
    for events in [10_000, 100_000] {
        let (mut index, probe) = (Index::default(), vectors());
        (0..events).for_each(|event| index.add(event, "What is this called?".into(), None, vectors()));
        criterion.bench_function(&format!("retrieval/{events}"), |bencher| {
            bencher.iter(|| index.search(&probe, None))
        });
    }
}

criterion_group!(benches, stepping, rendering, inference, training, retrieval);
criterion_main!(benches);
