//! A user's own picture, and pictures as the store and an endpoint take them.

use std::{io::Cursor, path::Path};

use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Limits, RgbImage, Rgba,
    RgbaImage, imageops,
};
use tutelage_core::{Error, Result, files};

const MAX_FILE_MEGABYTES: u64 = 256;
const MAX_MEGAPIXELS: u64 = 250;
/// A picture is kept at most this large, which leaves the model's full 512 px for a subject that fills a third of it.
const KEPT_SIDE_PX: u32 = 1536;
const MIN_SIDE_PX: u32 = 16;

/// Upright, in colour, and on white where it was transparent.
pub fn read(path: &Path) -> Result<RgbImage> {
    let picture = decode(&files::read(path, MAX_FILE_MEGABYTES)?).map_err(|cause| match cause {
        ImageError::Limits(_) => {
            Error::input(path.display(), format_args!("has over {MAX_MEGAPIXELS} megapixels; scale it down"))
        }
        _ => Error::input(
            path.display(),
            format_args!("is not a whole JPEG, PNG or WebP image ({cause}); save it as one"),
        ),
    })?;
    if picture.width().min(picture.height()) < MIN_SIDE_PX {
        return Err(Error::input(
            path.display(),
            format_args!(
                "is too small or narrow to show anything; give one of at least {MIN_SIDE_PX} px a side"
            ),
        ));
    }
    Ok(picture)
}

pub(crate) fn decode(bytes: &[u8]) -> ImageResult<RgbImage> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(4_000_000 * MAX_MEGAPIXELS);
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder()?;
    let ((width, height), orientation) = (decoder.dimensions(), decoder.orientation()?);
    limits.reserve(decoder.total_bytes().max(4 * u64::from(width) * u64::from(height)))?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    if width.max(height) > KEPT_SIDE_PX {
        picture = picture.thumbnail(KEPT_SIDE_PX, KEPT_SIDE_PX);
    }
    picture.apply_orientation(orientation);
    let mut paper = RgbaImage::from_pixel(picture.width(), picture.height(), Rgba([u8::MAX; 4]));
    imageops::overlay(&mut paper, &picture.into_rgba8(), 0, 0);
    Ok(DynamicImage::from(paper).into_rgb8())
}

pub(crate) fn encode(picture: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).expect("writing to memory succeeds");
    bytes.into_inner()
}

pub fn png(picture: &RgbImage) -> Vec<u8> {
    encode(picture, ImageFormat::Png)
}
