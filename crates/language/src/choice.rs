//! From doubt about what each word means to one candidate, or a question.

use crate::Question;

/// People mostly describe what is there, so a reading that singles out one candidate counts this
/// many times over. It settles a new word, but does not outweigh a familiar one.
const CLEAR_READING_ODDS: f32 = 6.0;
const MAX_READINGS: usize = 256;
/// A question offers the candidates that have this share of the best one's attention.
const RIVAL_SHARE: f32 = 0.25;

/// The ways in which the words so far can be read: each one's probability, and how well it fits each candidate.
pub(crate) struct Readings(Vec<(f32, Vec<f32>)>);

impl Readings {
    pub fn new(fits: &[f32]) -> Self {
        Self(vec![(1.0, fits.to_vec())])
    }

    /// Takes in a word that describes the target with probability `describes`, and then has each of
    /// `senses` with its probability. `fits` has a row for each sense.
    pub fn add_word(&mut self, describes: f32, senses: &[f32], fits: &[Vec<f32>]) {
        let mut readings = Vec::new();
        for (probability, so_far) in self.0.drain(..) {
            readings.extend(senses.iter().zip(fits).map(|(sense, fit)| {
                (probability * describes * sense, so_far.iter().zip(fit).map(|(a, b)| a * b).collect())
            }));
            readings.push((probability * (1.0 - describes), so_far));
        }
        readings.sort_by(|a, b| b.0.total_cmp(&a.0));
        readings.truncate(MAX_READINGS);
        self.0 = readings;
    }

    /// The attention on each candidate, and the one that is more likely than not to be meant alone.
    pub fn choose(&self) -> (Vec<f32>, Result<usize, Question>) {
        let count = self.0[0].1.len();
        let (mut absent, mut alone, mut attention) = (0.0, vec![0.0; count], vec![0.0; count]);
        for (probability, fits) in &self.0 {
            let none_but = |spared: Option<usize>| -> f32 {
                (0..count).filter(|&other| Some(other) != spared).map(|other| 1.0 - fits[other]).product()
            };
            absent += probability * none_but(None);
            for (candidate, fit) in fits.iter().enumerate() {
                let only = fit * none_but(Some(candidate));
                alone[candidate] += probability * only * CLEAR_READING_ODDS;
                let shared = (fit - only) / fits.iter().sum::<f32>().max(2.0);
                attention[candidate] += probability * (only * CLEAR_READING_ODDS + shared);
            }
        }
        let total = (absent + attention.iter().sum::<f32>()).max(f32::MIN_POSITIVE);
        let most = attention.iter().copied().fold(0.0, f32::max);
        let rivals: Vec<_> = (0..count).filter(|&index| attention[index] > RIVAL_SHARE * most).collect();
        let choice = match alone.iter().position(|&weight| weight > total / 2.0) {
            Some(target) => Ok(target),
            None if absent > total / 2.0 || rivals.len() < 2 => Err(Question::Absent),
            None => Err(Question::Ambiguous(rivals)),
        };
        (attention.iter().map(|weight| weight / total).collect(), choice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three bowls and a cup. The senses fit the first, the next two, and the cup.
    fn choose(senses: [f32; 3]) -> Result<usize, Question> {
        let fits = [vec![1.0, 0.0, 0.0, 0.0], vec![0.0, 1.0, 1.0, 0.0], vec![0.0, 0.0, 0.0, 1.0]];
        let mut readings = Readings::new(&[1.0, 1.0, 1.0, 0.0]);
        readings.add_word(1.0, &senses, &fits);
        readings.choose().1
    }

    #[test]
    fn a_sure_word_chooses_or_asks() {
        assert_eq!(choose([0.98, 0.01, 0.01]), Ok(0));
        assert_eq!(choose([0.01, 0.98, 0.01]), Err(Question::Ambiguous(vec![1, 2])));
        assert_eq!(choose([0.01, 0.01, 0.98]), Err(Question::Absent));
    }

    #[test]
    fn the_table_settles_a_doubtful_word() {
        assert_eq!(choose([0.4, 0.0, 0.6]), Ok(0));
    }
}
