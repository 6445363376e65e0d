//! GIF encoding with one palette, in which a frame stores only what has changed.

use std::collections::HashMap;

use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};

use super::sheet::Colour;

/// The palette entry that leaves a pixel as it was.
const UNCHANGED: u8 = 127;
/// Within detail, a colour this near on each channel will do if it compresses better.
const TOLERANCE: u8 = 12;
/// A run this long is a plain area, where the tolerance would leave visible trails.
const PLAIN_RUN_PX: usize = 12;
/// NeuQuant learns from one pixel in this many.
const SAMPLING: i32 = 3;

pub struct Animation {
    encoder: Encoder<Vec<u8>>,
    size_px: [u16; 2],
    palette: Vec<Colour>,
    entries: HashMap<Colour, u8>,
    shown: Vec<u8>,
}

impl Animation {
    /// The palette has the `exact` colours, and for the rest whatever suits the `samples`.
    pub fn new(
        size_px: [usize; 2],
        mut samples: Vec<Colour>,
        exact: &[Colour],
    ) -> Result<Self, EncodingError> {
        // Otherwise the large plain areas would take most of the palette.
        samples.dedup();
        let opaque: Vec<u8> =
            samples.iter().flat_map(|&[red, green, blue]| [red, green, blue, u8::MAX]).collect();
        let learned = NeuQuant::new(SAMPLING, usize::from(UNCHANGED) - exact.len(), &opaque).color_map_rgb();
        let palette = [exact, learned.as_chunks().0].concat();
        let size_px = size_px.map(|length| length as u16);
        let with_unchanged = [palette.as_flattened(), &[0; 3]].concat();
        let mut encoder = Encoder::new(Vec::new(), size_px[0], size_px[1], &with_unchanged)?;
        encoder.set_repeat(Repeat::Infinite)?;
        Ok(Self { encoder, size_px, palette, entries: HashMap::new(), shown: Vec::new() })
    }

    pub fn add(&mut self, pixels: &[Colour], duration_s: f32) -> Result<(), EncodingError> {
        self.shown.resize(pixels.len(), UNCHANGED);
        let mut changes = Vec::with_capacity(pixels.len());
        for run in pixels.chunk_by(|a, b| a == b) {
            let entry = self.entry(run[0]);
            let will_do = |other: u8| {
                let near = |colour: &Colour| (0..3).all(|i| colour[i].abs_diff(run[0][i]) <= TOLERANCE);
                other == entry
                    || run.len() < PLAIN_RUN_PX && self.palette.get(usize::from(other)).is_some_and(near)
            };
            for shown in &mut self.shown[changes.len()..][..run.len()] {
                let previous = changes.last().copied().unwrap_or(UNCHANGED);
                let change = match (will_do(previous), will_do(*shown)) {
                    (true, _) => previous,
                    (false, true) => UNCHANGED,
                    (false, false) => entry,
                };
                if change != UNCHANGED {
                    *shown = change;
                }
                changes.push(change);
            }
        }
        self.encoder.write_frame(&Frame {
            delay: (duration_s * 100.0).round() as u16,
            dispose: DisposalMethod::Keep,
            transparent: Some(UNCHANGED),
            width: self.size_px[0],
            height: self.size_px[1],
            buffer: changes.into(),
            ..Frame::default()
        })
    }

    pub fn finish(self) -> Result<Vec<u8>, EncodingError> {
        self.encoder.into_inner()
    }

    fn entry(&mut self, colour: Colour) -> u8 {
        let distance = |entry: &u8| -> u32 {
            let channels = self.palette[usize::from(*entry)].into_iter().zip(colour);
            channels.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
        };
        *self.entries.entry(colour).or_insert_with(|| (0..UNCHANGED).min_by_key(distance).unwrap_or_default())
    }
}
