//! Convex shapes measured in millimetres.
//!
//! Parry's GJK has absolute tolerances made for bodies a metre across. On small parts it stops
//! early with a wrong normal and distance, so such queries are made a thousand times larger.

use bevy::math::Vec3;
use parry3d::shape::{PolygonalFeature, PolygonalFeatureMap, SupportMap};

use crate::Pose;

pub const PER_METRE: f32 = 1000.0;

pub struct InMillimetres<'a, Shape: ?Sized>(pub &'a Shape);

pub fn pose(metres: &Pose) -> Pose {
    Pose::from_parts(metres.translation * PER_METRE, metres.rotation)
}

impl<Shape: SupportMap + ?Sized> SupportMap for InMillimetres<'_, Shape> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.0.local_support_point(direction) * PER_METRE
    }
}

impl<Shape: PolygonalFeatureMap + ?Sized> PolygonalFeatureMap for InMillimetres<'_, Shape> {
    fn local_support_feature(&self, direction: Vec3, feature: &mut PolygonalFeature) {
        self.local_support_feature_toward(direction, Vec3::ZERO, feature);
    }

    fn local_support_feature_toward(&self, direction: Vec3, hint: Vec3, feature: &mut PolygonalFeature) {
        self.0.local_support_feature_toward(direction, hint / PER_METRE, feature);
        feature.vertices = feature.vertices.map(|vertex| vertex * PER_METRE);
    }
}
