//! An entity for each piece of the robot and the scene. Poses are copied to them, never back.

use std::sync::{Arc, Weak};

use bevy::prelude::*;

use super::Shown;
use crate::staging::Staging;

#[derive(Component)]
pub(super) struct OnSurface(usize);

pub(super) fn rebuild(
    mut commands: Commands,
    shown: Res<Shown>,
    mut built: Local<Weak<Staging>>,
    old: Query<Entity, With<OnSurface>>,
    (mut meshes, mut images, mut materials): (
        ResMut<Assets<Mesh>>,
        ResMut<Assets<Image>>,
        ResMut<Assets<StandardMaterial>>,
    ),
) {
    if built.as_ptr() == Arc::as_ptr(&shown.staging) {
        return;
    }
    *built = Arc::downgrade(&shown.staging);
    old.iter().for_each(|entity| commands.entity(entity).despawn());
    let finish = StandardMaterial { perceptual_roughness: 0.55, reflectance: 0.35, ..default() };
    let plain = materials.add(finish.clone());
    for piece in &shown.staging.pieces {
        let material = piece.label.clone().map_or(plain.clone(), |label| {
            materials.add(StandardMaterial { base_color_texture: Some(images.add(label)), ..finish.clone() })
        });
        commands.spawn((
            OnSurface(piece.surface),
            Mesh3d(meshes.add(piece.mesh.clone())),
            MeshMaterial3d(material),
        ));
    }
}

pub(super) fn place(shown: Res<Shown>, mut pieces: Query<(&OnSurface, &mut Transform)>) {
    let poses: Vec<_> = shown.staging.model.poses(&shown.staging.task.scene, &shown.state).collect();
    for (OnSurface(surface), mut transform) in &mut pieces {
        let pose = poses[*surface];
        transform.set_if_neq(Transform::from_translation(pose.translation).with_rotation(pose.rotation));
    }
}
