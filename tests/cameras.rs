//! Sensor cameras, their saved frames, and videos of replays.

use std::{collections::BTreeSet, fs::File, sync::Arc};

use bevy::{app::App, math::Vec3};
use image::{Rgb, RgbImage};
use tutelage_camera::{CameraPlugin, Part, Picture, Pictures};
use tutelage_core::{episode::Control, step::Stepping, task::Task};
use tutelage_memory::Recording;
use tutelage_rounds::driver::{Driver, Help};

use crate::support::{Sandbox, shipped_tasks, start, task};

/// The expert's app, after the first step of an episode.
fn filming(task: &Arc<Task>, number: u64) -> App {
    let mut app = Driver::Expert.app(task, Help::None);
    app.add_plugins(CameraPlugin::new(task).unwrap()).reset(start(task, number));
    app.step();
    app
}

fn pictures(app: &App) -> &[Picture] {
    &app.world().resource::<Pictures>().0
}

fn edited_task(sandbox: &Sandbox, from: &str, to: &str) -> Arc<Task> {
    sandbox.write_task(from, to);
    task(sandbox.path("mine.toml").to_str().unwrap())
}

/// Adds a body high above the scene, and a first camera that faces it from +x.
fn task_with_exhibit(sandbox: &Sandbox, shape: &str) -> Arc<Task> {
    let exhibit = format!(
        "[bodies.exhibit]\nat = [0, 0, 5]\nshapes = [{{ {shape} }}]\n[cameras]\n\
         front = {{ at = [0.5, 0, 5], quat_wxyz = [0.5, 0.5, 0.5, 0.5], fovy_deg = 30 }}"
    );
    edited_task(sandbox, "[cameras]", &exhibit)
}

#[test]
fn every_task_has_cameras_that_see_each_observed_part_and_the_robot() {
    for task in shipped_tasks() {
        let mut app = filming(&task, 0);
        let mut seen = BTreeSet::new();
        while app.episode().outcome.is_none() {
            seen.extend(pictures(&app).iter().flat_map(|picture| &picture.parts).map(|part| part.0));
            app.step();
        }
        for part in task.observed.iter().map(|frame| Part::body(frame.body)).chain([Part::ROBOT]) {
            assert!(seen.contains(&part.0), "{}: {part:?} is not in {seen:?}", task.name);
        }
    }
}

#[test]
fn table_pixels_lie_on_the_table_in_both_cameras_as_the_arm_moves() {
    let task = task("nut-assembly");
    let table = Part::body(task.scene.body_index("table").unwrap());
    let mut app = filming(&task, 0);
    for _ in 0..40 {
        let sensed = app.state().clone();
        app.step();
        for (camera, picture) in task.scene.cameras.values().zip(pictures(&app)) {
            let side = picture.side_px;
            let slope =
                |i| ((i as f32 + 0.5) / side as f32 * 2.0 - 1.0) * (camera.fovy_deg / 2.0).to_radians().tan();
            let on_table: Vec<_> = (0..side * side).filter(|&pixel| picture.parts[pixel] == table).collect();
            assert!(on_table.len() > 100);
            for pixel in on_table {
                let point =
                    Vec3::new(slope(pixel % side), -slope(pixel / side), -1.0) * picture.depth_m[pixel];
                let height_m = camera.in_world(&sensed).transform_point(point).z;
                assert!((height_m - 0.82).abs() < 1e-4, "{height_m}");
            }
        }
    }
}

#[test]
fn a_label_is_upright_and_not_mirrored_on_a_box_and_a_cylinder() {
    let sandbox = Sandbox::new();
    let quarters = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]];
    let label = RgbImage::from_fn(64, 64, |x, y| Rgb(quarters[(y / 32 * 2 + x / 32) as usize]));
    let shapes =
        [("box = [0.2, 0.2, 0.2]", "l.png"), ("cylinder = { diameter = 0.2, height = 0.2 }", "l.jpg")];
    for (shape, file) in shapes {
        label.save(sandbox.path(file)).unwrap();
        let app = filming(&task_with_exhibit(&sandbox, &format!("{shape}, label = '{file}'")), 0);
        let Picture { side_px, colour, .. } = &pictures(&app)[0];
        let shown = [[1, 1], [2, 1], [1, 2], [2, 2]]
            .map(|[x, y]| colour[y * side_px / 3 * side_px + x * side_px / 3]);
        assert_eq!(
            shown.map(|rgb| rgb.map(|channel| if channel > 80 { 255 } else { 0 })),
            quarters,
            "{shape}"
        );
    }
}

#[test]
fn a_randomised_look_follows_the_seed_and_changes_only_colour() {
    let plain = task("nut-assembly");
    let varied = edited_task(&Sandbox::new(), "horizon =", "randomise_look = true\nhorizon =");
    let first_picture = |task, number| pictures(&filming(task, number))[0].clone();
    let table_colour = |task, number| {
        let picture = first_picture(task, number);
        let table = Part::body(plain.scene.body_index("table").unwrap());
        picture.colour[picture.parts.iter().position(|&part| part == table).unwrap()]
    };
    assert_eq!(table_colour(&plain, 0), table_colour(&plain, 1));
    assert_ne!(table_colour(&varied, 0), table_colour(&varied, 1));
    assert_eq!(first_picture(&varied, 1), first_picture(&varied, 1));
    assert_eq!(
        Picture { colour: Vec::new(), ..first_picture(&varied, 1) },
        Picture { colour: Vec::new(), ..first_picture(&plain, 1) }
    );
}

#[test]
fn cameras_change_no_episode() {
    let sandbox = Sandbox::new();
    let eval = "eval nut-assembly --policy expert --episodes 2";
    let (without, with) = (sandbox.json(eval), sandbox.json(&format!("{eval} --cameras")));
    assert_eq!(without["digest"], with["digest"]);
    assert_eq!(without["cameras"], serde_json::json!([]));
    assert_eq!(with["cameras"][0], "agentview");
}

#[test]
fn saved_frames_are_what_the_cameras_drew() {
    let sandbox = Sandbox::new();
    let task = edited_task(&sandbox, "horizon = 400", "horizon = 3\nimage_px = 50");
    let eval = "eval mine.toml --policy expert --episodes 1 --seed 7 --frames frames";
    sandbox.json(eval);
    assert_eq!(sandbox.path("frames").read_dir().unwrap().count(), 3 * 3 * task.scene.cameras.len());
    let app = filming(&task, 7);
    let drawn = &pictures(&app)[0];
    let saved = |kind| image::open(sandbox.path(&format!("frames/agentview-{kind}-0000.png"))).unwrap();
    assert_eq!(saved("colour").into_rgb8().into_raw(), drawn.colour.as_flattened());
    for (&units, depth_m) in saved("depth").into_luma16().iter().zip(&drawn.depth_m) {
        assert!((f32::from(units) * 1e-4 - depth_m.min(6.5535)).abs() < 1e-4);
    }
    let parts = saved("parts").into_rgb8();
    let pairs: BTreeSet<_> =
        parts.pixels().zip(&drawn.parts).map(|(pixel, part)| (pixel.0, part.0)).collect();
    assert_eq!(pairs.len(), drawn.parts.iter().map(|part| part.0).collect::<BTreeSet<_>>().len());
    sandbox.refuses(eval, &["frames", "already exists"]);
}

#[test]
fn what_cameras_lack_is_named_and_matters_only_when_they_are_asked_for() {
    let sandbox = Sandbox::new();
    let eval = "eval mine.toml --policy expert --episodes 1";
    task_with_exhibit(&sandbox, "box = [0.1, 0.1, 0.1], label = 'tea.png'");
    sandbox.json(eval);
    sandbox.refuses(&format!("{eval} --cameras"), &["bodies.exhibit", "tea.png", "cannot be read"]);
    sandbox.write("tea.png", "words");
    sandbox.refuses(&format!("{eval} --cameras"), &["tea.png", "PNG or JPEG"]);

    let scene = task("nut-assembly").definition().scene.text;
    let lines = scene.lines().filter(|line| !line.contains("fovy_deg"));
    sandbox.write("scene.toml", lines.collect::<Vec<_>>().join("\n"));
    sandbox.refuses(&format!("{eval} --cameras"), &["scene.toml", "no cameras"]);
    sandbox.json("collect mine.toml --out demos --episodes 1");
    sandbox.refuses("replay demos --video demos.gif", &["no cameras"]);
}

/// The top 30 rows of each frame as a viewer shows them, as palette entries.
fn banners(sandbox: &Sandbox, name: &str) -> Vec<Vec<u8>> {
    let decoder = gif::Decoder::new(File::open(sandbox.path(name)).unwrap()).unwrap();
    let mut shown = vec![0; 30 * usize::from(decoder.width())];
    let banners = decoder.into_iter().map(|frame| {
        let frame = frame.unwrap();
        let changes =
            shown.iter_mut().zip(&*frame.buffer).filter(|(_, new)| Some(**new) != frame.transparent);
        changes.for_each(|(old, &new)| *old = new);
        shown.clone()
    });
    banners.collect()
}

#[test]
fn a_video_spells_out_who_has_control_at_each_step() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out demos --episodes 1");
    let mut recording =
        Recording::read(&tutelage_memory::episode_paths(&sandbox.path("demos")).unwrap()[0]).unwrap();
    let kinds = [Control::Demonstration, Control::Robot, Control::Intervention];
    let steps = recording.episode.steps();
    recording.episode.control = (0..steps).map(|step| kinds[step / 7 % 3]).collect();
    sandbox.write("mixed.parquet", recording.encode());
    sandbox.json("replay mixed.parquet --video mixed.gif");

    // Where the ink is, whatever its colour.
    let lettering = |banner: &Vec<u8>| banner.iter().map(|&entry| entry != banner[0]).collect::<Vec<_>>();
    let words: Vec<_> = banners(&sandbox, "mixed.gif").iter().map(lettering).collect();
    assert_eq!(words.len(), steps + 1);
    let difference = |a: &[bool], b: &[bool]| a.iter().zip(b).filter(|(a, b)| a != b).count();
    for (step, shown) in words[..steps].iter().enumerate() {
        let reads_as = [0, 1, 2].map(|kind| difference(shown, &words[7 * kind]) < 300);
        assert_eq!(reads_as, kinds.map(|kind| kind == recording.episode.control[step]), "step {step}");
    }
    assert!(sandbox.read("mixed.gif").len() < 8000 * steps);
    sandbox.refuses("replay mixed.parquet --video mixed.gif", &["mixed.gif", "already exists"]);
    sandbox.refuses("replay mixed.parquet --video mixed.mp4", &[".gif"]);
}

#[test]
fn a_folders_video_stops_at_ten_episodes() {
    let sandbox = Sandbox::new();
    sandbox.write_task("horizon = 400", "horizon = 2");
    sandbox.json("collect mine.toml --out work --episodes 11 --policy random");
    let result = sandbox.json("replay work --video work.gif");
    assert_eq!(result["episodes"].as_array().unwrap().len(), 11);
    assert_eq!(result["video"]["episodes"], 10);
    assert_eq!(banners(&sandbox, "work.gif").len(), 10 * 3);
}
