//! A picture, and the subjects in it that can be talked about.

use image::{Rgb, RgbImage};
use serde::{Deserialize, Serialize};
use tutelage_core::pouring::Object;

use crate::{
    figures::{self, Figures},
    reference::choices,
};

/// A crop's side, over its subject's longer side.
const MARGIN: f32 = 1.15;
/// What a crop shows beyond the picture's edge, where there is no plain background to carry on.
const PADDING: [u8; 3] = [127; 3];

pub struct Sight {
    pub picture: RgbImage,
    /// From left to right.
    pub subjects: Vec<Subject>,
}

#[derive(Clone)]
pub struct Subject {
    pub bounds: Bounds,
    /// A square around it, with other subjects painted out.
    pub crop: RgbImage,
    /// What the pouring policy's detector takes it for.
    pub object: Option<Object>,
    pub(crate) colour: Option<&'static str>,
}

/// As shares of the picture's width and height.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Bounds {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Bounds {
    pub(crate) const WHOLE: Self = Self { left: 0.0, top: 0.0, right: 1.0, bottom: 1.0 };

    pub fn middle(&self) -> [f32; 2] {
        [(self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0]
    }

    pub fn contains(&self, [x, y]: [f32; 2]) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    pub(crate) fn size(&self) -> [f32; 2] {
        [self.right - self.left, self.bottom - self.top]
    }

    fn around(figure: &[[u32; 2]], within: &RgbImage) -> Self {
        let span = |axis, length: u32| figures::span(figure, axis).map(|end| end as f32 / length as f32);
        let ([left, right], [top, bottom]) = (span(0, within.width()), span(1, within.height()));
        Self { left, top, right, bottom }
    }
}

/// `keeps` is asked about each place, as shares of the picture.
fn crop(
    picture: &RgbImage,
    bounds: Bounds,
    margin: f32,
    fill: [u8; 3],
    keeps: impl Fn([f32; 2]) -> bool,
) -> RgbImage {
    let size = [picture.width() as f32, picture.height() as f32];
    let side = (margin * (bounds.size()[0] * size[0]).max(bounds.size()[1] * size[1])).round().max(1.0);
    RgbImage::from_fn(side as u32, side as u32, |x, y| {
        let at = [0, 1]
            .map(|axis| (bounds.middle()[axis] * size[axis] - side / 2.0).round() + [x, y][axis] as f32);
        let is_kept = at[0] >= 0.0 && at[1] >= 0.0 && keeps([0, 1].map(|axis| (at[axis] + 0.5) / size[axis]));
        picture
            .get_pixel_checked(at[0] as u32, at[1] as u32)
            .filter(|_| is_kept)
            .copied()
            .unwrap_or(Rgb(fill))
    })
}

impl Sight {
    /// Whatever stands out from a plain background, or else the whole picture as one subject.
    pub fn of(picture: RgbImage) -> Self {
        let figures = Figures::of(&picture);
        let all: Vec<_> = figures.each.iter().map(|figure| Bounds::around(figure, &figures.small)).collect();
        let subject = |(figure, &bounds): (&Vec<_>, &Bounds)| {
            let keeps = |at| bounds.contains(at) || !all.iter().any(|other| other.contains(at));
            let crop = crop(&picture, bounds, MARGIN, figures.background, keeps);
            Subject { bounds, crop, object: None, colour: Some(figures.colour_name(figure)) }
        };
        let mut subjects: Vec<_> = figures.each.iter().zip(&all).map(subject).collect();
        if subjects.is_empty() {
            subjects.push(whole(&picture));
        }
        Self::new(picture, subjects)
    }

    /// With the subjects that a detector has found.
    pub fn of_objects(picture: RgbImage, objects: impl Iterator<Item = (Object, Bounds)>) -> Self {
        let subject = |(object, bounds): (Object, _)| Subject {
            bounds,
            crop: crop(&picture, bounds, MARGIN, PADDING, |_| true),
            object: Some(object),
            colour: Some(object.colour().name()),
        };
        let subjects = objects.map(subject).collect();
        Self::new(picture, subjects)
    }

    fn new(picture: RgbImage, mut subjects: Vec<Subject>) -> Self {
        subjects.sort_by(|a, b| a.bounds.middle()[0].total_cmp(&b.bounds.middle()[0]));
        Self { picture, subjects }
    }

    /// Such as "the blue one on the left and the brown one on the right".
    pub fn summary(&self) -> String {
        match &self.subjects[..] {
            [Subject { object: None, colour, .. }] => {
                colour.map_or("the picture".into(), |colour| format!("one {colour} thing"))
            }
            all => choices(all, &(0..all.len()).collect::<Vec<_>>(), "and"),
        }
    }

    pub(crate) fn whole(&self) -> Subject {
        whole(&self.picture)
    }

    /// Of the subjects around a place, the one whose middle is nearest.
    pub fn subject_at(&self, place: [f32; 2]) -> Option<usize> {
        let distance = |&index: &usize| {
            let [x, y] = self.subjects[index].bounds.middle();
            (x - place[0]).hypot(y - place[1])
        };
        let around = (0..self.subjects.len()).filter(|&index| self.subjects[index].bounds.contains(place));
        around.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

fn whole(picture: &RgbImage) -> Subject {
    Subject {
        bounds: Bounds::WHOLE,
        crop: crop(picture, Bounds::WHOLE, 1.0, PADDING, |_| true),
        object: None,
        colour: None,
    }
}
