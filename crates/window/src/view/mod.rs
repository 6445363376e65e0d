//! The 3D view. Bevy draws only what the person looks at; it works in the scene's own axes, z up.

mod insets;
mod markers;
mod orbit;
mod piece;
mod scenery;
mod shown;
mod studio;

use bevy::prelude::*;
pub(crate) use insets::Insets;
pub(crate) use orbit::Orbit;
pub use orbit::Preset;
pub(crate) use piece::Piece;
pub(crate) use shown::Shown;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Insets>()
        .add_systems(Startup, (studio::set_up, markers::spawn))
        .add_systems(Update, studio::apply_graphics)
        .add_systems(
            RunFixedMainLoop,
            (
                shown::update,
                scenery::rebuild,
                scenery::place,
                markers::place,
                orbit::place_camera,
                insets::draw,
            )
                .chain()
                .in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
        );
}
