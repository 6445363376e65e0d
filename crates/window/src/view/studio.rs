//! The camera, the lights, and how finely they are drawn.

use bevy::{
    core_pipeline::tonemapping::Tonemapping,
    light::{
        CascadeShadowConfigBuilder, DirectionalLightShadowMap, ShadowFilteringMethod,
        cluster::{ClusterConfig, GlobalClusterSettings},
    },
    prelude::*,
    render::renderer::RenderAdapterInfo,
};

use super::orbit::FIELD_OF_VIEW_RAD;
use crate::settings::{Graphics, Settings};

const BACKDROP: Color = Color::srgb(0.125, 0.14, 0.175);

pub(super) fn set_up(mut commands: Commands, mut clusters: ResMut<GlobalClusterSettings>) {
    // There are no point lights to sort, so the compute passes that would do it are wasted.
    clusters.gpu_clustering = None;
    commands.insert_resource(ClearColor(BACKDROP));
    commands.insert_resource(GlobalAmbientLight {
        color: Color::srgb(0.92, 0.95, 1.0),
        brightness: 420.0,
        ..default()
    });
    commands.spawn((
        Camera3d::default(),
        Projection::from(PerspectiveProjection { fov: FIELD_OF_VIEW_RAD, near: 0.02, ..default() }),
        Tonemapping::None,
        ClusterConfig::Single,
        DistanceFog { color: BACKDROP, falloff: FogFalloff::Linear { start: 2.5, end: 5.2 }, ..default() },
    ));
    let from = |x, y, z| Transform::from_xyz(x, y, z).looking_at(Vec3::ZERO, Vec3::Z);
    let (warm, cool) = (Color::srgb(1.0, 0.98, 0.95), Color::srgb(0.88, 0.93, 1.0));
    commands.spawn((
        DirectionalLight {
            illuminance: 1800.0,
            color: warm,
            shadow_maps_enabled: true,
            shadow_depth_bias: 0.004,
            ..default()
        },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 3.6, ..default() }.build(),
        from(0.25, -0.2, 1.0),
    ));
    commands
        .spawn((DirectionalLight { illuminance: 1000.0, color: cool, ..default() }, from(1.0, 0.8, 0.35)));
}

pub(super) fn apply_graphics(
    mut commands: Commands,
    settings: Res<Settings>,
    adapter: Res<RenderAdapterInfo>,
    camera: Single<Entity, With<Camera3d>>,
    mut applied: Local<Option<Graphics>>,
) {
    if applied.replace(settings.graphics) == Some(settings.graphics) {
        return;
    }
    let is_fast = match settings.graphics {
        // Bevy does not export the enum of adapter kinds.
        Graphics::Automatic => format!("{:?}", adapter.device_type) == "Cpu",
        chosen => chosen == Graphics::Fast,
    };
    let (edges, shadows, size) = if is_fast {
        (Msaa::Off, ShadowFilteringMethod::Hardware2x2, 1024)
    } else {
        (Msaa::Sample4, ShadowFilteringMethod::Gaussian, 4096)
    };
    commands.entity(*camera).insert((edges, shadows));
    commands.insert_resource(DirectionalLightShadowMap { size });
}
