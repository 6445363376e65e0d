//! The command box, the robot's reply, and over the view what it sees and where it means to go.

use std::f32::consts::TAU;

use bevy::{
    math::{Vec2, Vec3},
    prelude::{Camera, GlobalTransform},
};
use bevy_egui::egui::{
    Align, Align2, FontId, Key, Layout, Pos2, Rect, RichText, Shape, Stroke, TextEdit, Ui, pos2, vec2,
};
use tutelage_core::pouring::Act;

use super::{Desk, theme::*};
use crate::Order;

const MAX_COMMAND_CHARS: usize = 1000;
const RING_RADIUS_M: f32 = 0.115;
const CUP_RING_RADIUS_M: f32 = 0.06;

#[derive(Default)]
pub(super) struct Draft(String);

pub(super) fn command_box(ui: &mut Ui, desk: &mut Desk, Draft(draft): &mut Draft) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            desk.on_click(ui.button("New scene"), Order::Keep);
            desk.on_click(ui.button("Reset"), Order::Retry);
            let hint = if desk.task.pour.is_some() {
                let mut is_scripted = !desk.conversation.has_person;
                let tick = ui.checkbox(&mut is_scripted, "Scripted user");
                desk.on_click(tick, Order::ScriptCommands(is_scripted));
                "Press / and type a command, such as: pour half into the red bowl"
            } else {
                "Press / and ask, such as: what is that?"
            };
            let field = TextEdit::singleline(draft)
                .hint_text(hint)
                .char_limit(MAX_COMMAND_CHARS)
                .margin(vec2(8.0, 4.0));
            let field = ui.add(field.desired_width(ui.available_width()));
            if field.lost_focus()
                && ui.input(|input| input.key_pressed(Key::Enter))
                && !draft.trim().is_empty()
            {
                desk.orders.write(Order::Say(std::mem::take(draft).trim().into()));
                // An answer usually follows. After an order, the keys must be free for a takeover.
                if desk.task.show.is_some() {
                    field.request_focus();
                }
            } else if !ui.ctx().text_edit_focused() && ui.input(|input| input.key_pressed(Key::Slash)) {
                field.request_focus();
            }
        });
    });
}

/// The latest command on screen, the reply to it, and how far it has got.
pub(super) fn exchange(ui: &mut Ui, desk: &Desk) {
    let reviewed = desk.review.shown.as_ref().filter(|_| desk.review.is_open);
    let commands = reviewed.map_or(&desk.episode.commands, |shown| &shown.clip.episode.commands);
    let Some(given) = commands.iter().rfind(|given| given.step <= desk.shown.step) else { return };
    ui.separator();
    ui.label(RichText::new(format!("“{}”", given.text)).size(13.0).italics());
    if let Some(reply) =
        desk.conversation.reply.as_ref().filter(|reply| reviewed.is_none() && !reply.text.is_empty())
    {
        ui.label(RichText::new(&reply.text).size(13.0).color(if reply.is_question { PERSON } else { ROBOT }));
    }
    if let Some(goal) = &given.goal {
        let (scene, state) = (&desk.shown.staging.task.scene, &desk.shown.state);
        if goal.act != Act::Pick {
            let poured = goal.poured(scene, state);
            ui.label(caption(format!(
                "{} of {} balls poured, {} in the bowl",
                poured.poured, poured.held_before, poured.in_target
            )));
        }
        check(ui, "done", goal.is_met(scene, state));
    }
}

pub(super) fn overlay(ui: &Ui, view: Rect, desk: &Desk, camera: (&Camera, GlobalTransform)) {
    let (task, zoom) = (&desk.task, ui.ctx().zoom_factor());
    let (Some(table), Some(reply), false) = (&task.pour, &desk.conversation.reply, desk.review.is_open)
    else {
        return;
    };
    let on_screen = |point: Vec3| {
        camera.0.world_to_viewport(&camera.1, point).ok().map(|place| pos2(place.x, place.y) / zoom)
    };
    let painter = ui.painter().with_clip_rect(view);
    let path: Vec<Pos2> = desk.conversation.path.iter().filter_map(|&point| on_screen(point)).collect();
    painter.extend(Shape::dashed_line(&path, Stroke::new(2.0, ROBOT), 7.0, 4.0));

    let table_top_m = table.top_m(&task.scene);
    for (index, (candidate, attention)) in reply.seen.iter().enumerate() {
        let (object, is_target) = (candidate.appearance.likeliest(), reply.target == Some(index));
        let centre = (task.scene.robot.world_from_base * candidate.place_m.extend(0.0)).with_z(table_top_m);
        let radius_m = if object.is_cup() { CUP_RING_RADIUS_M } else { RING_RADIUS_M };
        let around = (0..40).map(|step| Vec2::from_angle(TAU * step as f32 / 40.0).extend(0.0) * radius_m);
        let ring: Vec<_> = around.filter_map(|offset| on_screen(centre + offset)).collect();
        let Some(foot) = ring.iter().copied().max_by(|a, b| a.y.total_cmp(&b.y)) else { continue };
        let (colour, fill) =
            if is_target { (ROBOT, ROBOT) } else { (PAPER.gamma_multiply(0.5), PAPER.gamma_multiply(0.85)) };
        painter.add(Shape::closed_line(ring, Stroke::new(1.0 + 2.5 * attention, colour)));
        let ink = if is_target { WELL } else { TEXT };
        let text = painter.layout_no_wrap(
            format!("{object}  {:.0}%", 100.0 * attention),
            FontId::proportional(11.5),
            ink,
        );
        let area = Align2::CENTER_TOP.anchor_size(foot + vec2(0.0, 5.0), text.size());
        painter.rect_filled(area.expand2(vec2(5.0, 2.0)), 4, fill);
        painter.galley(area.min, text, ink);
    }
}
