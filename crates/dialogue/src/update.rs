//! A model update: LoRA on the stored events, adopted only if it does well on events that it never saw.

use std::f64::consts::PI;

use burn::{
    grad_clipping::GradientClippingConfig,
    module::Module,
    optim::{AdamWConfig, GradientsParams},
    tensor::Device,
};
use rand::seq::SliceRandom;
use tutelage_core::{Error, Result, seed::Stream};

use crate::{
    store::{Store, Tuning},
    vlm::{Adapter, Lesson, VLM, Vlm},
    words::{agree, sentence},
};

/// Each update starts from the published model, on at most this many of the newest events. So a
/// deleted event is unlearned, and an update's time has a bound.
const MAX_EVENTS: usize = 600;
pub const MIN_EVENTS: usize = 20;
/// An event whose number divides by this is never trained on.
const HELD_OUT_EVERY: i64 = 10;
const MAX_PASSES: usize = 8;
/// Passes stop once this many patches have been trained on: 2,400 small crops or 600 large ones.
const MAX_PATCHES: usize = 2400 * 256;
const BATCH: usize = 4;
const LEARNING_RATE: f64 = 1e-3;
const WARM_UP: f64 = 0.05;

/// The stored events as the frozen part of the tower sees them.
pub struct Course {
    vlm: &'static Vlm,
    training: Vec<Lesson>,
    held_out: Vec<Lesson>,
    up_to: i64,
}

pub(crate) fn adapter_of(store: &Store, tuning: &Tuning) -> Result<Adapter> {
    Adapter::decode(VLM.get()?, tuning.tunes_vision, store.adapter(tuning.number)?).map_err(|problem| {
        let problem =
            format!("update {} is damaged ({problem}); `tutelage memory rollback` goes back", tuning.number);
        Error::input(store.folder().display(), problem)
    })
}

impl Course {
    /// `progress` is told the share that is done.
    pub fn prepare(store: &Store, mut progress: impl FnMut(f64)) -> Result<Self> {
        let events = store.in_force(MAX_EVENTS)?;
        if events.len() < MIN_EVENTS {
            let problem = format!(
                "has {} events, and an update needs {MIN_EVENTS}; teach more in `tutelage chat`",
                events.len()
            );
            return Err(Error::input(store.folder().display(), problem));
        }
        let mut course =
            Self { vlm: VLM.get()?, training: Vec::new(), held_out: Vec::new(), up_to: events[0].id };
        for (done, event) in events.iter().enumerate() {
            progress(done as f64 / events.len() as f64);
            let patches = course.vlm.look(&store.crop(event.id)?);
            let lessons =
                if event.id % HELD_OUT_EVERY == 0 { &mut course.held_out } else { &mut course.training };
            lessons.push(Lesson {
                patches,
                question: event.question.clone(),
                answer: sentence(&event.answer),
            });
        }
        Ok(course)
    }

    /// Tunes, checks and stores an update.
    pub fn run(&self, store: &Store, tunes_vision: bool, progress: impl FnMut(f64, f32)) -> Result<Tuning> {
        let adapter = self.tune(tunes_vision, progress)?;
        let in_use = store.tuning_in_use()?.map(|tuning| adapter_of(store, &tuning)).transpose()?;
        let [right_before, right_after] = [in_use.as_ref(), Some(&adapter)].map(|adapter| {
            let is_right = |lesson: &&Lesson| {
                agree(&self.vlm.answer(&lesson.patches, &lesson.question, adapter), &lesson.answer)
            };
            self.held_out.iter().filter(is_right).count() as i64
        });
        let (trained_on, held_out) = (self.training.len() as i64, self.held_out.len() as i64);
        let is_adopted = right_after >= right_before && 2 * right_after > held_out;
        let tuning = Tuning {
            number: 0,
            up_to: self.up_to,
            tunes_vision,
            trained_on,
            held_out,
            right_before,
            right_after,
            is_adopted,
        };
        Ok(Tuning { number: store.add_tuning(&tuning, &adapter.encode())?, ..tuning })
    }

    fn tune(&self, tunes_vision: bool, mut progress: impl FnMut(f64, f32)) -> Result<Adapter> {
        let seed = Stream::Training.seed(self.up_to as u64);
        let mut adapter = Adapter::new(self.vlm, tunes_vision, &mut seed.rng("adapter"))
            .train()
            .fork(&Device::flex().autodiff());
        let clipping = Some(GradientClippingConfig::Norm(1.0));
        let mut optimiser =
            AdamWConfig::new().with_beta_2(0.98).with_weight_decay(0.0).with_grad_clipping(clipping).init();
        let (mut rng, patches) =
            (seed.rng("batches"), self.training.iter().map(|lesson| lesson.patches.count()).sum::<usize>());
        let mut order = Vec::new();
        for _ in 0..(MAX_PATCHES / patches.max(1)).clamp(1, MAX_PASSES) {
            let start = order.len();
            order.extend(&self.training);
            order[start..].shuffle(&mut rng);
        }
        for (update, batch) in order.chunks(BATCH).enumerate() {
            let (loss, done) =
                (self.vlm.loss(batch, &adapter), (update as f64 + 0.5) * BATCH as f64 / order.len() as f64);
            let gradients = GradientsParams::from_grads(loss.backward(), &adapter);
            adapter = optimiser.step(
                LEARNING_RATE * (done / WARM_UP).min(1.0) * (1.0 + (PI * done).cos()) / 2.0,
                adapter,
                gradients,
            );
            let loss = loss.into_scalar::<f32>();
            if !loss.is_finite() {
                return Err(Error::Failed("the model update diverged; the model in use stays".into()));
            }
            progress(done, loss);
        }
        Ok(adapter.valid())
    }
}

impl std::fmt::Display for Tuning {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { number, trained_on, held_out, right_before, right_after, .. } = self;
        let verdict = if self.is_adopted { "adopted" } else { "not in use" };
        write!(
            out,
            "Update {number}, on {trained_on} events: {right_after} of {held_out} held-out answers right, against {right_before} before; {verdict}"
        )
    }
}
