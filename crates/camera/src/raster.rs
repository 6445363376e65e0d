//! Fills triangles into a depth buffer, eight pixels at a time.
//!
//! Points are homogeneous: (x, y, depth) is seen x / depth pixels right of the image's centre and
//! y / depth below it. Coverage is decided on rays from the eye, so no triangle needs clipping.

use bevy::math::{Vec3, Vec3A};
use wide::{f32x8, i32x8};

use crate::{Part, Picture};

const LANES: usize = 8;

/// A colour and a part in one word, so that one masked write sets both.
#[derive(Clone, Copy)]
pub struct Paint(i32);

impl Paint {
    pub fn new(colour: Vec3A, part: Part) -> Self {
        let [red, green, blue] = (colour * 255.0 + 0.5).to_array().map(|channel| channel as u8);
        Self(i32::from_le_bytes([red, green, blue, part.0]))
    }
}

/// The first and last of the pixels that a triangle may cover.
#[derive(Clone, Copy)]
pub struct Window {
    pub columns: [usize; 2],
    pub rows: [usize; 2],
}

#[derive(Clone, Copy)]
struct Block {
    /// The reciprocal of depth, which is linear across a triangle's image.
    nearness: f32x8,
    paint: i32x8,
}

pub struct Raster {
    side_px: usize,
    /// Rows are padded to whole blocks.
    blocks: Vec<Block>,
    /// How far right of the centre each block's pixels are.
    offsets_px: Vec<f32x8>,
}

impl Raster {
    pub fn new(side_px: usize) -> Self {
        let offset = |column: usize| column as f32 - centre_px(side_px);
        let offsets = |first: usize| f32x8::from_array(std::array::from_fn(|lane| offset(first + lane)));
        let offsets_px: Vec<_> = (0..side_px).step_by(LANES).map(offsets).collect();
        let empty = Block { nearness: f32x8::ZERO, paint: i32x8::ZERO };
        Self { side_px, blocks: vec![empty; offsets_px.len() * side_px], offsets_px }
    }

    pub fn side_px(&self) -> usize {
        self.side_px
    }

    pub fn clear(&mut self, paint: Paint) {
        self.blocks.fill(Block { nearness: f32x8::ZERO, paint: i32x8::splat(paint.0) });
    }

    pub fn fill(&mut self, corners: [Vec3A; 3], window: Window, paint: Paint) {
        let paint = i32x8::splat(paint.0);
        self.scan(corners, window, |_, _| paint);
    }

    /// `paint_at` is given the share that each corner has in a point of the triangle.
    pub fn fill_with(&mut self, corners: [Vec3A; 3], window: Window, paint_at: impl Fn(Vec3) -> Paint) {
        self.scan(corners, window, |weights, shown| {
            let (weights, shown) = (weights.map(f32x8::to_array), shown.to_bitmask());
            i32x8::from_array(std::array::from_fn(|lane| {
                let weights = Vec3::from(weights.map(|lanes| lanes[lane]));
                if shown >> lane & 1 == 1 { paint_at(weights / weights.element_sum()).0 } else { 0 }
            }))
        });
    }

    #[inline]
    fn scan(&mut self, [a, b, c]: [Vec3A; 3], window: Window, paint: impl Fn([f32x8; 3], f32x8) -> i32x8) {
        // Written so that swapping the ends negates it exactly, which leaves no crack between neighbours.
        let edge = |from: Vec3A, to: Vec3A| (to - from).cross(to + from);
        let normal = (b - a).cross(c - a);
        let planes = [edge(b, c), edge(c, a), edge(a, b), normal / normal.dot(a)];
        let [per_column, per_row, at_centre] =
            [0, 1, 2].map(|axis| planes.map(|plane| f32x8::splat(plane[axis])));
        let across = window.columns[0] / LANES..window.columns[1] / LANES + 1;
        let offsets_px = &self.offsets_px[across.clone()];
        let mut down_px = f32x8::splat(window.rows[0] as f32 - centre_px(self.side_px));
        for row in window.rows[0]..window.rows[1] + 1 {
            let at_row = [0, 1, 2, 3].map(|i| per_row[i].mul_add(down_px, at_centre[i]));
            let blocks = &mut self.blocks[row * self.offsets_px.len() + across.start..][..offsets_px.len()];
            for (block, &right_px) in blocks.iter_mut().zip(offsets_px) {
                let [u, v, w, nearness] = [0, 1, 2, 3].map(|i| per_column[i].mul_add(right_px, at_row[i]));
                let shown = u.fast_min(v).fast_min(w).simd_ge(f32x8::ZERO) & nearness.simd_gt(block.nearness);
                block.nearness = shown.select(nearness, block.nearness);
                block.paint = bytemuck::cast::<_, i32x8>(shown).select(paint([u, v, w], shown), block.paint);
            }
            down_px += f32x8::ONE;
        }
    }

    pub fn develop(&self, picture: &mut Picture) {
        let Picture { side_px, colour, depth_m, parts } = picture;
        // The last block of a row spills into the next row, which is written afterwards.
        let pixels = self.side_px * self.side_px;
        colour.resize(pixels + LANES, [0; 3]);
        depth_m.resize(pixels + LANES, 0.0);
        parts.resize(pixels + LANES, Part::BACKGROUND);
        for (row, blocks) in self.blocks.chunks(self.offsets_px.len()).enumerate() {
            for (block, first) in blocks.iter().zip((row * self.side_px..).step_by(LANES)) {
                let paint = block.paint.to_array().map(i32::to_le_bytes);
                colour[first..][..LANES]
                    .copy_from_slice(&paint.map(|[red, green, blue, _]| [red, green, blue]));
                parts[first..][..LANES].copy_from_slice(&paint.map(|[.., part]| Part(part)));
                depth_m[first..][..LANES].copy_from_slice((f32x8::ONE / block.nearness).as_array());
            }
        }
        colour.truncate(pixels);
        depth_m.truncate(pixels);
        parts.truncate(pixels);
        *side_px = self.side_px;
    }
}

/// The row and column, perhaps between two, that the camera's axis passes through.
pub fn centre_px(side_px: usize) -> f32 {
    (side_px - 1) as f32 / 2.0
}
