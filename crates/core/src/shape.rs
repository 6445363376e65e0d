//! The shapes of a scene file, broken into the convex solids that physics needs.
//!
//! Every shape is centred on its `at`, and round ones stand along z.

use std::{
    f32::consts::{PI, TAU},
    path::{Path, PathBuf},
};

use bevy::math::{Quat, Vec3};
use serde::Deserialize;

use crate::{
    Pose,
    frame::pose,
    mesh::Mesh,
    solid::Solid,
    toml_file::{check_length, length, within},
};

const DEFAULT_SIDES: u32 = 12;
const PRESSURE_ANGLE_RAD: f32 = 20.0 * PI / 180.0;
/// A tooth's root lies this much deeper than its tip is high, to clear the other gear's tips.
const ROOT_CLEARANCE_M: f32 = 0.0008;

/// One entry of a body's `shapes`, as a camera sees it.
#[derive(Clone, Debug)]
pub struct Visual {
    pub solids: Vec<Solid>,
    /// Red, green and blue from 0 to 1.
    pub colour: [f32; 3],
    /// An image that goes round a cylinder's side, or on each face of a box.
    pub label: Option<PathBuf>,
}

/// One entry of a body's `shapes`: exactly one geometry, and where it sits.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShapeEntry {
    #[serde(rename = "box")]
    cuboid: Option<[f32; 3]>,
    hollow_box: Option<HollowBox>,
    cylinder: Option<Cylinder>,
    cone: Option<Cone>,
    ring: Option<Ring>,
    cup: Option<Cup>,
    gear: Option<Gear>,
    mesh: Option<Mesh>,
    #[serde(default)]
    at: [f32; 3],
    #[serde(default)]
    rpy_deg: [f32; 3],
    pub colour: Option<[f32; 3]>,
    pub label: Option<PathBuf>,
}

/// Open at the top. `size` is the outside.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HollowBox {
    size: [f32; 3],
    #[serde(deserialize_with = "length")]
    wall: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cylinder {
    #[serde(deserialize_with = "length")]
    diameter: f32,
    #[serde(deserialize_with = "length")]
    height: f32,
}

/// A cut-off pyramid. Its diameters are across flats.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cone {
    #[serde(deserialize_with = "length")]
    bottom_diameter: f32,
    #[serde(deserialize_with = "length")]
    top_diameter: f32,
    #[serde(deserialize_with = "length")]
    height: f32,
    sides: Option<u32>,
}

/// Its diameters are across flats, and `chamfer` widens the hole's lower mouth.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ring {
    #[serde(deserialize_with = "length")]
    inner_diameter: f32,
    #[serde(deserialize_with = "length")]
    outer_diameter: f32,
    #[serde(deserialize_with = "length")]
    height: f32,
    sides: Option<u32>,
    #[serde(default)]
    chamfer: f32,
}

/// A ring with a floor as thick as its wall.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cup {
    #[serde(deserialize_with = "length")]
    inner_diameter: f32,
    #[serde(deserialize_with = "length")]
    outer_diameter: f32,
    #[serde(deserialize_with = "length")]
    height: f32,
    sides: Option<u32>,
}

/// A spur gear with straight flanks. Two gears that both give `backlash` have that much between them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Gear {
    teeth: u32,
    #[serde(deserialize_with = "length")]
    pitch_diameter: f32,
    #[serde(deserialize_with = "length")]
    outer_diameter: f32,
    #[serde(deserialize_with = "length")]
    bore_diameter: f32,
    #[serde(deserialize_with = "length")]
    height: f32,
    backlash: f32,
}

type Solids = Result<Vec<Solid>, String>;

/// The inside of a `cup`.
#[derive(Clone, Copy)]
pub(crate) struct Hollow {
    /// The middle of its floor, in its body's frame.
    pub floor: Pose,
    pub radius_m: f32,
    pub depth_m: f32,
}

impl ShapeEntry {
    pub(crate) fn hollow(&self) -> Option<Hollow> {
        self.cup.as_ref().map(|cup| Hollow {
            floor: pose(self.at, self.rpy_deg)
                * Pose::translation(0.0, 0.0, cup.floor_m() - cup.height / 2.0),
            radius_m: cup.inner_diameter / 2.0,
            depth_m: cup.height - cup.floor_m(),
        })
    }

    pub(crate) fn solids(&self, folder: &Path) -> Solids {
        let given = [
            self.cuboid.map(|size| Ok(vec![Solid::cuboid(Pose::IDENTITY, sized(size)?)])),
            self.hollow_box.as_ref().map(HollowBox::solids),
            self.cylinder
                .as_ref()
                .map(|round| Ok(vec![Solid::cylinder(Pose::IDENTITY, round.diameter / 2.0, round.height)])),
            self.cone.as_ref().map(Cone::solids),
            self.ring.as_ref().map(Ring::solids),
            self.cup.as_ref().map(Cup::solids),
            self.gear.as_ref().map(Gear::solids),
            self.mesh.as_ref().map(|mesh| mesh.solids(folder)),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some(solids), None) => {
                Ok(solids?.iter().map(|solid| solid.moved(pose(self.at, self.rpy_deg))).collect())
            }
            _ => Err("give exactly one of box, hollow_box, cylinder, cone, ring, cup, gear, mesh".into()),
        }
    }
}

fn sized(size: [f32; 3]) -> Result<Vec3, String> {
    size.into_iter().try_for_each(check_length).map(|()| size.into())
}

fn sides(given: Option<u32>) -> Result<u32, String> {
    let sides = given.unwrap_or(DEFAULT_SIDES);
    within("sides", sides, 3, 128).map(|()| sides)
}

/// `count` equal turns about z.
fn around(count: u32) -> impl Iterator<Item = Pose> {
    (0..count).map(move |i| Pose::from_rotation(Quat::from_rotation_z(TAU * i as f32 / count as f32)))
}

impl HollowBox {
    fn solids(&self) -> Solids {
        let (size, wall) = (sized(self.size)?, self.wall);
        within("wall", wall, 1e-4, size.min_element() / 2.5)?;
        let faces = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::NEG_Z];
        let plate = |face: Vec3| {
            Solid::cuboid(
                Pose::from_translation(face * (size - wall) / 2.0),
                size + face.abs() * (wall - size),
            )
        };
        Ok(faces.map(plate).into())
    }
}

impl Cone {
    fn solids(&self) -> Solids {
        let sides = sides(self.sides)?;
        let corner =
            |diameter: f32, z: f32| Vec3::new(diameter, diameter * (PI / sides as f32).tan(), z) / 2.0;
        let ends = [corner(self.bottom_diameter, -self.height), corner(self.top_diameter, self.height)];
        Ok(vec![Solid::hull(around(sides).flat_map(|turn| ends.map(|corner| turn * corner)))?])
    }
}

impl Ring {
    fn solids(&self) -> Solids {
        let (inner, outer, top) = (self.inner_diameter / 2.0, self.outer_diameter / 2.0, self.height / 2.0);
        let sides = sides(self.sides)?;
        within("inner_diameter", self.inner_diameter, 1e-4, self.outer_diameter - 2e-4)?;
        within("chamfer", self.chamfer, 0.0, (outer - inner).min(self.height) / 2.0)?;
        let spread = (PI / sides as f32).tan();
        // Boxes overlap but leave the hole exact, and collide faster than hulls.
        let segment = if self.chamfer == 0.0 {
            Solid::cuboid(
                Pose::translation((inner + outer) / 2.0, 0.0, 0.0),
                Vec3::new(outer - inner, 2.0 * outer * spread, self.height),
            )
        } else {
            let profile = [
                (inner, top),
                (outer, top),
                (outer, -top),
                (inner + self.chamfer, -top),
                (inner, self.chamfer - top),
            ];
            Solid::hull(
                profile
                    .into_iter()
                    .flat_map(|(x, z)| [-spread, spread].map(|side| Vec3::new(x, x * side, z))),
            )?
        };
        Ok(around(sides).map(|turn| segment.moved(turn)).collect())
    }
}

impl Cup {
    fn floor_m(&self) -> f32 {
        ((self.outer_diameter - self.inner_diameter) / 2.0).min(self.height / 2.0)
    }

    fn solids(&self) -> Solids {
        let Self { inner_diameter, outer_diameter, height, sides } = *self;
        let mut solids = Ring { inner_diameter, outer_diameter, height, sides, chamfer: 0.0 }.solids()?;
        let floor = self.floor_m();
        solids.push(Solid::cylinder(
            Pose::translation(0.0, 0.0, (floor - height) / 2.0),
            outer_diameter / 2.0,
            floor,
        ));
        Ok(solids)
    }
}

impl Gear {
    fn solids(&self) -> Solids {
        within("teeth", self.teeth, 8, 300)?;
        let (pitch, tip) = (self.pitch_diameter / 2.0, self.outer_diameter / 2.0);
        let spacing = TAU * pitch / self.teeth as f32;
        within(
            "outer_diameter",
            self.outer_diameter,
            self.pitch_diameter + 2e-4,
            self.pitch_diameter + spacing,
        )?;
        within("backlash", self.backlash, 0.0, spacing / 4.0)?;
        let root = pitch - (tip - pitch) - ROOT_CLEARANCE_M;
        // The web is a polygon with its corners on the root circle, and the teeth reach down to its flats.
        let web = root * (PI / DEFAULT_SIDES as f32).cos();
        within("bore_diameter", self.bore_diameter, 1e-4, 2.0 * web - 1e-3)?;
        let mut solids = Ring {
            inner_diameter: self.bore_diameter,
            outer_diameter: 2.0 * web,
            height: self.height,
            sides: None,
            chamfer: 0.0,
        }
        .solids()?;

        let half_width =
            |radius: f32| (spacing - self.backlash) / 4.0 + (pitch - radius) * PRESSURE_ANGLE_RAD.tan();
        let outline = [(web * 0.98, half_width(root)), (tip, half_width(tip))];
        let corners = outline.into_iter().flat_map(|(x, y)| [(x, -y), (x, y)]);
        let tooth = Solid::hull(
            corners.flat_map(|(x, y)| [-0.5, 0.5].map(|end| Vec3::new(x, y, end * self.height))),
        )?;
        solids.extend(around(self.teeth).map(|turn| tooth.moved(turn)));
        Ok(solids)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::solid::within_gap;

    fn contains(shape: &str, point: Vec3) -> bool {
        let solids = toml::from_str::<ShapeEntry>(shape).unwrap().solids(Path::new("")).unwrap();
        // Parry's own point query is too coarse for hulls this small.
        let speck = [Solid::cuboid(Pose::IDENTITY, Vec3::splat(1e-6))];
        within_gap((Pose::IDENTITY, &solids), (Pose::from_translation(point), &speck), 1e-6)
    }

    #[test]
    fn a_hollow_box_and_a_cup_are_open_only_at_the_top() {
        for shape in [
            "hollow_box = { size = [0.1, 0.1, 0.1], wall = 0.01 }",
            "cup = { inner_diameter = 0.08, outer_diameter = 0.1, height = 0.1 }",
        ] {
            for direction in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::NEG_Z] {
                assert!(
                    contains(shape, direction * 0.045) && !contains(shape, direction * 0.039),
                    "{shape} {direction}"
                );
            }
            assert!(!contains(shape, Vec3::Z * 0.045));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_rings_hole_is_as_wide_as_stated_and_its_wall_has_no_gap(angle in 0.0..TAU, sides in 8u32..40, chamfered: bool) {
            let chamfer = if chamfered { 0.001 } else { 0.0 };
            let ring = format!("ring = {{ inner_diameter = 0.01, outer_diameter = 0.03, height = 0.02, sides = {sides}, chamfer = {chamfer} }}");
            let at = |radius: f32, z| Vec3::new(radius * angle.cos(), radius * angle.sin(), z);
            prop_assert!(!contains(&ring, at(0.00498, 0.0)) && contains(&ring, at(0.0055, 0.0)) && contains(&ring, at(0.0149, 0.0)));
            prop_assert_eq!(contains(&ring, at(0.0056, -0.0099)), !chamfered);
        }

        #[test]
        fn teeth_and_gaps_alternate_round_the_pitch_circle(tooth in 0u32..20) {
            let gear = "gear = { teeth = 20, pitch_diameter = 0.04, outer_diameter = 0.042, bore_diameter = 0.01, height = 0.01, backlash = 0.0004 }";
            let at = |teeth: f32| Quat::from_rotation_z(TAU * teeth / 20.0) * Vec3::X * 0.02;
            prop_assert!(contains(gear, at(tooth as f32 + 0.2)) && !contains(gear, at(tooth as f32 + 0.27)));
        }
    }
}
