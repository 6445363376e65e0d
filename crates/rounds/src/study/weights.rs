//! What each class's weight is worth: each removed in turn, and the interventions' share swept.

use maud::{Html, html};
use serde::Serialize;
use tutelage_core::{Result, recipe::Recipe};
use tutelage_learn::Method;
use tutelage_memory::classes::Class;

use super::{Findings, Lab, Plan, cost::Work, lab::Pooled};
use crate::{
    percent,
    plot::{self, Series},
};

/// As in the paper, on the first round's episodes. The budget is that of `study sirius`.
pub const PLAN: Plan = Plan {
    name: "weights",
    adapt: |recipe| Recipe { rounds: 1, round_budget: 1.0, ..recipe },
    work_left,
    carry_out,
};

const RUN: &str = "deployment";
const REMOVALS: [(&str, Method); 4] = [
    ("none", Method::Sirius),
    ("demo", Method::SiriusWithout(Class::Demonstration)),
    ("intv", Method::SiriusWithout(Class::Intervention)),
    ("preintv", Method::SiriusWithout(Class::PreIntervention)),
];
const SHARES: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];

#[derive(Serialize)]
struct Outcome {
    name: String,
    #[serde(flatten)]
    pooled: Pooled,
}

/// Each one's label, method and intervention share: the removals, then the sweep.
fn trials(lab: &Lab) -> impl Iterator<Item = (String, Method, f64)> {
    let removals = REMOVALS.map(|(label, method)| (label.into(), method, lab.task.recipe.intervention_share));
    removals.into_iter().chain(SHARES.map(|share| (share.to_string(), Method::Sirius, share)))
}

fn work_left(lab: &Lab, seed: u32) -> Work {
    let recipe = &lab.task.recipe;
    let trials = trials(lab)
        .map(|(_, method, share)| lab.work_of_trial(seed, &format!("{method}-{share}"), recipe.updates));
    lab.work_of_rounds(lab.rounds_left(seed, RUN), Method::Sirius, Some(recipe.demos)) + trials.sum()
}

fn carry_out(lab: &Lab) -> Result<(Findings, Html)> {
    let by_seed = lab.for_each_seed(|seed| {
        let start = lab.rounds(seed, RUN, Method::Sirius, None)?[0].success_rate;
        let rates = trials(lab).map(|(_, method, intervention_share)| {
            let recipe = Recipe { intervention_share, ..lab.task.recipe.clone() };
            lab.trial(seed, &format!("{method}-{intervention_share}"), &lab.path(seed, RUN), method, recipe)
        });
        Ok((start, rates.collect::<Result<Vec<_>>>()?))
    })?;
    let start = lab.pool(by_seed.iter().map(|(start, _)| *start));
    let outcomes = trials(lab)
        .enumerate()
        .map(|(i, (name, ..))| Outcome { name, pooled: lab.pool(by_seed.iter().map(|(_, rates)| rates[i])) });
    let outcomes: Vec<_> = outcomes.collect();
    let (removed, shares) = outcomes.split_at(REMOVALS.len());
    let parts = [("Weight removed", removed), ("Intervention share", shares)];

    let lines = parts.iter().flat_map(|(title, outcomes)| {
        outcomes
            .iter()
            .map(move |outcome| format!("{title} {}: {}", outcome.name, percent(outcome.pooled.success_rate)))
    });
    let findings = Findings {
        json: serde_json::json!({ "demonstrations_alone": start, "removed": removed, "shares": shares }),
        lines: [format!("Demonstrations alone: {}", percent(start.success_rate))]
            .into_iter()
            .chain(lines)
            .collect(),
    };
    let report = html! {
        p {
            "The demonstrations alone give " strong { (percent(start.success_rate)) } ". That policy is deployed, and a new one is "
            "then trained on the same episodes, with the same updates, for each weighting. A class whose weight is removed "
            "counts as robot steps: demonstrations (demo), interventions (intv), or the steps that led to them (preintv)."
        }
        p { "The paper found that removing any of the three hurts, and that success peaks at a share of 0.5." }
        .plots {
            @for ((title, outcomes), draw) in parts.iter().zip([plot::dots, plot::lines]) {
                @let labels: Vec<_> = outcomes.iter().map(|outcome| outcome.name.clone()).collect();
                @let points = outcomes.iter().map(|outcome| outcome.pooled.point()).collect();
                (draw(title, [&title.to_lowercase(), "% success"], &labels, &[Series { name: String::new(), points }]))
            }
        }
        @for (title, outcomes) in parts {
            h2 { (title) }
            .scroll { table {
                tr { @for outcome in outcomes { th { (outcome.name) } } }
                tr { @for outcome in outcomes { (outcome.pooled.cell()) } }
            } }
        }
    };
    Ok((findings, report))
}
