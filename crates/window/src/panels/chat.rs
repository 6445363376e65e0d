//! The chat panel: what the robot sees with its box, the talk so far, and what it has been taught.

use std::sync::Arc;

use bevy::prelude::{Camera, GlobalTransform};
use bevy_egui::egui::{
    Align, Color32, ColorImage, CursorIcon, Frame, Image, Key, Layout, Rect, RichText, ScrollArea, Sense,
    Stroke, StrokeKind, TextEdit, TextureHandle, TextureOptions, Ui, Vec2, pos2,
};
use image::RgbImage;
use tutelage_core::start::Start;
use tutelage_dialogue::{Bounds, Kind};

use super::{Desk, theme::*};
use crate::{Order, chatting::Turn};

const THUMBNAIL: f32 = 56.0;
/// How near an object a click in the 3D view must be.
const REACH: f32 = 60.0;

#[derive(Default)]
pub(super) struct State {
    /// Each with the picture's owner, which keeps its address from being used again.
    textures: Vec<(Arc<dyn Send + Sync>, TextureHandle)>,
    /// The event being fixed, and its new answer.
    fixing: Option<(i64, String)>,
}

impl State {
    fn image(
        &mut self,
        ui: &Ui,
        owner: Arc<dyn Send + Sync>,
        picture: &RgbImage,
        side: f32,
    ) -> Image<'static> {
        self.textures.retain(|(owner, _)| Arc::strong_count(owner) > 1);
        let texture = match self.textures.iter().find(|(own, _)| Arc::ptr_eq(own, &owner)) {
            Some((_, texture)) => texture.id(),
            None => {
                let pixels =
                    ColorImage::from_rgb([picture.width() as usize, picture.height() as usize], picture);
                self.textures
                    .push_mut((owner, ui.ctx().load_texture("chat", pixels, TextureOptions::LINEAR)))
                    .1
                    .id()
            }
        };
        Image::new((texture, Vec2::splat(side))).corner_radius(4)
    }
}

pub(super) fn talk(ui: &mut Ui, desk: &mut Desk, state: &mut State) {
    picture(ui, desk, state);
    let chatting = &desk.chatting;
    ScrollArea::vertical().auto_shrink(false).stick_to_bottom(true).show(ui, |ui| {
        if chatting.turns.is_empty() {
            ui.label(caption(
                "Ask about something, or click it first. If the answer is wrong, say: No, it is …",
            ));
        }
        chatting.turns.iter().for_each(|turn| exchange(ui, turn, state));
        let work = [
            (chatting.is_busy(), "One moment"),
            (chatting.is_updating, "Updating the model in the background"),
        ];
        for (_, text) in work.into_iter().filter(|(is_on, _)| *is_on) {
            ui.horizontal(|ui| (ui.spinner(), ui.label(caption(text))));
        }
    });
}

fn picture(ui: &mut Ui, desk: &mut Desk, state: &mut State) {
    let side = ui.available_width();
    let Some(sight) = &desk.chatting.sight else { return ui.add_space(side) };
    let image = state.image(ui, sight.clone(), &sight.picture, side);
    let response = ui.add(image.sense(Sense::click())).on_hover_cursor(CursorIcon::Crosshair);
    let area = response.rect;
    let outline = |bounds: Bounds, stroke| {
        let corners = [[bounds.left, bounds.top], [bounds.right, bounds.bottom]];
        let corners = corners.map(|corner| area.lerp_inside(Vec2::from(corner)));
        ui.painter().with_clip_rect(area).rect_stroke(
            Rect::from_points(&corners),
            3,
            stroke,
            StrokeKind::Outside,
        );
    };
    sight
        .subjects
        .iter()
        .for_each(|subject| outline(subject.bounds, Stroke::new(1.0, Color32::from_black_alpha(70))));
    let pointed = desk.chatting.pointed.and_then(|place| sight.subject_at(place));
    if let Some(index) = pointed {
        outline(sight.subjects[index].bounds, Stroke::new(3.0, PERSON));
    } else if let Some(bounds) = desk.chatting.turns.last().and_then(|turn| turn.reply.bounds) {
        outline(bounds, Stroke::new(3.0, ROBOT));
    }
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
        desk.orders.write(Order::Point(((pointer - area.min) / side).into()));
    }
}

fn exchange(ui: &mut Ui, Turn { said, reply, recalled_crop, .. }: &Turn, state: &mut State) {
    ui.label(RichText::new(if said.is_empty() { "You point" } else { said }).size(13.0).color(PERSON));
    if let Some(question) =
        reply.question.as_ref().filter(|_| matches!(reply.kind, Kind::Recalled | Kind::Generated))
    {
        ui.label(caption(question).italics());
    }
    ui.label(RichText::new(&reply.text).size(13.0));
    if let Some((event, crop)) = reply.recalled.as_ref().zip(recalled_crop.as_ref()) {
        Frame::new().fill(RAISED).corner_radius(6).inner_margin(6).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.add(state.image(ui, crop.clone(), crop, THUMBNAIL));
                ui.vertical(|ui| {
                    ui.set_width(ui.available_width());
                    ui.spacing_mut().item_spacing.y = 2.0;
                    ui.label(caption(format!("Recalled event {}", event.id)).color(ROBOT));
                    ui.label(caption(&event.question));
                    ui.label(RichText::new(&event.answer).size(13.0));
                });
            });
        });
    }
    ui.add_space(4.0);
}

pub(super) fn taught(ui: &mut Ui, desk: &mut Desk, State { fixing, .. }: &mut State) {
    if desk.chatting.events.is_empty() {
        ui.label(caption("What you confirm or correct is listed here."));
    }
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for event in &desk.chatting.events {
            let about = event.object.as_ref().map_or_default(|object| format!(" ({object})"));
            let replaced = event.replaced_by.map_or_default(|newer| format!(", replaced by {newer}"));
            ui.label(caption(format!("Event {}{replaced}: {}{about}", event.id, event.question)));
            ui.horizontal(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                    if let Some((_, answer)) = fixing.as_mut().filter(|(id, _)| *id == event.id) {
                        // Save takes Edit's place, so that a double click deletes nothing.
                        let is_saved = ui.button("Save").clicked();
                        if ui.button("Delete").clicked() {
                            desk.orders.write(Order::DeleteEvent(event.id));
                        }
                        let field = ui.add(TextEdit::singleline(answer).desired_width(ui.available_width()));
                        if is_saved || field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
                            let fix =
                                (*answer != event.answer).then(|| Order::FixEvent(event.id, answer.clone()));
                            desk.orders.write_batch(fix);
                            *fixing = None;
                        }
                    } else {
                        if ui.button("Edit").clicked() {
                            *fixing = Some((event.id, event.answer.clone()));
                        }
                        ui.with_layout(Layout::top_down(Align::Min), |ui| ui.label(&event.answer));
                    }
                });
            });
            ui.separator();
        }
    });
}

/// A click on an object in the 3D view points to where the robot's camera has it.
pub(super) fn point_in_view(ui: &Ui, desk: &mut Desk, camera: (&Camera, GlobalTransform)) {
    let click = ui.input(|input| input.pointer.interact_pos().filter(|_| input.pointer.primary_clicked()));
    let (Some(click), scene, state) = (click, &desk.task.scene, &desk.shown.state) else { return };
    let gap = |place| {
        let on_screen = camera.0.world_to_viewport(&camera.1, place).ok()?;
        Some(click.distance(pos2(on_screen.x, on_screen.y) / ui.ctx().zoom_factor()))
            .filter(|&gap| gap < REACH)
    };
    let bodies = state.bodies.iter().zip(&scene.bodies);
    let loose = bodies.filter(|(now, body)| now.pose != Start::ABSENT && body.mass_kg.is_some());
    let near = loose.filter_map(|(now, _)| Some((gap(now.pose.translation)?, now.pose.translation)));
    if let Some((_, place)) = near.min_by(|a, b| a.0.total_cmp(&b.0)) {
        desk.orders.write(Order::Point(scene.cameras[0].share_of_picture(state, place).into()));
    }
}
