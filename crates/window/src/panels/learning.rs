//! Training's progress, and plots of loss, success and the person's share of the work.

use bevy_egui::egui::{Align, Button, Color32, Layout, RichText, Sense, Ui, vec2};
use egui_plot::{Line, Plot, Points};
use tutelage_rounds::collect::Totals;

use super::{Desk, theme::*};
use crate::{Order, library::Entry};

/// Each point is over this many episodes, and the plots go back no further than [`PLOTTED`].
const SMOOTHING: usize = 10;
const PLOTTED: usize = 200;
const PLOT_HEIGHT: f32 = 50.0;

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    ui.horizontal(|ui| {
        heading(ui, "Learning");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let can_train = !desk.learning.is_busy() && !desk.library.entries.is_empty();
            desk.on_click(ui.add_enabled(can_train, Button::new("Train now")), Order::Train);
            ui.checkbox(&mut desk.settings.learn_while_working, "Auto")
                .on_hover_text("Train after each saved episode in which you had control");
            ui.checkbox(&mut desk.settings.calls_for_help, "Calls").on_hover_text(desk.calling.status());
        });
    });
    let (losses, updates) = (&desk.learning.losses, desk.learning.updates);
    let done = losses.last().map_or_default(|point| point.update);
    let status = match &desk.learning.verdict {
        Some(verdict) => verdict.clone(),
        None if !desk.learning.is_busy() => {
            "Take over or demonstrate, and the robot learns from it while it works.".into()
        }
        None if done < updates => format!("Training in the background: {done} of {updates} updates."),
        None => "Trying the new policy in simulation.".into(),
    };
    ui.allocate_ui(vec2(ui.available_width(), 30.0), |ui| {
        ui.set_min_height(30.0);
        ui.label(RichText::new(status).small());
    });

    let points: Vec<_> = losses.iter().map(|point| [point.update as f64, point.loss.into()]).collect();
    plot(ui, "Loss", |loss| format!("{loss:.3}"), TEXT, points, [updates as f64, 0.0]);
    let deployed = desk.library.entries.iter().rev().filter(|entry| entry.totals.demonstration_steps == 0);
    let mut deployed: Vec<_> = deployed.take(PLOTTED).collect();
    deployed.reverse();
    let percent = |share: f64| format!("{:.0}%", 100.0 * share);
    let alone = smoothed(&deployed, |totals| (usize::from(totals.successes > 0 && totals.takeovers == 0), 1));
    plot(ui, "Success without help", percent, GOOD, alone, [SMOOTHING as f64, 1.0]);
    let helped = smoothed(&deployed, |totals| (totals.intervention_steps, totals.steps));
    plot(ui, "Intervention ratio", percent, PERSON, helped, [SMOOTHING as f64, 0.2]);
}

/// At each episode, the sum of the last few parts over the sum of their wholes.
fn smoothed(entries: &[&Entry], part_and_whole: impl Fn(&Totals) -> (usize, usize)) -> Vec<[f64; 2]> {
    let point = |end: usize| {
        let recent =
            entries[end.saturating_sub(SMOOTHING)..end].iter().map(|entry| part_and_whole(&entry.totals));
        let (part, whole) =
            recent.fold((0, 0), |(parts, wholes), (part, whole)| (parts + part, wholes + whole));
        [end as f64, part as f64 / whole as f64]
    };
    (1..=entries.len()).map(point).collect()
}

/// The axes start at zero and reach at least to `corner`.
fn plot(
    ui: &mut Ui,
    name: &str,
    format: impl Fn(f64) -> String,
    colour: Color32,
    points: Vec<[f64; 2]>,
    corner: [f64; 2],
) {
    let latest = points.last().copied();
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.horizontal(|ui| {
            ui.label(caption(name));
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                ui.label(
                    caption(latest.map_or("no data yet".into(), |[_, value]| format(value)))
                        .color(latest.map_or(FAINT, |_| colour)),
                )
            });
        });
        Plot::new(name)
            .height(PLOT_HEIGHT)
            .min_size(vec2(0.0, PLOT_HEIGHT))
            .sense(Sense::hover())
            .allow_zoom(false)
            .allow_scroll(false)
            .show_axes(false)
            .show_grid(false)
            .show_x(false)
            .show_y(false)
            .set_margin_fraction(vec2(0.02, 0.12))
            .include_x(1.0)
            .include_y(0.0)
            .include_x(corner[0])
            .include_y(corner[1])
            .show(ui, |plot| {
                plot.line(Line::new(name, points).color(colour).width(1.6).fill(0.0).fill_alpha(0.04));
                plot.points(Points::new(name, Vec::from_iter(latest)).color(colour).radius(2.5));
            });
    });
}
