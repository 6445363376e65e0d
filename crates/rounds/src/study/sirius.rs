//! Sirius beside IWR, BC and IQL, round by round, and beside the same operator time spent on demonstrations.

use std::collections::BTreeMap;

use maud::{Html, html};
use serde::Serialize;
use tutelage_core::{Result, recipe::Recipe};
use tutelage_learn::Method;

use super::{Findings, Lab, Plan, cost::Work, lab::Pooled};
use crate::{
    Data, Round, percent,
    plot::{self, Series},
};

/// A third of so few demonstrations would buy a takeover or two a round, so a round gets as long as they all took.
pub const PLAN: Plan =
    Plan { name: "sirius", adapt: |recipe| Recipe { round_budget: 1.0, ..recipe }, work_left, carry_out };

const PAPER: &str = include_str!("../../../../assets/studies/sirius.toml");
/// Each arm's folder, title, method and episodes. The first leads, and the others share its round 0.
const ARMS: [(&str, &str, Method, Data); 5] = [
    ("sirius", "Sirius", Method::Sirius, Data::Deployment),
    ("iwr", "IWR", Method::Iwr, Data::Deployment),
    ("bc", "BC", Method::Bc, Data::Borrowed),
    ("iql", "IQL", Method::Iql, Data::Borrowed),
    ("demonstrations", "More demonstrations", Method::Bc, Data::Demonstrations),
];

#[derive(Serialize)]
struct Arm {
    method: &'static str,
    #[serde(skip)]
    title: &'static str,
    rounds: Vec<Outcome>,
}

#[derive(Serialize)]
struct Outcome {
    round: usize,
    #[serde(flatten)]
    pooled: Pooled,
    /// Up to and with this round, as a mean over the seeds.
    operator_steps: f64,
    /// For an arm that is deployed.
    intervention_ratio: Option<f64>,
    paper: Option<f64>,
}

fn work_left(lab: &Lab, seed: u32) -> Work {
    let arms = ARMS.iter().enumerate().map(|(index, &(name, _, method, data))| {
        let rounds = lab.rounds_left(seed, name).min(lab.task.recipe.rounds + usize::from(index == 0));
        lab.work_of_rounds(rounds, method, (data == Data::Deployment).then_some(lab.task.recipe.demos))
    });
    arms.sum()
}

fn carry_out(lab: &Lab) -> Result<(Findings, Html)> {
    let by_seed = lab.for_each_seed(|seed| {
        let arms = ARMS.iter().enumerate();
        arms.map(|(index, &(name, _, method, data))| {
            lab.rounds(seed, name, method, (index > 0).then(|| (lab.path(seed, ARMS[0].0), data)))
        })
        .collect::<Result<Vec<_>>>()
    })?;
    let papers: BTreeMap<String, BTreeMap<String, Vec<f64>>> =
        toml::from_str(PAPER).expect("the shipped figures parse");
    let arms = ARMS.iter().enumerate().map(|(index, &(method, title, _, data))| {
        let outcome = |round: usize| {
            let mean = |figure: &dyn Fn(&[Round]) -> f64| {
                by_seed.iter().map(|arms| figure(&arms[index])).sum::<f64>() / by_seed.len() as f64
            };
            Outcome {
                round,
                pooled: lab.pool(by_seed.iter().map(|arms| arms[index][round].success_rate)),
                operator_steps: mean(&|rounds| {
                    rounds[..=round].iter().map(|round| round.collected.operator_steps() as f64).sum()
                }),
                intervention_ratio: (data == Data::Deployment)
                    .then(|| mean(&|rounds| rounds[round].intervention_ratio)),
                paper: papers
                    .get(&lab.task.name)
                    .and_then(|paper| paper.get(method)?.get(round))
                    .filter(|rate| rate.is_finite())
                    .map(|rate| rate / 100.0),
            }
        };
        Arm { method, title, rounds: (0..=lab.task.recipe.rounds).map(outcome).collect() }
    });
    let arms: Vec<_> = arms.collect();
    let line = |arm: &Arm| {
        let rates: Vec<_> = arm.rounds.iter().map(|outcome| percent(outcome.pooled.success_rate)).collect();
        format!("{}: {}", arm.title, rates.join(", "))
    };
    Ok((
        Findings { json: serde_json::json!({ "methods": arms }), lines: arms.iter().map(line).collect() },
        report(&arms),
    ))
}

fn report(arms: &[Arm]) -> Html {
    let labels: Vec<_> = arms[0].rounds.iter().map(|outcome| outcome.round.to_string()).collect();
    let plot = |title, unit, point: fn(&Outcome) -> Option<plot::Point>| {
        let series = arms
            .iter()
            .map(|arm| Series { name: arm.title.into(), points: arm.rounds.iter().map(point).collect() });
        let series: Vec<_> = series.filter(|series| series.points.iter().any(Option::is_some)).collect();
        html! { @if !series.is_empty() { (plot::lines(title, ["round", unit], &labels, &series)) } }
    };
    html! {
        p {
            "Every method starts from the same policy, and gets the same updates and the same choice between checkpoints. "
            "Sirius and IWR each deploy their own policy, with the same budget of operator steps. BC and IQL train on what Sirius "
            "collected. The last spends Sirius's operator steps on more demonstrations. A round's last episode is finished, "
            "so the steps that were really spent differ a little."
        }
        .plots {
            (plot("Unassisted success, with 95% intervals", "%", |outcome| outcome.pooled.point()))
            (plot("The paper's success", "%", |outcome| Some((100.0 * outcome.paper?, None))))
            (plot("Intervention ratio", "% of steps", |outcome| Some((100.0 * outcome.intervention_ratio?, None))))
            (plot("Operator steps so far", "steps", |outcome| Some((outcome.operator_steps, None))))
        }
        h2 { "Success by round" }
        .scroll { table {
            tr { th { "Method" } @for label in &labels { th { "Round " (label) } } th { "The paper" } }
            @for arm in arms {
                tr {
                    td { (arm.title) }
                    @for outcome in &arm.rounds { (outcome.pooled.cell()) }
                    td { (arm.rounds.iter().map(|outcome| outcome.paper.map_or("–".into(), |rate| format!("{:.0}", 100.0 * rate))).collect::<Vec<_>>().join(" / ")) }
                }
            }
        } }
    }
}
