//! Depth cues: a plumb line from the tool, or from the part that it holds, to a ring on what is beneath.

use std::f32::consts::FRAC_PI_2;

use bevy::{light::NotShadowCaster, prelude::*};

use super::Shown;

const COLOUR: Color = Color::srgb(0.0, 0.72, 0.95);
const RING_RADIUS_M: f32 = 0.009;
const THICKNESS_M: f32 = 0.0009;

#[derive(Component)]
pub(super) enum Marker {
    Line,
    Ring,
}

pub(super) fn spawn(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let material =
        MeshMaterial3d(materials.add(StandardMaterial { base_color: COLOUR, unlit: true, ..default() }));
    let ring = Mesh::from(Torus { minor_radius: 1.4 * THICKNESS_M, major_radius: RING_RADIUS_M });
    for (marker, mesh) in [(Marker::Line, Cylinder::new(0.7 * THICKNESS_M, 1.0).into()), (Marker::Ring, ring)]
    {
        let upright = mesh.rotated_by(Quat::from_rotation_x(FRAC_PI_2));
        commands.spawn((marker, Mesh3d(meshes.add(upright)), material.clone(), NotShadowCaster));
    }
}

impl Shown {
    /// Where the plumb line hangs from, and how long it is.
    pub fn plumb_line(&self) -> (Vec3, f32) {
        let (state, scene) = (&self.state, &self.staging.task.scene);
        let from = state.held.map_or(state.tool, |held| state.bodies[held].pose).translation;
        let others = scene
            .bodies
            .iter()
            .zip(&state.bodies)
            .enumerate()
            .filter(|(index, (body, _))| Some(*index) != state.held && body.starts_in.is_none());
        let drops = others
            .flat_map(|(_, (body, at))| body.solids.iter().filter_map(|solid| solid.drop_m(at.pose, from)));
        (from, drops.fold(from.z.max(0.0), f32::min))
    }
}

pub(super) fn place(shown: Res<Shown>, mut markers: Query<(&Marker, &mut Transform)>) {
    let (from, drop_m) = shown.plumb_line();
    for (marker, mut transform) in &mut markers {
        *transform = match marker {
            Marker::Line => Transform::from_translation(from - Vec3::Z * drop_m / 2.0)
                .with_scale(Vec3::ONE.with_z(drop_m.max(THICKNESS_M))),
            Marker::Ring => Transform::from_translation(from - Vec3::Z * (drop_m - THICKNESS_M)),
        };
    }
}
