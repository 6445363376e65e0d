//! Dual-modality retrieval: an event counts only if both its picture and its question are like the present ones.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::store::Vectors;

/// Cosine similarities, from `tutelage study thresholds`.
pub const SAME_SUBJECT: f32 = 0.93;
pub const LIKE_QUESTION: f32 = 0.8;
/// The same kind of thing as some taught subject, though perhaps none of them.
pub const FAMILIAR_SUBJECT: f32 = 0.85;

/// The events in force, by their question, since most share one of a few.
#[derive(Default)]
pub struct Index {
    groups: Vec<Group>,
    by_question: HashMap<String, usize>,
}

struct Group {
    question: Vec<f32>,
    entries: Vec<Entry>,
}

struct Entry {
    event: i64,
    object: Option<String>,
    image: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    pub event: i64,
    pub image_similarity: f32,
    pub question_similarity: f32,
}

#[derive(Debug, Default)]
pub struct Found {
    /// The newest first.
    pub matches: Vec<Match>,
    /// Whether such a question was ever taught about such a thing.
    pub is_familiar: bool,
}

/// Of unit vectors. The sum may be taken in any order, so it uses SIMD.
pub fn similarity(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).fold(0.0, |sum, (a, &b)| sum.algebraic_add(a.algebraic_mul(b)))
}

impl Index {
    pub fn add(&mut self, event: i64, question: String, object: Option<String>, vectors: Vectors) {
        let group = *self.by_question.entry(question).or_insert_with(|| {
            self.groups.push(Group { question: vectors.question, entries: Vec::new() });
            self.groups.len() - 1
        });
        self.groups[group].entries.push(Entry { event, object, image: vectors.image });
    }

    pub(crate) fn remove(&mut self, events: &[i64]) {
        self.groups.iter_mut().for_each(|group| group.entries.retain(|entry| !events.contains(&entry.event)));
    }

    /// The pouring scene has one of each object, so there the detector's word settles the picture's side.
    pub fn search(&self, probe: &Vectors, object: Option<&str>) -> Found {
        let groups =
            self.groups.par_iter().map(|group| (group, similarity(&group.question, &probe.question)));
        let near = groups.filter(|(_, question)| *question >= LIKE_QUESTION).flat_map(
            |(group, question_similarity)| {
                group.entries.par_iter().filter_map(move |entry| {
                    let image_similarity = match (entry.object.as_deref(), object) {
                        (None, None) => similarity(&entry.image, &probe.image),
                        (own, seen) => f32::from(own == seen),
                    };
                    (image_similarity >= FAMILIAR_SUBJECT).then_some(Match {
                        event: entry.event,
                        image_similarity,
                        question_similarity,
                    })
                })
            },
        );
        let mut matches: Vec<_> = near.collect();
        let is_familiar = !matches.is_empty();
        matches.retain(|found| found.image_similarity >= SAME_SUBJECT);
        matches.sort_unstable_by_key(|found| -found.event);
        Found { matches, is_familiar }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With these similarities to `vectors(1.0, 1.0)`.
    fn vectors(image: f32, question: f32) -> Vectors {
        let unit = |cos: f32| [&[cos, (1.0 - cos * cos).sqrt()][..], &[0.0; 6]].concat();
        Vectors { image: unit(image), question: unit(question) }
    }

    #[test]
    fn both_similarities_must_pass_and_the_newest_comes_first() {
        let (mut index, step) = (Index::default(), 0.001);
        let events = [
            (1.0, 1.0),
            (SAME_SUBJECT + step, LIKE_QUESTION + step),
            (SAME_SUBJECT - step, 1.0),
            (1.0, LIKE_QUESTION - step),
        ];
        for (event, (image, question)) in (1..).zip(events) {
            index.add(event, question.to_string(), None, vectors(image, question));
        }
        index.add(5, "1".into(), Some("red cup".into()), vectors(1.0, 1.0));
        let found = |object| {
            index.search(&vectors(1.0, 1.0), object).matches.iter().map(|own| own.event).collect::<Vec<_>>()
        };
        assert_eq!(
            [found(None), found(Some("red cup")), found(Some("blue cup"))],
            [vec![2, 1], vec![5], vec![]]
        );
    }
}
