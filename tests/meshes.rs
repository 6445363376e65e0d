//! A user's own STL and OBJ meshes.

use bevy::math::Vec3;
use tutelage_core::task::Task;

use crate::support::{Sandbox, task};

const QUADS: [[usize; 4]; 6] =
    [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];

/// A 40 mm cube's corners, in millimetres.
fn corner(index: usize) -> String {
    [1, 2, 4].map(|bit| if index & bit == 0 { "-20" } else { "20" }).join(" ")
}

fn cube_obj() -> String {
    let corners = (0..8).map(|index| format!("v {}\r\n", corner(index)));
    let faces = QUADS.map(|[a, b, c, d]| format!("f {} {} {} {}\r\n", a + 1, b + 1, c + 1, d + 1));
    ["\u{feff}".into()].into_iter().chain(corners).chain(faces).collect()
}

fn cube_stl() -> String {
    let facets = QUADS.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).map(|triangle| {
        let corners = triangle.map(|index| format!("vertex {}\n", corner(index))).concat();
        format!("facet normal 0 0 0\nouter loop\n{corners}endloop\nendfacet\n")
    });
    format!("solid cube\n{}endsolid cube\n", facets.collect::<String>())
}

/// The stacking task, with its red block made from a mesh.
fn stack_with(file: &str, content: &str, scale: &str) -> Sandbox {
    let (sandbox, definition) = (Sandbox::new(), task("stack").definition());
    sandbox.write(file, content);
    sandbox.write("mine.toml", definition.task.text.replace("\"stack\"", "\"scene.toml\""));
    let mesh = format!("mesh = {{ file = \"{file}\", scale = {scale} }}");
    sandbox.write("scene.toml", definition.scene.text.replace("box = [0.04, 0.04, 0.04]", &mesh));
    sandbox
}

#[test]
fn the_expert_stacks_a_block_read_from_either_format() {
    for (file, content) in [("cube.obj", cube_obj()), ("Cube.STL", cube_stl())] {
        stack_with(file, &content, "0.001")
            .json("eval mine.toml --policy expert --episodes 10 --min-success 1");
    }
}

#[test]
fn a_concave_mesh_keeps_its_notch() {
    let outline = [(0, 0), (40, 0), (40, 10), (10, 10), (10, 40), (0, 40)];
    let corners = [0, 10].into_iter().flat_map(|z| outline.map(|(x, y)| format!("v {x} {y} {z}\n")));
    let walls = (1..=6).map(|i| format!("f {i} {} {} {}\n", i % 6 + 1, i % 6 + 7, i + 6));
    let angle: String = corners.chain(walls).chain(["f 1 6 5 4 3 2\nf 7 8 9 10 11 12\n".into()]).collect();
    let sandbox = stack_with("angle.obj", &angle, "0.001");
    let task = Task::open(sandbox.path("mine.toml").to_str().unwrap()).unwrap();
    let solids = &task.scene.bodies[task.scene.body_index("red").unwrap()].solids;
    let contains = |x: f32, y: f32| {
        solids.iter().any(|solid| solid.shape.contains_point(&solid.pose, Vec3::new(x, y, 0.005)))
    };
    assert!(contains(0.035, 0.005) && contains(0.005, 0.035) && !contains(0.02, 0.02));
}

#[test]
fn a_bad_mesh_gets_its_cause_and_cure() {
    stack_with("cube.obj", &cube_obj(), "1.0")
        .refuses("check mine.toml", &["bodies.red", "cube.obj", "scale = 0.001"]);
    stack_with("cube.stl", &cube_stl()[..300], "0.001")
        .refuses("check mine.toml", &["cube.stl", "not a whole STL"]);
    stack_with("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "0.01")
        .refuses("check mine.toml", &["flat.obj", "thickness"]);
    stack_with("cube.ply", "ply", "1.0").refuses("check mine.toml", &["cube.ply", ".stl or .obj"]);
}
