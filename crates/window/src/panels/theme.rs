//! Colours, sizes and the small widgets that several panels share.

use bevy::prelude::Result;
use bevy_egui::{
    EguiContexts,
    egui::{self, Align2, Color32, FontId, Frame, Margin, Rect, RichText, Stroke, TextStyle, Ui, Vec2, vec2},
};

pub const PAPER: Color32 = Color32::from_rgb(20, 22, 28);
pub const WELL: Color32 = Color32::from_rgb(12, 13, 17);
pub const RAISED: Color32 = Color32::from_rgb(40, 44, 55);
pub const TEXT: Color32 = Color32::from_rgb(232, 235, 241);
pub const FAINT: Color32 = Color32::from_rgb(158, 166, 182);
pub const ROBOT: Color32 = Color32::from_rgb(74, 158, 245);
pub const PERSON: Color32 = Color32::from_rgb(255, 176, 46);
pub const GOOD: Color32 = Color32::from_rgb(64, 200, 140);
pub const BAD: Color32 = Color32::from_rgb(245, 101, 101);
/// Between what floats over the view and the view's edge.
pub const INSET: f32 = 14.0;

pub fn apply(mut contexts: EguiContexts) -> Result {
    let context = contexts.ctx_mut()?;
    context.set_theme(egui::Theme::Dark);
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.global_style_mut(|style| {
        for (text, size) in [(TextStyle::Body, 14.0), (TextStyle::Button, 14.0), (TextStyle::Small, 12.0)] {
            style.text_styles.insert(text, FontId::proportional(size));
        }
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(8.0, 6.0);
        style.spacing.button_padding = vec2(10.0, 4.0);
        style.spacing.interact_size.y = 24.0;
        let visuals = &mut style.visuals;
        (visuals.window_fill, visuals.extreme_bg_color) = (PAPER, WELL);
        visuals.weak_text_color = Some(FAINT);
        visuals.selection.bg_fill = Color32::from_rgb(38, 98, 168);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.slider_trailing_fill = true;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = RAISED;
        let lit = RAISED.lerp_to_gamma(FAINT, 0.2);
        for (widget, fill) in [
            (&mut widgets.noninteractive, PAPER),
            (&mut widgets.inactive, RAISED),
            (&mut widgets.hovered, lit),
            (&mut widgets.active, lit),
            (&mut widgets.open, lit),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, TEXT);
            widget.corner_radius = 5.into();
        }
    });
    Ok(())
}

pub fn bar() -> Frame {
    Frame::new().fill(PAPER).inner_margin(Margin::symmetric(12, 8))
}

pub fn card() -> Frame {
    Frame::new().fill(PAPER.gamma_multiply(0.99)).corner_radius(8).inner_margin(10)
}

/// Floats against an edge or a corner of the view, and lets the mouse through to it.
pub fn over(view: Rect, name: &'static str, anchor: Align2) -> egui::Area {
    let place = anchor.pos_in_rect(&view.shrink(INSET));
    egui::Area::new(name.into()).pivot(anchor).fixed_pos(place).interactable(false).fade_in(false)
}

pub fn caption(text: impl Into<String>) -> RichText {
    RichText::new(text).small().color(FAINT)
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text.to_uppercase()).size(12.5).extra_letter_spacing(1.2).color(FAINT));
}

/// A button with its key beside its name.
pub fn keyed(name: &str, key: &str) -> egui::Button<'static> {
    egui::Button::new((
        name.to_owned(),
        RichText::new(format!(" {key} "))
            .monospace()
            .size(11.0)
            .color(TEXT)
            .background_color(WELL.gamma_multiply(0.6)),
    ))
}

/// Diagonal stripes, which mark the person's control without relying on colour.
pub fn hatch(ui: &Ui, area: Rect, spacing: f32, colour: Color32) {
    let painter = ui.painter().with_clip_rect(area);
    let run = Vec2::new(area.height() + spacing, -area.height() - spacing);
    for stripe in 0..((area.width() + run.x) / spacing) as usize + 1 {
        let foot = area.left_bottom() + vec2(stripe as f32 * spacing - run.x, spacing / 2.0);
        painter.line_segment([foot, foot + run], Stroke::new(spacing * 0.3, colour));
    }
}

/// A condition, ticked if it holds.
pub fn check(ui: &mut Ui, name: &str, holds: bool) {
    let (sign, colour) = if holds { ("☑", GOOD) } else { ("☐", FAINT) };
    ui.label(caption(format!("{sign}  {name}")).color(colour));
}
