//! Rapier's contact queries, with every pair that needs GJK worked out in millimetres.

use bevy::math::Vec3;
use bevy_rapier3d::{
    parry::{
        query::{
            ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher, NonlinearRigidMotion,
            PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance,
            ShapeIntersection, Unsupported,
            details::{self, NormalConstraints},
        },
        shape::{Ball, PackedFeatureId, Shape},
    },
    rapier::geometry::{ContactData, ContactManifold, ContactManifoldData},
};
use tutelage_core::{
    Pose,
    millimetres::{self, InMillimetres, PER_METRE},
};

const SAME_DEPTH_M: f32 = 2e-5;

pub struct SmallParts;

type Answer<T> = Result<T, Unsupported>;

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for SmallParts {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        lookahead_m: f32,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Answer<()> {
        let one_compound = details::contact_manifolds_composite_shape_shape;
        match (first.as_composite_shape(), second.as_composite_shape()) {
            (Some(first), Some(second)) => details::contact_manifolds_composite_shape_composite_shape(
                self,
                pose,
                first,
                second,
                lookahead_m,
                manifolds,
                workspace,
            ),
            (Some(first), None) => {
                one_compound(self, pose, first, second, lookahead_m, manifolds, workspace, false)
            }
            (None, Some(second)) => {
                one_compound(self, &pose.inverse(), second, first, lookahead_m, manifolds, workspace, true)
            }
            (None, None) => {
                manifolds.resize_with(1, ContactManifold::new);
                self.contact_manifold_convex_convex(
                    pose,
                    first,
                    second,
                    None,
                    None,
                    lookahead_m,
                    &mut manifolds[0],
                )?;
            }
        }
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        _: Option<&dyn NormalConstraints>,
        _: Option<&dyn NormalConstraints>,
        lookahead_m: f32,
        manifold: &mut ContactManifold,
    ) -> Answer<()> {
        if let (Some(first), Some(second)) = (first.as_cuboid(), second.as_cuboid()) {
            details::contact_manifold_cuboid_cuboid(pose, first, second, lookahead_m, manifold);
        } else if let (Some(first), Some(second)) = (first.as_ball(), second.as_ball()) {
            details::contact_manifold_ball_ball(pose, first, second, lookahead_m, manifold);
        } else if let Some(ball) = second.as_ball() {
            against_ball(pose, first, ball, lookahead_m, manifold, false);
        } else if let Some(ball) = first.as_ball() {
            against_ball(&pose.inverse(), second, ball, lookahead_m, manifold, true);
        } else if !manifold.try_update_contacts(pose) {
            let (first, first_skin_m) = first.as_polygonal_feature_map().ok_or(Unsupported)?;
            let (second, second_skin_m) = second.as_polygonal_feature_map().ok_or(Unsupported)?;
            scale(manifold, PER_METRE);
            details::contact_manifold_pfm_pfm(
                &millimetres::pose(pose),
                &InMillimetres(first),
                first_skin_m * PER_METRE,
                None,
                &InMillimetres(second),
                second_skin_m * PER_METRE,
                None,
                lookahead_m * PER_METRE,
                manifold,
            );
            scale(manifold, PER_METRE.recip());
            drop_needless_witness(manifold);
        }
        Ok(())
    }
}

/// A cylinder's core has an exact test that its rounded skin lacks, so the ball wears the skin instead.
fn against_ball(
    pose: &Pose,
    shape: &dyn Shape,
    ball: &Ball,
    lookahead_m: f32,
    manifold: &mut ContactManifold,
    is_ball_first: bool,
) {
    let (core, skin_m) =
        shape.as_round_cylinder().map_or((shape, 0.0), |round| (&round.inner_shape, round.border_radius));
    let ball = Ball::new(ball.radius + skin_m);
    details::contact_manifold_convex_ball(
        pose,
        core,
        &ball,
        None,
        None,
        lookahead_m,
        manifold,
        is_ball_first,
    );
    let first_grows_m = if is_ball_first { -skin_m } else { skin_m };
    for point in &mut manifold.points {
        point.local_p1 += manifold.local_n1 * first_grows_m;
        point.local_p2 -= manifold.local_n2 * first_grows_m;
    }
}

/// Parry adds GJK's nearest point to a face's corners. It lies on whichever corner is deepest, and
/// would carry that corner's load over to the next, which jolts a gripped part.
fn drop_needless_witness(manifold: &mut ContactManifold) {
    if let [corners @ .., witness] = &manifold.points[..]
        && witness.fid1 == PackedFeatureId::UNKNOWN
        && corners.iter().any(|corner| corner.dist < witness.dist + SAME_DEPTH_M)
    {
        manifold.points.pop();
    }
}

fn scale(manifold: &mut ContactManifold, factor: f32) {
    for point in &mut manifold.points {
        point.local_p1 *= factor;
        point.local_p2 *= factor;
        point.dist *= factor;
    }
}

/// Stepping uses none of these, but the trait above requires them.
impl QueryDispatcher for SmallParts {
    fn intersection_test(&self, pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> Answer<ShapeIntersection> {
        DefaultQueryDispatcher.intersection_test(pose, a, b)
    }

    fn distance(&self, pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> Answer<ShapeDistance> {
        DefaultQueryDispatcher.distance(pose, a, b)
    }

    fn contact(&self, pose: &Pose, a: &dyn Shape, b: &dyn Shape, within: f32) -> Answer<Option<Contact>> {
        DefaultQueryDispatcher.contact(pose, a, b, within)
    }

    fn closest_points(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        within: f32,
    ) -> Answer<ClosestPoints> {
        DefaultQueryDispatcher.closest_points(pose, a, b, within)
    }

    fn cast_shapes(
        &self,
        pose: &Pose,
        velocity: Vec3,
        a: &dyn Shape,
        b: &dyn Shape,
        options: ShapeCastOptions,
    ) -> Answer<Option<ShapeCastHit>> {
        DefaultQueryDispatcher.cast_shapes(pose, velocity, a, b, options)
    }

    fn cast_shapes_nonlinear(
        &self,
        a_motion: &NonlinearRigidMotion,
        a: &dyn Shape,
        b_motion: &NonlinearRigidMotion,
        b: &dyn Shape,
        start: f32,
        end: f32,
        stop_at_penetration: bool,
    ) -> Answer<Option<ShapeCastHit>> {
        DefaultQueryDispatcher.cast_shapes_nonlinear(
            a_motion,
            a,
            b_motion,
            b,
            start,
            end,
            stop_at_penetration,
        )
    }
}
