//! One episode's camera pictures as PNG files.

use std::{path::Path, sync::Arc};

use png::{BitDepth, ColorType};
use tutelage_camera::{CameraPlugin, Picture, Pictures};
use tutelage_core::{Result, files, seed::Seed, start::Start, step::Stepping, task::Task};

use crate::driver::{Driver, Help};

/// Sixteen bits of tenths of a millimetre reach 6.5 m.
const DEPTH_UNITS_PER_M: f32 = 10_000.0;

/// Plays the episode and writes `CAMERA-KIND-STEP.png` for every step.
pub fn save(
    task: &Arc<Task>,
    driver: &Driver,
    cameras: &CameraPlugin,
    seed: Seed,
    folder: &Path,
) -> Result<()> {
    let mut app = driver.app(task, Help::None);
    app.add_plugins(cameras.clone()).reset(Start::draw(task, seed));
    while app.episode().outcome.is_none() {
        let step = app.episode().steps();
        app.step();
        for (camera, picture) in task.scene.cameras.keys().zip(&app.world().resource::<Pictures>().0) {
            let camera = camera.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
            for (kind, png) in
                [("colour", colour(picture)), ("depth", depth(picture)), ("parts", parts(picture))]
            {
                files::create(&folder.join(format!("{camera}-{kind}-{step:04}.png")), &png)?;
            }
        }
    }
    Ok(())
}

fn colour(picture: &Picture) -> Vec<u8> {
    encode(picture, ColorType::Rgb, BitDepth::Eight, picture.colour.as_flattened())
}

fn depth(picture: &Picture) -> Vec<u8> {
    let units = picture.depth_m.iter().map(|depth_m| (depth_m * DEPTH_UNITS_PER_M).round() as u16);
    encode(
        picture,
        ColorType::Grayscale,
        BitDepth::Sixteen,
        &units.flat_map(u16::to_be_bytes).collect::<Vec<_>>(),
    )
}

fn parts(picture: &Picture) -> Vec<u8> {
    let numbers: Vec<_> = picture.parts.iter().map(|part| part.0).collect();
    encode(picture, ColorType::Indexed, BitDepth::Eight, &numbers)
}

fn encode(picture: &Picture, kind: ColorType, depth: BitDepth, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.side_px as u32, picture.side_px as u32);
    encoder.set_color(kind);
    encoder.set_depth(depth);
    if kind == ColorType::Indexed {
        // Large odd strides give neighbouring numbers unlike colours, and no two the same.
        let colours =
            (0..=u8::MAX).flat_map(|number| [199, 151, 83].map(|stride| number.wrapping_mul(stride)));
        encoder.set_palette(colours.collect::<Vec<_>>());
    }
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
    written.expect("the pixels fill the picture");
    bytes
}
