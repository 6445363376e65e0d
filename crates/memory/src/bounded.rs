//! The episodes that are trained on. One that leaves memory stays in the store.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use tutelage_core::{
    episode::Control,
    recipe::{Eviction, Recipe},
};

use crate::Recording;

/// Every demonstration, and as many deployment episodes as the recipe's `memory_cap` allows.
#[derive(Clone)]
pub struct Memory {
    cap: usize,
    eviction: Eviction,
    admitted: usize,
    /// By their turn in being admitted.
    kept: BTreeMap<usize, Recording>,
    /// The deployment episodes' worth and turn. The first is the next to go, so among equals the oldest.
    queue: BTreeSet<(i64, usize)>,
}

impl Memory {
    pub fn new(recipe: &Recipe) -> Self {
        Self {
            cap: recipe.memory_cap,
            eviction: recipe.eviction,
            admitted: 0,
            kept: BTreeMap::new(),
            queue: BTreeSet::new(),
        }
    }

    pub fn admit(&mut self, recording: Recording) {
        if recording.episode.steps_under(Control::Demonstration) == 0 {
            self.queue.insert((self.worth(&recording), self.admitted));
        }
        self.kept.insert(self.admitted, recording);
        self.admitted += 1;
        if self.queue.len() > self.cap {
            self.queue.pop_first().map(|(_, turn)| self.kept.remove(&turn));
        }
    }

    fn worth(&self, recording: &Recording) -> i64 {
        let (episode, turn) = (&recording.episode, self.admitted as i64);
        let taught = &episode.control[..recording.scripted_steps()];
        let helped_steps = taught.iter().filter(|&&control| control == Control::Intervention).count() as i64;
        match self.eviction {
            Eviction::LeastIntervened => helped_steps,
            Eviction::MostIntervened => -helped_steps,
            Eviction::Oldest => turn,
            Eviction::Newest => -turn,
            // Drawn once for each episode, so that early and late ones are as likely to stay.
            Eviction::Any => episode.seed.rng("eviction").random(),
        }
    }

    /// Oldest first.
    pub fn recordings(&self) -> impl ExactSizeIterator<Item = &Recording> + Clone {
        self.kept.values()
    }

    pub fn admitted(&self) -> usize {
        self.admitted
    }
}

#[cfg(test)]
mod tests {
    use tutelage_core::episode::Episode;
    use tutelage_core::{seed::Stream, task::Task};

    use super::*;
    use crate::Header;

    /// The numbers that stay, of episodes with so many steps of help each. `None` is a demonstration.
    fn kept(
        eviction: Eviction,
        memory_cap: usize,
        help: impl IntoIterator<Item = Option<usize>>,
    ) -> Vec<u64> {
        let header = Header::new(&Task::open("stack").unwrap(), "test", 0);
        let mut memory = Memory::new(&Recipe { eviction, memory_cap, ..Recipe::default() });
        for (number, help) in (0..).zip(help) {
            let control =
                help.map_or(vec![Control::Demonstration], |steps| vec![Control::Intervention; steps]);
            let episode = Episode { seed: Stream::Collection.seed(number), control, ..Episode::default() };
            memory.admit(Recording { header: header.clone(), episode });
        }
        memory.recordings().map(|recording| recording.episode.seed.number).collect()
    }

    #[test]
    fn each_strategy_keeps_its_own_and_every_demonstration() {
        let help = [None, Some(5), Some(0), Some(9), None, Some(0), Some(5), Some(1)];
        assert_eq!(kept(Eviction::LeastIntervened, 2, help), [0, 3, 4, 6]);
        assert_eq!(kept(Eviction::MostIntervened, 2, help), [0, 2, 4, 5]);
        assert_eq!(kept(Eviction::Oldest, 2, help), [0, 4, 6, 7]);
        assert_eq!(kept(Eviction::Newest, 2, help), [0, 1, 2, 4]);
        assert_eq!(kept(Eviction::Any, 0, help), [0, 4]);
        assert_eq!(kept(Eviction::Any, 6, help).len(), 8);
    }

    #[test]
    fn uniform_favours_neither_old_nor_new() {
        let kept = kept(Eviction::Any, 400, [Some(0); 2000]);
        assert_eq!(kept.len(), 400);
        assert!((170..230).contains(&kept.iter().filter(|&&number| number < 1000).count()));
    }
}
