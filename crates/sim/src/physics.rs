//! Rapier's state and the contact settings that millimetre fits need.
//!
//! The plugin's per-frame sync is left out: it orders handles by query, which would make an
//! episode depend on the ones before it.

use bevy::math::{Quat, Vec3};
use bevy_rapier3d::{
    plugin::context::{
        RapierContextColliders, RapierContextJoints, RapierContextSimulation, RapierRigidBodySet,
    },
    rapier::prelude::*,
};
use tutelage_core::{
    Pose,
    scene::{Body, Slide},
    solid::Solid,
    start::Start,
};

use crate::{contact_rules::ContactRules, contacts::SmallParts, rounding::rounded, stiction::Stiction};

pub const GRAVITY: Vec3 = Vec3::new(0.0, 0.0, -9.81);

/// Rapier pads every bounding box by 4% of this. At its default of a metre, each ball in a cup is paired with all the others.
const LENGTH_UNIT_M: f32 = 0.0625;
/// Ten to twenty times Rapier's default, at which a gripped part sinks into the pads.
const CONTACT_FREQUENCY_HZ: f32 = 600.0;
const CONTACT_DAMPING_RATIO: f32 = 10.0;
const OPEN_GAP_M: f32 = 1e-4;
/// An untouched part sleeps once it has moved slower than this for [`SLEEP_AFTER_S`].
const SLEEP_SPEED_M_S: f32 = 2e-4;
const SLEEP_AFTER_S: f32 = 0.1;
const BALL_SLEEP_SPEED_M_S: f32 = 1e-2;
/// Without it a ball would roll for ever.
const ROLLING_RESISTANCE_PER_S: f32 = 5.0;

/// The state is no longer finite.
#[derive(Debug)]
pub struct Fault;

/// How hard one step is solved.
pub struct Effort {
    pub iterations: usize,
    /// A factor on the contacts' natural frequency.
    pub stiffening: f32,
    /// Under strain a gap can shut from rest within a step, so every contact in reach is solved.
    pub strained: bool,
}

pub struct Physics {
    pub context: RapierContextSimulation,
    pub bodies: RapierRigidBodySet,
    pub colliders: RapierContextColliders,
    pub joints: RapierContextJoints,
    stiction: Option<Stiction>,
}

impl Physics {
    pub fn new() -> Self {
        let mut context = RapierContextSimulation::default();
        context.integration_parameters = IntegrationParameters {
            // A solver iteration is a whole multibody substep, whereas a PGS iteration is cheap.
            num_solver_iterations: 1,
            length_unit: LENGTH_UNIT_M,
            normalized_allowed_linear_error: 5e-5 / LENGTH_UNIT_M,
            normalized_max_corrective_velocity: 3.0 / LENGTH_UNIT_M,
            normalized_max_linear_velocity: 400.0 / LENGTH_UNIT_M,
            // Recycled contact points let a gripped part slip.
            contact_recycling: false,
            friction_in_bias_pass: true,
            max_ccd_substeps: 0,
            ..IntegrationParameters::default()
        };
        context.narrow_phase = NarrowPhase::with_query_dispatcher(SmallParts);
        context.pipeline.counters.disable();
        Self {
            context,
            bodies: Default::default(),
            colliders: Default::default(),
            joints: Default::default(),
            stiction: None,
        }
    }

    pub fn body(&self, handle: RigidBodyHandle) -> &RigidBody {
        &self.bodies.bodies[handle]
    }

    pub fn body_mut(&mut self, handle: RigidBodyHandle) -> &mut RigidBody {
        &mut self.bodies.bodies[handle]
    }

    pub fn wake(&mut self, body: RigidBodyHandle) {
        self.context.islands.wake_up(&mut self.bodies.bodies, body, true);
    }

    /// Notes which part, if any, the fingers are pressing on.
    pub fn grip(&mut self, hand: RigidBodyHandle, part: Option<RigidBodyHandle>) {
        self.stiction = part.map(|part| Stiction::renew(self.stiction, hand, part, &self.bodies.bodies));
    }

    pub fn attach(&mut self, body: RigidBodyHandle, collider: ColliderBuilder) {
        // MuJoCo takes the larger friction of a touching pair.
        let collider = collider
            .friction_combine_rule(CoefficientCombineRule::Max)
            .active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS);
        self.colliders.colliders.insert_with_parent(collider, body, &mut self.bodies.bodies);
    }

    pub fn add_scene_body(&mut self, body: &Body, pose: Pose) -> RigidBodyHandle {
        if pose == Start::ABSENT {
            return self.bodies.bodies.insert(RigidBodyBuilder::fixed().pose(pose));
        }
        let kind = if body.mass_kg.is_some() { RigidBodyType::Dynamic } else { RigidBodyType::Fixed };
        let mut rigid = RigidBodyBuilder::new(kind).pose(pose).build();
        rigid.activation_mut().normalized_linear_threshold = SLEEP_SPEED_M_S / LENGTH_UNIT_M;
        rigid.activation_mut().time_until_sleep = SLEEP_AFTER_S;
        if body.starts_in.is_some() {
            rigid.set_angular_damping(ROLLING_RESISTANCE_PER_S);
            rigid.activation_mut().normalized_linear_threshold = BALL_SLEEP_SPEED_M_S / LENGTH_UNIT_M;
        }
        let handle = self.bodies.bodies.insert(rigid);
        if let (Some(slide), Some(mass_kg)) = (&body.slide, body.mass_kg) {
            self.add_runners(handle, slide, mass_kg);
        }
        // One compound, because Rapier merges its contacts where separate colliders' would pile up.
        let collider = match &body.solids[..] {
            [solid] => collider(solid),
            solids => ColliderBuilder::compound(
                solids.iter().map(rounded).map(|solid| (solid.pose, solid.shape)).collect(),
            ),
        };
        self.attach(handle, collider.friction(body.friction).mass(body.mass_kg.unwrap_or(0.0)));
        handle
    }

    fn add_runners(&mut self, handle: RigidBodyHandle, slide: &Slide, mass_kg: f32) {
        let body = self.body_mut(handle);
        body.set_linear_damping(slide.damping_n_s_m / mass_kg);
        // Rapier's joints slide along their frames' x axis.
        let runners = Pose::from_parts(
            body.translation(),
            Quat::from_rotation_arc(Vec3::X, Vec3::from(slide.axis).normalize()),
        );
        let joint = GenericJointBuilder::new(JointAxesMask::LOCKED_PRISMATIC_AXES)
            .local_frame2(body.position().inverse() * runners)
            .limits(JointAxis::LinX, [0.0, slide.travel_m]);
        let anchor = self.bodies.bodies.insert(RigidBodyBuilder::fixed().pose(runners));
        self.joints.impulse_joints.insert(anchor, handle, joint, true);
    }

    /// Catches a part that is pushed off the table.
    pub fn add_floor(&mut self) {
        let floor = self.bodies.bodies.insert(RigidBodyBuilder::fixed().translation(Vec3::NEG_Z));
        self.attach(floor, ColliderBuilder::cuboid(20.0, 20.0, 1.0).friction(1.0));
    }

    /// Surfaces nearer than `lookahead_m` get a contact that stops them before they overlap.
    pub fn step(&mut self, step_s: f32, lookahead_m: f32, effort: Effort) -> Result<(), Fault> {
        let RapierContextSimulation {
            islands,
            broad_phase,
            narrow_phase,
            ccd_solver,
            pipeline,
            integration_parameters,
            ..
        } = &mut self.context;
        // The same force over a step of another length is another impulse.
        integration_parameters.warmstart_coefficient = step_s / integration_parameters.dt;
        integration_parameters.dt = step_s;
        integration_parameters.num_internal_pgs_iterations = effort.iterations;
        // Scaling both stiffens a contact and leaves its rate of recovery alone.
        let softness = SpringCoefficients::new(
            CONTACT_FREQUENCY_HZ * effort.stiffening,
            CONTACT_DAMPING_RATIO * effort.stiffening,
        );
        integration_parameters.contact_softness = softness;
        integration_parameters.static_contact_softness = softness;
        integration_parameters.normalized_prediction_distance = lookahead_m / LENGTH_UNIT_M;
        pipeline.step(
            GRAVITY,
            integration_parameters,
            islands,
            broad_phase,
            narrow_phase,
            &mut self.bodies.bodies,
            &mut self.colliders.colliders,
            &mut self.joints.impulse_joints,
            &mut self.joints.multibody_joints,
            &mut self.bodies.soft_bodies,
            ccd_solver,
            &ContactRules {
                step_s,
                stiction: self.stiction,
                open_gap_m: if effort.strained { lookahead_m } else { OPEN_GAP_M },
            },
            &(),
        );
        if pipeline.quarantine().is_empty() { Ok(()) } else { Err(Fault) }
    }

    /// Whether the two bodies pushed on each other in the last step.
    pub fn pressing(&self, first: RigidBodyHandle, second: RigidBodyHandle) -> bool {
        self.body(first).colliders().iter().any(|&a| {
            let pairs = self
                .body(second)
                .colliders()
                .iter()
                .filter_map(|&b| self.context.narrow_phase.contact_pair(a, b));
            pairs
                .into_iter()
                .any(|pair| pair.has_any_active_contact() && pair.total_impulse_magnitude() > 0.0)
        })
    }

    /// The pairs of bodies that touched, or were about to, in the last step.
    pub fn meeting_pairs(&self) -> impl Iterator<Item = [RigidBodyHandle; 2]> {
        let parent = |collider: ColliderHandle| self.colliders.colliders[collider].parent();
        let pairs = self.context.narrow_phase.contact_pairs().filter(|pair| pair.has_any_active_contact());
        pairs.filter_map(move |pair| Some([parent(pair.collider1)?, parent(pair.collider2)?]))
    }

    /// The force in the last step on the bodies `within`, from all the others, friction aside.
    pub fn force_on_n(&self, within: impl Fn(RigidBodyHandle) -> bool) -> Vec3 {
        let is_within =
            |collider: ColliderHandle| self.colliders.colliders[collider].parent().is_some_and(&within);
        let pairs = self.context.narrow_phase.contact_pairs().filter(|pair| pair.has_any_active_contact());
        let impulses = pairs.map(|pair| {
            pair.total_impulse()
                * (f32::from(is_within(pair.collider2)) - f32::from(is_within(pair.collider1)))
        });
        impulses.sum::<Vec3>() / self.context.integration_parameters.dt
    }

    /// The deepest overlap between any two bodies when the last step began.
    pub fn penetration_m(&self) -> f32 {
        let manifolds = self.context.narrow_phase.contact_pairs().flat_map(ContactPair::manifolds);
        manifolds.flat_map(|manifold| &manifold.points).fold(0.0, |deepest, point| deepest.max(-point.dist))
    }
}

pub fn collider(solid: &Solid) -> ColliderBuilder {
    ColliderBuilder::new(rounded(solid).shape).position(solid.pose)
}
