//! Five ways to choose what a full memory forgets, beside keeping everything.

use maud::{Html, html};
use serde::Serialize;
use tutelage_core::{
    Result,
    recipe::{Eviction, Recipe},
};
use tutelage_learn::Method;

use super::{Findings, Lab, Plan, cost::Work, lab::Pooled};
use crate::{
    Round, percent,
    plot::{self, Series},
};

/// A thousand episodes, whatever they cost the operator, of which memory keeps 15% as in the paper.
pub const PLAN: Plan = Plan {
    name: "memory",
    adapt: |recipe| Recipe {
        rounds: 5,
        round_episodes: 200,
        round_budget: 1000.0,
        memory_cap: 150,
        ..recipe
    },
    work_left,
    carry_out,
};

const RUN: &str = "deployment";
const GOOD_ENOUGH: f64 = 0.9;
/// Each strategy is trained with the recipe's updates over each of these.
const DIVISORS: [usize; 5] = [81, 27, 9, 3, 1];

#[derive(Serialize)]
struct Outcome {
    strategy: &'static str,
    /// With the recipe's updates.
    #[serde(flatten)]
    pooled: Pooled,
    /// The fewest of the numbers tried.
    updates_to_90: Option<usize>,
    by_updates: Vec<Pooled>,
}

fn updates(lab: &Lab) -> [usize; DIVISORS.len()] {
    DIVISORS.map(|divisor| lab.task.recipe.updates.div_ceil(divisor))
}

fn strategies(lab: &Lab) -> impl Iterator<Item = (&'static str, Recipe)> {
    let recipe = &lab.task.recipe;
    let bounded = Eviction::NAMES.map(|(name, eviction)| (name, Recipe { eviction, ..recipe.clone() }));
    bounded.into_iter().chain([("all", Recipe { memory_cap: usize::MAX, ..recipe.clone() })])
}

fn work_left(lab: &Lab, seed: u32) -> Work {
    let trials = strategies(lab).flat_map(|(name, _)| {
        updates(lab).map(|updates| lab.work_of_trial(seed, &format!("{name}-{updates}"), updates))
    });
    lab.work_of_rounds(lab.rounds_left(seed, RUN), Method::Sirius, Some(lab.task.recipe.round_episodes))
        + trials.sum()
}

fn carry_out(lab: &Lab) -> Result<(Findings, Html)> {
    let by_seed = lab.for_each_seed(|seed| {
        let rounds = lab.rounds(seed, RUN, Method::Sirius, None)?;
        let rates = strategies(lab).flat_map(|(name, recipe)| {
            let trial = move |updates| {
                lab.trial(
                    seed,
                    &format!("{name}-{updates}"),
                    &lab.path(seed, RUN),
                    Method::Sirius,
                    Recipe { updates, ..recipe.clone() },
                )
            };
            updates(lab).into_iter().map(trial)
        });
        Ok((rounds, rates.collect::<Result<Vec<_>>>()?))
    })?;
    let outcomes = strategies(lab).enumerate().map(|(index, (strategy, _))| {
        let pool = |budget| lab.pool(by_seed.iter().map(|(_, rates)| rates[index * DIVISORS.len() + budget]));
        let by_updates: Vec<_> = (0..DIVISORS.len()).map(pool).collect();
        let enough = by_updates.iter().position(|pooled| pooled.success_rate >= GOOD_ENOUGH);
        Outcome {
            strategy,
            pooled: pool(DIVISORS.len() - 1),
            updates_to_90: enough.map(|budget| updates(lab)[budget]),
            by_updates,
        }
    });
    let outcomes: Vec<_> = outcomes.collect();
    let total = |round: usize, part: fn(&Round) -> usize| {
        by_seed.iter().map(|(rounds, _)| part(&rounds[round])).sum::<usize>() as f64
    };
    let deployments = 1..=lab.task.recipe.rounds;
    let ratios: Vec<_> = deployments
        .clone()
        .map(|round| {
            total(round, |own| own.collected.intervention_steps) / total(round, |own| own.collected.steps)
        })
        .collect();
    let episodes = deployments.clone().map(|round| total(round, |own| own.collected.episodes)).sum::<f64>()
        / by_seed.len() as f64;
    let start = lab.pool(by_seed.iter().map(|(rounds, _)| rounds[0].success_rate));

    let summary = format!(
        "Demonstrations alone give {}. Memory keeps {} of {episodes:.0} deployment episodes. The intervention ratio goes from {} in the first deployment to {} in the last.",
        percent(start.success_rate),
        lab.task.recipe.memory_cap.min(episodes as usize),
        percent(ratios[0]),
        percent(ratios[ratios.len() - 1]),
    );
    let needed = |outcome: &Outcome| {
        outcome.updates_to_90.map_or("not reached".into(), |updates| format!("{updates} updates"))
    };
    let line = |outcome: &Outcome| {
        format!("{}: {}; 90%: {}", outcome.strategy, percent(outcome.pooled.success_rate), needed(outcome))
    };
    let findings = Findings {
        json: serde_json::json!({
            "demonstrations_alone": start, "deployment_episodes": episodes, "memory_cap": lab.task.recipe.memory_cap,
            "intervention_ratios": ratios, "updates": updates(lab), "strategies": outcomes,
        }),
        lines: [summary.clone()].into_iter().chain(outcomes.iter().map(line)).collect(),
    };
    let labels = updates(lab).map(|updates| updates.to_string());
    let curves = outcomes.iter().map(|outcome| Series {
        name: outcome.strategy.into(),
        points: outcome.by_updates.iter().map(Pooled::point).collect(),
    });
    let workload = Series {
        name: String::new(),
        points: ratios.iter().map(|ratio| Some((100.0 * ratio, None))).collect(),
    };
    let report = html! {
        p { (summary) }
        p {
            "The deployments ran with that cap, under " (lab.task.recipe.eviction) ". Each strategy then chose from the same episodes, and a "
            "new policy was trained on its choice for each number of updates. They forget the least intervened (lfi), the most "
            "intervened (mfi), the oldest (fifo), the newest (filo), or any (uniform). Demonstrations always stay."
        }
        p { "The paper kept 500 of over 3,000 episodes. Only LFI matched keeping everything, and it reached 90% in half the updates." }
        .plots {
            (plot::lines("Unassisted success, with 95% intervals", ["updates", "%"], &labels, &curves.collect::<Vec<_>>()))
            (plot::lines("Intervention ratio", ["deployment", "% of steps"], &deployments.map(|round| round.to_string()).collect::<Vec<_>>(), &[workload]))
        }
        h2 { "Success by updates" }
        .scroll { table {
            tr { th { "Strategy" } @for label in &labels { th { (label) } } th { "90% after" } }
            @for outcome in &outcomes {
                tr { td { (outcome.strategy) } @for pooled in &outcome.by_updates { (pooled.cell()) } td { (needed(outcome)) } }
            }
        } }
    };
    Ok((findings, report))
}
