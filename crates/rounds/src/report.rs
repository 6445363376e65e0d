//! A run's report: one HTML file that needs nothing else.

use maud::{DOCTYPE, Html, html};
use tutelage_core::recipe::Recipe;

use crate::{
    Data, Round, RunRecord,
    plot::{self, Point, Series},
    pour::Measures,
    run::EPISODES_PER_SEED,
};

const STYLE: &str = "
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2430; max-width: 980px; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2rem }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(340px, 1fr)); gap: 1.5rem }
figure { margin: 0 } figcaption { font-weight: 600 } svg { width: 100%; height: auto }
table { border-collapse: collapse } th, td { padding: .3rem .8rem; text-align: right; border-bottom: 1px solid #d8dde5 }
td { white-space: nowrap } .settings td { text-align: left; white-space: normal } .note { color: #566072 }
.legend span { margin-right: 1rem; white-space: nowrap; font-size: 14px } .scroll { overflow-x: auto }";

pub fn html(record: &RunRecord) -> String {
    let body = html! {
        @match &record.rounds[0].pouring {
            Some(measures) => (pouring(record, measures)),
            None => (rounds(record)),
        }
        (settings(&[("seed", record.seed.to_string()), ("controller", record.controller.clone()), ("model", record.model.to_string()), ("method", record.method.to_string())], &record.recipe))
    };
    page(&record.task, body)
}

pub(crate) fn settings(own: &[(&str, String)], recipe: &Recipe) -> Html {
    let recipe = serde_json::json!(recipe);
    html! {
        h2 { "Settings" }
        table.settings {
            @for (key, value) in own { tr { td { (key) } td { (value) } } }
            @for (key, value) in recipe.as_object().into_iter().flatten() { tr { td { (key) } td { (value) } } }
        }
    }
}

pub(crate) fn page(title: &str, body: Html) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Tutelage: " (title) }
                style { (Html::from_already_escaped_const(STYLE)) }
            }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub(crate) fn interval([low, high]: [f64; 2]) -> String {
    format!("{:.1}–{}", 100.0 * low, percent(high))
}

fn unseen_episodes(record: &RunRecord) -> String {
    let (episodes, first) = (record.recipe.eval_episodes, u64::from(record.seed) * EPISODES_PER_SEED);
    format!(
        "{episodes} episodes, evaluation seeds {first} onwards, which are used neither for training nor for selection"
    )
}

fn pouring(record: &RunRecord, measures: &Measures) -> Html {
    let round = &record.rounds[0];
    html! {
        p {
            "The policy picks and then pours as told in " strong { (percent(round.success_rate)) } " of episodes (95% interval "
            (interval(round.ci95)) "), from " (round.collected.episodes) " demonstrations."
        }
        p.note { "Measured on " (unseen_episodes(record)) ". A scripted user gives the commands. A person's figures would differ." }
        table.settings { @for (name, figure) in measures.rows() { tr { td { (name) } td { (figure) } } } }
    }
}

fn rounds(record: &RunRecord) -> Html {
    let rounds = &record.rounds;
    let (first, last) = (&rounds[0], &rounds[rounds.len() - 1]);
    html! {
        p {
            "The policy succeeds unassisted in " strong { (percent(last.success_rate)) } " of episodes after round " (last.round)
            ", and in " (percent(first.success_rate)) " from " (first.collected.episodes) " demonstrations alone."
        }
        p.note {
            "Each round's policy is measured on the same " (unseen_episodes(record)) ". They are run once unassisted, for success, "
            "and once under the scripted operator, for its workload. "
            @if record.data != Data::Deployment { "This run was never deployed, so it has no workload after round 0. " }
            @if record.demos_from.is_none() { "The demonstrations are scripted too. " }
            "A person's figures would differ."
        }
        .plots {
            (plot("Unassisted success, with 95% intervals", "%", rounds, |r| (100.0 * r.success_rate, Some(r.ci95.map(|end| 100.0 * end)))))
            (plot("Intervention ratio", "% of steps", rounds, |r| (100.0 * r.intervention_ratio, None)))
            (plot("Intervention frequency", "takeovers per episode", rounds, |r| (r.intervention_frequency, None)))
            (plot("Intervention length", "steps per takeover", rounds, |r| (r.intervention_length, None)))
        }
        h2 { "Rounds" }
        table {
            tr { @for heading in ["Round", "Episodes recorded", "Operator steps", "Policy in use", "Success", "95% interval", "Intervention ratio", "Physics faults", "Seconds"] { th { (heading) } } }
            @for round in rounds {
                tr {
                    td { (round.round) }
                    td { (round.collected.episodes) }
                    td { (round.collected.operator_steps()) }
                    td { "round " (round.policy_round) }
                    td { (percent(round.success_rate)) }
                    td { (interval(round.ci95)) }
                    td { (percent(round.intervention_ratio)) }
                    td { (round.physics_faults) }
                    td { (format!("{:.0}", round.seconds)) }
                }
            }
        }
    }
}

fn plot(title: &str, unit: &str, rounds: &[Round], point: impl Fn(&Round) -> Point) -> Html {
    let labels: Vec<_> = rounds.iter().map(|round| round.round.to_string()).collect();
    plot::lines(
        title,
        ["round", unit],
        &labels,
        &[Series { name: String::new(), points: rounds.iter().map(point).map(Some).collect() }],
    )
}
