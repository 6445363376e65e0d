//! Demos as episodes. Tutelage's own come back bit for bit, and robosuite's are put in Tutelage's conventions.

use std::path::Path;

use hdf5_pure::Group;
use image::RgbImage;
use tutelage_core::{
    Error, Pose, Result, observation::Observation, seed::Seed, start::Start, state::Photo, task::Task,
};

use super::{
    Reader, damaged,
    demo::{Acts, Tables},
    objects::{self, Order},
    provenance,
    table::Table,
};
use crate::{
    Recording,
    exchange::{Destination, Steps},
};

const MAX_SIDE_PX: u64 = 2048;

pub fn import(
    path: &Path,
    task: Option<Task>,
    controller: &str,
    mut take: impl FnMut(Recording) -> Result<()>,
) -> Result<()> {
    let reader = Reader::open(path, task)?;
    let destination =
        Destination::new(Task::from_definition(&reader.task.definition())?, controller, "robosuite");
    let mut order = None;
    for (number, name) in (0..).zip(&reader.names) {
        let own = reader.in_demo(name, provenance);
        let recording = own.and_then(|own| {
            if own.is_none() && order.is_none() {
                order = Some(reader.order()?);
            }
            reader.in_demo(name, |demo| {
                let steps = match (&own, order) {
                    (Some(own), _) => copied(demo, &destination, own.has_photos)?,
                    (None, order) => converted(demo, &destination, order.expect("it has been found"))?,
                };
                destination.receive(number, own, steps)
            })
        });
        take(recording.map_err(|problem| Error::input(path.display(), problem))?)?;
    }
    Ok(())
}

/// A demo without rewards is taken to be a success, as robomimic's are.
fn steps(demo: &Group, acts: Acts, observations: Vec<f32>, photos: Vec<Vec<Photo>>) -> Result<Steps, String> {
    let succeeded = Table::read(demo, "rewards")?
        .is_none_or(|rewards| rewards.values.iter().any(|&reward| reward >= 1.0));
    Ok(Steps { observations, actions: acts.actions.values, control: acts.control, photos, succeeded })
}

fn copied(demo: &Group, destination: &Destination, has_photos: bool) -> Result<Steps, String> {
    let acts = Acts::read(demo, &destination.task)?;
    let tables = destination
        .layout()
        .keys
        .iter()
        .map(|(key, size)| acts.observed(key, *size, 0, Table::read_unchecked));
    let tables: Vec<_> = tables.collect::<Result<_, _>>()?;
    let rows = (0..acts.actions.rows).flat_map(|step| tables.iter().flat_map(move |table| table.row(step)));
    let cameras = destination.task.scene.cameras.keys().filter(|_| has_photos);
    let photos = cameras
        .map(|camera| photos(&acts, &format!("{camera}_image"), destination))
        .collect::<Result<_, _>>()?;
    steps(demo, acts, rows.copied().collect(), photos)
}

fn photos(acts: &Acts, key: &str, destination: &Destination) -> Result<Vec<Photo>, String> {
    let missing =
        |_| format!("the key obs/{key} is missing, and a real robot's pictures cannot be drawn again");
    let (dataset, steps) = (acts.observations().dataset(key).map_err(missing)?, acts.actions.rows as u64);
    let (height, width) = match dataset.shape().map_err(damaged)?[..] {
        [rows, height @ 1..=MAX_SIDE_PX, width @ 1..=MAX_SIDE_PX, 3] if rows == steps => (height, width),
        ref shape => return Err(format!("obs/{key} has the shape {shape:?}, not a picture for each step")),
    };
    let photo = |step| {
        let image =
            RgbImage::from_raw(width as u32, height as u32, dataset.read_u8_rows(step, 1).map_err(damaged)?);
        Ok(destination.photo(&image.ok_or_else(|| format!("obs/{key} is cut short"))?))
    };
    (0..steps).map(photo).collect()
}

fn converted(demo: &Group, destination: &Destination, order: Order) -> Result<Steps, String> {
    let (task, layout) = (&destination.task, destination.layout());
    let tables = Tables::read(demo, task)?;
    let joint_speeds =
        tables.acts.observed("robot0_joint_vel", task.scene.robot.arm.len(), 0, Table::read)?;
    let finger_speeds = tables.acts.observed("robot0_gripper_qvel", 2, 0, Table::read)?;
    let (mut state, mut observation) =
        (Start::draw(task, Seed::default()).posed(task), Observation::default());
    let mut observations = Vec::new();
    for step in 0..tables.acts.actions.rows {
        let tool = Some(tables.tool(step)).filter(|&tool| objects::is_filled(tool));
        let tool = tool.ok_or_else(|| format!("obs/robot0_eef_quat is no rotation at step {step}"))?;
        state.tool = Pose::from_parts(tool.translation, tool.rotation.normalize());
        // robosuite counts the second finger the other way.
        [state.fingers_m, state.finger_speeds_m_s] =
            [&tables.fingers, &finger_speeds].map(|table| [table.row(step)[0], -table.row(step)[1]]);
        (state.joints_rad, state.joint_speeds_rad_s) =
            (tables.joints.row(step).into(), joint_speeds.row(step).into());
        for placed in tables.bodies(task, order, step) {
            let (body, pose) = placed?;
            state.bodies[body].pose = pose;
        }
        observation.sense(task, &state);
        let flags = &tables.object.row(step)[objects::BLOCK * task.observed.len()..];
        if flags.len() == task.flags.len() {
            let end = layout.range("object").end;
            observation.0[end - flags.len()..end].copy_from_slice(flags);
        }
        observations.extend(&observation.0);
    }
    steps(demo, tables.acts, observations, Vec::new())
}
