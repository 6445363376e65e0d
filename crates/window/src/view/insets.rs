//! What the sensor cameras see, drawn by their own rasteriser once for each control step.

use std::sync::Arc;

use bevy::{
    asset::RenderAssetUsages,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use tutelage_camera::{Canvas, Look, Picture};
use tutelage_core::seed::Seed;

use super::Shown;

const SIDE_PX: usize = 192;

#[derive(Resource)]
pub(crate) struct Insets {
    /// Of the scene's first cameras.
    pub images: [Handle<Image>; 2],
    canvas: Canvas,
    picture: Picture,
    /// Which staging, episode and step the images show.
    drawn: Option<(usize, Seed, usize)>,
}

pub(super) fn image(width: u32, height: u32, pixels: impl Iterator<Item = [u8; 3]>) -> Image {
    let size = Extent3d { width, height, depth_or_array_layers: 1 };
    let texels: Vec<_> = pixels.map(|[red, green, blue]| [red, green, blue, u8::MAX]).collect();
    Image::new(
        size,
        TextureDimension::D2,
        texels.into_flattened(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    )
}

impl FromWorld for Insets {
    fn from_world(world: &mut World) -> Self {
        let images = [(); 2].map(|()| world.add_asset(Image::default()));
        Self { images, canvas: Canvas::new(SIDE_PX), picture: Picture::default(), drawn: None }
    }
}

pub(super) fn draw(shown: Res<Shown>, insets: ResMut<Insets>, mut assets: ResMut<Assets<Image>>) {
    let (Shown { staging, seed, step, state }, Insets { images, canvas, picture, drawn }) =
        (&*shown, insets.into_inner());
    let instant = (Arc::as_ptr(staging).addr(), *seed, *step);
    // A real scene changes between steps too.
    if drawn.replace(instant) == Some(instant) && state.photos.is_empty() {
        return;
    }
    let (scene, look) = (&staging.task.scene, Look::of_episode(&staging.task, *seed));
    for (index, (camera, handle)) in scene.cameras.values().zip(images).enumerate() {
        if let Some(photo) = state.photos.get(index) {
            *picture = Picture::of_photo(photo);
        } else {
            canvas.begin(camera.in_world(state), camera.fovy_deg);
            staging.model.draw(scene, state, &look, canvas);
            canvas.develop(picture);
        }
        let drawn = image(picture.side_px as u32, picture.side_px as u32, picture.colour.iter().copied());
        assets.insert(&*handle, drawn).expect("the handle keeps its asset");
    }
}
