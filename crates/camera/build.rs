//! Simplifies the Panda's meshes to several levels of detail, so that no run has to.
//!
//! `src/panda.rs` reads the result: 32-bit little-endian words, laid out as `write_level` says.

use std::{env, fs, path::Path};

use franka_description::FER;
use optimesh::simplifier::{self, SimplifyTarget, VertexData};

/// How far each level's surface may stray from the original.
const ERRORS_M: [f32; 7] = [0.0, 0.0005, 0.001, 0.002, 0.0035, 0.006, 0.01];

#[derive(Default)]
struct Shell {
    vertices: Vec<[f32; 3]>,
    colours: Vec<[f32; 3]>,
    corners: Vec<u32>,
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let mut words = Vec::new();
    for glb in FER.links.into_iter().chain([FER.hand, FER.finger]) {
        let shell = read(glb);
        words.push(ERRORS_M.len() as u32);
        for error_m in ERRORS_M {
            write_level(&mut words, &shell, error_m);
        }
    }
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    let folder = env::var_os("OUT_DIR").expect("Cargo names an output folder");
    fs::write(Path::new(&folder).join("panda.bin"), bytes).expect("the output folder is writable");
}

fn read(glb: &[u8]) -> Shell {
    let file = gltf::Gltf::from_slice(glb).expect("the meshes are glTF");
    let mut shell = Shell::default();
    for primitive in file.meshes().flat_map(|mesh| mesh.primitives()) {
        let reader = primitive.reader(|_| file.blob.as_deref());
        let first = shell.vertices.len() as u32;
        shell.corners.extend(reader.read_indices().expect("indices").into_u32().map(|index| first + index));
        shell.vertices.extend(reader.read_positions().expect("positions"));
        let [red, green, blue, _] = primitive.material().pbr_metallic_roughness().base_color_factor();
        shell.colours.resize(shell.vertices.len(), [red, green, blue]);
    }
    shell
}

fn simplified(shell: &Shell, error_m: f32) -> Vec<u32> {
    let vertices =
        VertexData { positions: shell.vertices.as_flattened(), count: shell.vertices.len(), stride: 12 };
    let options = simplifier::SIMPLIFY_ERROR_ABSOLUTE | simplifier::SIMPLIFY_PRUNE;
    let target = SimplifyTarget { target_index_count: 0, target_error: error_m, options };
    let mut corners = vec![0; shell.corners.len()];
    let (kept, _) = simplifier::simplify(&mut corners, &shell.corners, &vertices, &target);
    corners.truncate(kept);
    corners
}

/// The error, the number of triangles, and each triangle's three corners and colour.
fn write_level(words: &mut Vec<u32>, shell: &Shell, error_m: f32) {
    let corners = simplified(shell, error_m);
    words.extend([error_m.to_bits(), corners.len() as u32 / 3]);
    for triangle in corners.chunks(3) {
        let points = triangle.iter().flat_map(|&corner| shell.vertices[corner as usize]);
        words.extend(points.chain(shell.colours[triangle[0] as usize]).map(f32::to_bits));
    }
}
