//! Trains one reader on the lessons.

use std::f64::consts::PI;

use burn::{
    module::Module,
    optim::{AdamWConfig, GradientsParams, ModuleOptimizer},
    tensor::{
        Device, Tensor,
        activation::{log_sigmoid, log_softmax},
    },
};
use rand::{RngExt, seq::IndexedRandom};
use tutelage_core::{pouring::Act, seed::Rng};

use crate::{
    bert::WIDTH,
    layers::{one_hot, tensor},
    lessons::{Lesson, Lessons},
    reader::{AMOUNTS, INPUTS, ORDERS, Reader},
};

const BATCH: usize = 32;
const LEARNING_RATE: f64 = 0.003;
const WEIGHT_DECAY: f32 = 0.05;
/// The share of the updates over which the learning rate rises, before it decays along a cosine.
const WARM_UP: f64 = 0.05;
/// The chance that either of a word's vectors is hidden, so that the reader learns from its neighbours too.
const HIDDEN_SHARE: f64 = 0.12;

pub(crate) struct Pupil {
    reader: Reader,
    optimiser: ModuleOptimizer,
    rng: Rng,
}

impl Pupil {
    pub fn new(mut rng: Rng) -> Self {
        Self {
            reader: Reader::new(&mut rng).train().fork(&Device::flex().autodiff()),
            optimiser: AdamWConfig::new().with_beta_2(0.99).with_weight_decay(WEIGHT_DECAY).init(),
            rng,
        }
    }

    /// One update, `progress` of the way through training. Gives the loss.
    pub fn learn(&mut self, lessons: &Lessons, progress: f64) -> f32 {
        // Sentences of one length need no padding.
        let all = &lessons.sentences;
        let length = all[self.rng.random_range(0..all.len())].words.len();
        let alike = all.partition_point(|own| own.words.len() < length)
            ..all.partition_point(|own| own.words.len() <= length);
        let batch: Vec<_> = all[alike].sample(&mut self.rng, BATCH).collect();
        let loss = self.loss(&batch, lessons);
        let gradients = GradientsParams::from_grads(loss.backward(), &self.reader);
        let rate = LEARNING_RATE * (progress / WARM_UP).min(1.0) * (1.0 + (PI * progress).cos()) / 2.0;
        self.reader = self.optimiser.step(rate, self.reader.clone(), gradients);
        loss.into_scalar()
    }

    pub fn finish(self) -> Reader {
        self.reader.valid()
    }

    fn loss(&mut self, batch: &[&Lesson], lessons: &Lessons) -> Tensor<1> {
        let (device, count, length) = (Device::flex().autodiff(), batch.len(), batch[0].words.len());
        let mut inputs = Vec::with_capacity(count * length * INPUTS);
        let (mut orders, mut amounts, mut describes, mut is_order) = (vec![], vec![], vec![], vec![]);
        for lesson in batch {
            for (word, in_context) in lesson.words.iter().zip(lesson.in_context.chunks(WIDTH)) {
                let [shows_alone, shows_context] =
                    [(); 2].map(|()| f32::from(!self.rng.random_bool(HIDDEN_SHARE)));
                inputs.extend(lessons.alone[word].iter().map(|value| value * shows_alone));
                inputs.extend(in_context.iter().map(|value| value.to_f32() * shows_context));
            }
            // An index past the end gives no label, and so no loss.
            let (order, amount) = match lesson.act {
                None => (0, AMOUNTS),
                Some(Act::Pick) => (1, AMOUNTS),
                Some(Act::Pour(amount)) => (2, amount as usize),
            };
            orders.extend(one_hot(order, ORDERS));
            amounts.extend(one_hot(amount, AMOUNTS));
            describes.extend(lesson.describes.iter().map(|&describes| if describes { 1.0 } else { -1.0 }));
            is_order.push(f32::from(lesson.act.is_some()));
        }
        let reading = self.reader.forward(inputs, length, &device, &mut self.rng);
        let order = log_softmax(reading.order, 1) * tensor(orders, [count, ORDERS], &device);
        let amount = log_softmax(reading.amount, 1) * tensor(amounts, [count, AMOUNTS], &device);
        let describes = log_sigmoid(reading.describes * tensor(describes, [count, length], &device))
            * tensor(is_order, [count, 1], &device);
        -(order.sum() + amount.sum() + describes.sum()) / BATCH as f32
    }
}
