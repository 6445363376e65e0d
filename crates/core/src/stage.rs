//! The scripted expert's stages, as a task file states them.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::{
    frame::Frame,
    scene::Scene,
    term::check_names,
    toml_file::{length, within},
};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Grasp(Grasp),
    Insert(Insert),
    Slide(Slide),
    Release(Release),
}

/// Comes down `frame`'s z axis and closes the fingers along its y axis.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grasp {
    pub frame: Frame,
    /// The part's width between the fingers.
    #[serde(deserialize_with = "length")]
    pub width_m: f32,
    /// How far short of the frame the tool stops, to keep the fingertips off the table.
    #[serde(default)]
    pub lift_m: f32,
    /// How far along the frame's x axis the grasp varies, either way.
    #[serde(default)]
    pub spread_m: f32,
    /// How much higher than usual the tool travels on its way there, to pass over tall things.
    #[serde(default)]
    pub over_m: f32,
}

/// Brings the held part's `frame` down the z axis of `onto` until the two meet.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Insert {
    pub frame: Frame,
    pub onto: Frame,
    /// How far from its goal the part first meets what it goes into or over.
    #[serde(deserialize_with = "length")]
    pub depth_m: f32,
    /// How well it must be lined up before it goes in.
    #[serde(deserialize_with = "length")]
    pub tolerance_m: f32,
    /// Whether to turn the part as it goes in, which is how teeth find their mesh.
    #[serde(default)]
    pub twist: bool,
    /// How much higher than usual the part travels on its way there.
    #[serde(default)]
    pub over_m: f32,
    #[serde(skip)]
    slides: bool,
}

/// Pulls or pushes a part on runners along the z axis of `to`, until `frame` meets it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Slide {
    frame: Frame,
    to: Frame,
}

impl Stage {
    /// A part on runners is always lined up, and always past the mouth.
    fn into_insert(self) -> Option<Insert> {
        match self {
            Self::Insert(insert) => Some(insert),
            Self::Slide(Slide { frame, to }) => Some(Insert {
                frame,
                onto: to,
                depth_m: 10.0,
                tolerance_m: 0.004,
                twist: false,
                over_m: 0.0,
                slides: true,
            }),
            _ => None,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    /// The terms that show the part to be in place.
    pub when: Vec<String>,
}

/// The three stages that move one part.
#[derive(Debug)]
pub struct Job {
    pub stage_names: [String; 3],
    pub grasp: Grasp,
    pub insert: Insert,
    pub release: Release,
}

#[derive(Default, Deserialize)]
pub(crate) struct Stages(IndexMap<String, Stage>);

impl Stages {
    pub(crate) fn into_jobs(self, scene: &Scene, terms: &[&String]) -> Result<Vec<Job>, String> {
        let mut jobs = Vec::new();
        let mut stages = self.0.into_iter();
        while let Some((first, stage)) = stages.next() {
            let (Stage::Grasp(grasp), Some((second, Some(insert))), Some((third, Stage::Release(release)))) =
                (stage, stages.next().map(|(name, stage)| (name, stage.into_insert())), stages.next())
            else {
                return Err(format!(
                    "expert.{first}: stages come in threes: grasp, insert or slide, release"
                ));
            };
            let mut job = Job { stage_names: [first, second, third], grasp, insert, release };
            let results = [
                job.grasp.resolve(scene),
                job.insert.resolve(scene, &job.grasp),
                check_names(&job.release.when, terms),
            ];
            for (name, result) in job.stage_names.iter().zip(results) {
                result.map_err(|problem| format!("expert.{name}: {problem}"))?;
            }
            jobs.push(job);
        }
        if jobs.is_empty() {
            return Err("expert is empty; give a grasp, an insert and a release stage".into());
        }
        Ok(jobs)
    }
}

impl Grasp {
    fn resolve(&mut self, scene: &Scene) -> Result<(), String> {
        scene.resolve(&mut self.frame)?;
        scene.require_movable(self.frame.body)?;
        let widest_m = scene.robot.fingers.iter().map(|finger| finger.limits[1]).sum::<f32>();
        within("width_m", self.width_m, 0.005, widest_m - 0.01)?;
        within("lift_m", self.lift_m, 0.0, 0.02)?;
        within("over_m", self.over_m, 0.0, 0.5)?;
        within("spread_m", self.spread_m, 0.0, 0.01)
    }
}

impl Insert {
    fn resolve(&mut self, scene: &Scene, grasp: &Grasp) -> Result<(), String> {
        scene.resolve_apart(&mut self.frame, &mut self.onto)?;
        if self.slides != scene.bodies[grasp.frame.body].slide.is_some() {
            return Err("use slide for a part that has runners, and insert for one that has none".into());
        }
        within("over_m", self.over_m, 0.0, 0.5)?;
        if self.frame.body != grasp.frame.body {
            let held = &scene.bodies[grasp.frame.body].name;
            return Err(format!(
                "frame {:?} is not on the part being held; choose one on {held}",
                self.frame.name
            ));
        }
        Ok(())
    }
}
