//! News and problems, over the foot of the view.

use bevy_egui::egui::{Align2, Rect, RichText, ScrollArea, Stroke, Ui};

use super::theme::*;
use crate::Notices;

pub fn show(ui: &Ui, view: Rect, notices: &mut Notices) {
    if notices.problems.is_empty() && notices.news().is_none() {
        return;
    }
    over(view, "notices", Align2::CENTER_BOTTOM).interactable(true).show(ui.ctx(), |ui| {
        ui.set_max_width(view.width() - 420.0);
        notices.problems.retain(|(subject, problem)| {
            let dismissed = card().fill(PAPER).stroke(Stroke::new(1.5, BAD)).show(ui, |ui| {
                ui.label(RichText::new(format!("⚠ {}", subject.heading())).size(16.0).color(BAD));
                // A fixed width keeps a parser's caret under the place that it points at.
                let text = RichText::new(problem).monospace().size(12.0);
                ScrollArea::vertical()
                    .id_salt(subject.heading())
                    .min_scrolled_height(160.0)
                    .max_height(160.0)
                    .show(ui, |ui| ui.label(text));
                ui.button("Dismiss").clicked()
            });
            !dismissed.inner
        });
        if let Some(news) = notices.news() {
            card().show(ui, |ui| ui.label(news));
        }
    });
}
