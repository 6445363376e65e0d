//! Export and import. `python/tests` opens the exports with robomimic's and LeRobot's own code.

use std::fs;

use tutelage_memory::{Recording, Store, read_all};

use crate::support::Sandbox;

const FORMATS: [(&str, &str); 2] = [("robomimic", "out.hdf5"), ("lerobot", "out")];

fn assert_comes_back(sandbox: &Sandbox, options: &str) {
    for (format, out) in FORMATS {
        let exported = sandbox.json(&format!("export data --format {format} --out {out} {options}"));
        assert_eq!(sandbox.json(&format!("import {out} --out {format}")), exported);
        assert!(
            read_all(&sandbox.path(format)).unwrap() == read_all(&sandbox.path("data")).unwrap(),
            "{format}"
        );
    }
}

#[test]
fn every_kind_of_episode_comes_back_the_same() {
    for task in ["nut-assembly", "tool-hang", "gear-insertion", "pour"] {
        let sandbox = Sandbox::new();
        sandbox.json(&format!("collect {task} --out data --episodes 2 --seed 8"));
        if task != "pour" {
            sandbox.json(&format!("collect {task} --out data --episodes 1 --policy random"));
        }
        assert_comes_back(&sandbox, "--size 16");
    }
}

#[test]
fn a_real_robots_photos_come_back() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out simulated --episodes 1");
    let Recording { mut header, episode } = read_all(&sandbox.path("simulated")).unwrap().remove(0);
    let photo = |shade: u8| {
        let mut png = std::io::Cursor::new(Vec::new());
        image::RgbImage::from_pixel(84, 84, [shade, 0, 9].into())
            .write_to(&mut png, image::ImageFormat::Png)
            .unwrap();
        png.into_inner().into()
    };
    let mut episode = episode.only(0..3);
    (header.robot, episode.photos) =
        (Some("panda".into()), (0..3).map(|step| vec![photo(step), photo(100 + step)]).collect());
    Store::open(&sandbox.path("data")).unwrap().add(&Recording { header, episode }).unwrap();
    assert_comes_back(&sandbox, "");
}

#[test]
fn a_refused_export_or_import_names_the_cause_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out data --episodes 3");
    for (format, out) in FORMATS {
        sandbox.json(&format!("export data --format {format} --out {out} --no-images"));
        sandbox.refuses(&format!("export data --format {format} --out {out}"), &["already exists"]);
        sandbox.refuses(&format!("import {out} --out data"), &["already exists"]);
        sandbox.refuses(&format!("import {out} --out new --task gear-insertion"), &["7 values", "takes 5"]);
    }
    sandbox.refuses("export data --format lerobot --out new --camera front", &["front", "agentview"]);
    sandbox.refuses("import data --out new", &["meta/info.json"]);
    for (file, command) in [
        ("out.hdf5", "import out.hdf5"),
        ("out/data/chunk-000/file-000.parquet", "import out"),
        ("data/episodes/episode-000002.parquet", "export data --format robomimic"),
        ("data/episodes/episode-000002.parquet", "export data --format lerobot"),
    ] {
        let whole = sandbox.read(file);
        sandbox.write(file, &whole[..whole.len() / 2]);
        sandbox.refuses(&format!("{command} --out new"), &[file, "cut short"]);
    }
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 3);
}
