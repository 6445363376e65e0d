//! An image to put rectangles, pictures and words on. Places are (x, y) from the top left.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use tutelage_camera::Picture;

pub type Colour = [u8; 3];

#[derive(Clone, Copy)]
pub struct Font(FontWeight, RasterHeight);

impl Font {
    pub const SMALL: Self = Self(FontWeight::Regular, RasterHeight::Size16);
    pub const LARGE: Self = Self(FontWeight::Bold, RasterHeight::Size24);

    pub const fn letter_width_px(self) -> usize {
        get_raster_width(self.0, self.1)
    }
}

pub struct Sheet {
    width_px: usize,
    pub pixels: Vec<Colour>,
}

impl Sheet {
    pub fn new([width_px, height_px]: [usize; 2], colour: Colour) -> Self {
        Self { width_px, pixels: vec![colour; width_px * height_px] }
    }

    pub fn fill(&mut self, [x, y]: [usize; 2], [width, height]: [usize; 2], colour: Colour) {
        for row in y..y + height {
            self.pixels[row * self.width_px + x..][..width].fill(colour);
        }
    }

    /// Each pixel is the mean of four, which smooths the edges.
    pub fn paste_halved(&mut self, [x, y]: [usize; 2], picture: &Picture) {
        for (row, pair) in picture.colour.chunks_exact(2 * picture.side_px).enumerate() {
            let (upper, lower) = pair.split_at(picture.side_px);
            let squares = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
            for (pixel, ([a, b], [c, d])) in
                self.pixels[(y + row) * self.width_px + x..].iter_mut().zip(squares)
            {
                *pixel = [0, 1, 2].map(|i| a[i].midpoint(b[i]).midpoint(c[i].midpoint(d[i])));
            }
        }
    }

    /// Stops at the right edge. A letter that the font lacks becomes a question mark.
    pub fn write(&mut self, [x, y]: [usize; 2], text: &str, font: Font, ink: Colour) {
        let glyph = |letter| get_raster(letter, font.0, font.1);
        let lefts = (x..=self.width_px - font.letter_width_px()).step_by(font.letter_width_px());
        for (glyph, left) in text.chars().filter_map(|letter| glyph(letter).or(glyph('?'))).zip(lefts) {
            for (row, covers) in glyph.rows().enumerate() {
                for (pixel, &cover) in self.pixels[(y + row) * self.width_px + left..].iter_mut().zip(covers)
                {
                    let share = f32::from(cover) / 255.0;
                    *pixel = [0, 1, 2]
                        .map(|i| (f32::from(pixel[i]) * (1.0 - share) + f32::from(ink[i]) * share) as u8);
                }
            }
        }
    }
}
