//! Camera messages as the square pictures that a policy expects.

use std::io::Cursor;

use image::{
    ImageFormat, ImageReader, Limits, RgbImage,
    imageops::{crop_imm, thumbnail},
};
use tutelage_core::state::Photo;

use crate::messages::{CompressedImage, Image};

const MAX_SIDE_PX: u32 = 8192;

pub fn from_raw(message: &Image, side_px: usize) -> Result<Photo, String> {
    let (size, channels) = match message.encoding.as_str() {
        "rgb8" => (3, [0, 1, 2]),
        "bgr8" => (3, [2, 1, 0]),
        "rgba8" => (4, [0, 1, 2]),
        "bgra8" => (4, [2, 1, 0]),
        "mono8" => (1, [0; 3]),
        other => {
            return Err(format!("its encoding is {other:.40}; publish rgb8, bgr8, rgba8, bgra8 or mono8"));
        }
    };
    let [width, height, step] = [message.width, message.height, message.step].map(u64::from);
    if step < width * size
        || (message.data.len() as u64) < step * height
        || message.width.max(message.height) > MAX_SIDE_PX
    {
        return Err(format!(
            "its {} bytes are no picture of {width} by {height}, up to {MAX_SIDE_PX} a side",
            message.data.len()
        ));
    }
    let pixel = |x, y| {
        channels
            .map(|channel| message.data[(u64::from(y) * step + u64::from(x) * size) as usize + channel])
            .into()
    };
    squared(&RgbImage::from_fn(message.width, message.height, pixel), side_px)
}

pub fn from_compressed(message: &CompressedImage, side_px: usize) -> Result<Photo, String> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        format!("it is no JPEG or PNG of up to {MAX_SIDE_PX} a side: {cause}")
    };
    let mut reader = ImageReader::new(Cursor::new(&message.data))
        .with_guessed_format()
        .map_err(|cause| unreadable(&cause))?;
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE_PX), Some(MAX_SIDE_PX));
    reader.limits(limits);
    squared(&reader.decode().map_err(|cause| unreadable(&cause))?.into_rgb8(), side_px)
}

/// The middle square, which keeps the vertical field of view of a picture that is wider than high.
fn squared(picture: &RgbImage, side_px: usize) -> Result<Photo, String> {
    let (width, height) = picture.dimensions();
    let side = Some(width.min(height)).filter(|&side| side > 0).ok_or("its picture is empty")?;
    let middle = crop_imm(picture, (width - side) / 2, (height - side) / 2, side, side);
    Ok(encode(&thumbnail(&*middle, side_px as u32, side_px as u32)).into())
}

pub fn encode(picture: &RgbImage) -> Vec<u8> {
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png).expect("writing to memory succeeds");
    png.into_inner()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_picture_of_the_wanted_size_is_kept_exactly() {
        let data: Vec<_> = (0..8 * 8 * 3).map(|i| (i * 37) as u8).collect();
        let message =
            Image { width: 8, height: 8, step: 24, encoding: "rgb8".into(), data, ..Image::default() };
        assert_eq!(
            image::load_from_memory(&from_raw(&message, 8).unwrap()).unwrap().into_bytes(),
            message.data
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_message_gives_a_square_or_a_reason(
            sizes in prop::array::uniform3(prop_oneof![4 => 0u32..12, 1 => any::<u32>()]),
            encoding in prop::sample::select(&["rgb8", "bgra8", "mono8", "16UC1"]),
            data in prop::collection::vec(any::<u8>(), 0..200),
        ) {
            let [width, height, step] = sizes;
            let compressed = CompressedImage { data: data.clone(), ..Default::default() };
            prop_assert!(from_compressed(&compressed, 8).is_err());
            if let Ok(photo) = from_raw(&Image { width, height, step, encoding: encoding.into(), data, ..Image::default() }, 8) {
                prop_assert_eq!(image::load_from_memory(&photo).unwrap().into_rgb8().dimensions(), (8, 8));
            }
        }
    }
}
