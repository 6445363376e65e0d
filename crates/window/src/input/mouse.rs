//! The mouse: the right button steers the tool like a stick, and the others move the view.

use bevy::{
    input::mouse::{AccumulatedMouseScroll, MouseScrollPixelsPerLine},
    prelude::*,
};
use tutelage_operator::person::Motion;

use super::Attention;
use crate::view::Orbit;

/// This far from where the button went down is full deflection.
pub(crate) const STICK_PX: f32 = 110.0;
const DEAD_ZONE: f32 = 0.06;

#[derive(Default, Resource)]
pub(crate) struct Drag {
    /// The button that went down over the 3D view, and where.
    began: Option<(MouseButton, Vec2)>,
    cursor_px: Vec2,
}

impl Drag {
    /// Where the stick stands and where it is pushed to, while it is in use.
    pub fn stick_px(&self) -> Option<[Vec2; 2]> {
        let (_, from) = self.began.filter(|(button, _)| *button == MouseButton::Right)?;
        Some([from, from + (self.cursor_px - from).clamp_length_max(STICK_PX)])
    }

    pub(super) fn motion(&self) -> Motion {
        let push = self.stick_px().map_or(Vec2::ZERO, |[from, to]| (to - from) / STICK_PX);
        Motion { shift: Vec3::new(push.x, -push.y, 0.0), ..default() }.beyond(DEAD_ZONE)
    }
}

pub(super) fn read(
    window: Single<&Window>,
    (buttons, scroll): (Res<ButtonInput<MouseButton>>, Res<AccumulatedMouseScroll>),
    attention: Res<Attention>,
    mut drag: ResMut<Drag>,
    mut orbit: ResMut<Orbit>,
) {
    let cursor_px = window.cursor_position().unwrap_or(drag.cursor_px);
    let moved = (cursor_px - std::mem::replace(&mut drag.cursor_px, cursor_px)) / window.height();
    drag.began = drag.began.filter(|(button, _)| attention.has_focus && buttons.pressed(*button));
    match drag.began {
        Some((MouseButton::Left, _)) => orbit.swing(moved),
        Some((MouseButton::Middle, _)) => orbit.pan(moved),
        _ if attention.is_over_panel => return,
        None => drag.began = buttons.get_just_pressed().next().map(|&button| (button, cursor_px)),
        Some(_) => {}
    }
    orbit.zoom(scroll.to_lines(&MouseScrollPixelsPerLine::default()).delta.y);
}
