//! Calibrates retrieval, on scenes and wordings that the dialogue study never uses.

use std::sync::Arc;

use serde::Serialize;
use tutelage_core::{Result, seed::Stream, task::Task};
use tutelage_dialogue::{VLM, index::similarity, likeness};
use tutelage_language::ENCODER;

use super::{dialogue::show_of, user::Visit};
use crate::{progress, sights::Eye};

/// The share of probes for which some wrong event may pass.
const FALSE_MATCHES: f64 = 0.005;
/// The views are dealt into this many stores, as events are between the properties.
const STORES: usize = 3;

#[derive(Serialize)]
pub struct Thresholds {
    pub image: Calibration,
    pub question: Calibration,
}

#[derive(Serialize)]
pub struct Calibration {
    pub threshold: f32,
    /// The share of probes for which a right event passes it.
    pub recall: f64,
    /// The least similarity of any probe to its nearest wrong event.
    pub least_to_others: f32,
}

/// Each vector, with its class, is a probe of each store.
fn calibrate(vectors: &[(usize, Vec<f32>)], stores: usize) -> Calibration {
    let nearest = |is_same: bool| {
        let probes = (0..vectors.len()).flat_map(|probe| (0..stores).map(move |store| (probe, store)));
        let best = probes.filter_map(|(probe, store)| {
            let events = (store..vectors.len())
                .step_by(stores)
                .filter(|&event| event != probe && (vectors[event].0 == vectors[probe].0) == is_same);
            events.map(|event| similarity(&vectors[event].1, &vectors[probe].1)).max_by(f32::total_cmp)
        });
        let mut best: Vec<_> = best.collect();
        best.sort_by(f32::total_cmp);
        best
    };
    let (right, wrong) = (nearest(true), nearest(false));
    let threshold = wrong
        .iter()
        .nth_back((FALSE_MATCHES * wrong.len() as f64) as usize)
        .map_or(1.0, |most| most.next_up());
    let recall = right.iter().filter(|&&similarity| similarity >= threshold).count() as f64
        / right.len().max(1) as f64;
    Calibration { threshold, recall, least_to_others: wrong.first().copied().unwrap_or(0.0) }
}

pub fn run(task: &Arc<Task>, views: usize) -> Result<Thresholds> {
    let (show, vlm, mut eye) = (show_of(task)?, VLM.get()?, Eye::new(task)?);
    let (mut seeds, bar) =
        ((0..).map(|number| Stream::Selection.seed(number)), progress::bar("views", views));
    let images = bar.wrap_iter(show.objects.values().cycle().take(views)).filter_map(|facts| {
        Some((
            facts.body,
            likeness::embed(vlm, &Visit::to(facts, show, &mut eye, &mut seeds).subject()?.crop),
        ))
    });
    let lines = include_str!("../../../../assets/dialogue/paraphrases.txt")
        .lines()
        .filter(|line| line.ends_with('?'));
    let (classes, texts): (Vec<_>, Vec<_>) =
        lines.enumerate().flat_map(|(class, line)| line.split(" | ").map(move |text| (class, text))).unzip();
    let questions: Vec<_> = classes.into_iter().zip(ENCODER.get()?.embed(&texts)).collect();
    Ok(Thresholds {
        image: calibrate(&images.collect::<Vec<_>>(), STORES),
        question: calibrate(&questions, 1),
    })
}
