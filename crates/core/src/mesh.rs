//! A user's STL or OBJ mesh as convex solids.

use std::{
    io::Cursor,
    path::{Path, PathBuf},
};

use bevy::math::Vec3;
use parry3d::{
    mass_properties::MassProperties,
    shape::{TriMesh, TriMeshFlags},
    transformation::vhacd::{VHACD, VHACDParameters},
};
use serde::Deserialize;

use crate::{files, solid::Solid, toml_file::within};

const MAX_MEGABYTES: u64 = 64;
const MAX_PIECES: usize = 500;
/// Anything that an arm handles is smaller, so a mesh past this is in millimetres or inches.
const MAX_SPAN_M: f32 = 3.0;
/// A piece that fills this share of its hull is taken to be convex.
const CONVEX_FILL: f32 = 0.98;

type Triangles = (Vec<Vec3>, Vec<[u32; 3]>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mesh {
    file: PathBuf,
    /// Metres in one of the file's units.
    scale: Option<f32>,
}

impl Mesh {
    pub fn solids(&self, folder: &Path) -> Result<Vec<Solid>, String> {
        let (path, scale) = (folder.join(&self.file), self.scale.unwrap_or(1.0));
        within("scale", scale, 1e-6, 1e3)?;
        let bytes = files::read(&path, MAX_MEGABYTES).map_err(|error| error.to_string())?;
        let objects = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("stl") => read_stl(&bytes),
            Some("obj") => read_obj(&bytes),
            _ => Err("not a .stl or .obj file; export it as one of those".into()),
        };
        objects
            .and_then(|objects| solids(objects, scale))
            .map_err(|problem| format!("{}: {problem}", self.file.display()))
    }
}

fn read_stl(bytes: &[u8]) -> Result<Vec<Triangles>, String> {
    let mesh = stl_io::read_stl(&mut Cursor::new(bytes))
        .map_err(|cause| format!("not a whole STL file ({cause})"))?;
    let faces = mesh.faces.iter().map(|face| face.vertices.map(|index| index as u32));
    Ok(vec![(mesh.vertices.iter().map(|vertex| vertex.0.into()).collect(), faces.collect())])
}

pub(crate) fn read_obj(bytes: &[u8]) -> Result<Vec<Triangles>, String> {
    let options =
        tobj::LoadOptions { triangulate: true, ignore_points: true, ignore_lines: true, single_index: false };
    let mut text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let (models, _) = tobj::load_obj_buf(&mut text, &options, |_| Ok(Default::default()))
        .map_err(|cause| format!("not a whole OBJ file ({cause})"))?;
    let triangles = |mesh: tobj::Mesh| {
        (
            mesh.positions.as_chunks().0.iter().copied().map(Vec3::from_array).collect(),
            mesh.indices.as_chunks().0.to_vec(),
        )
    };
    Ok(models.into_iter().map(|model| triangles(model.mesh)).collect())
}

/// Each connected piece is kept exactly if it is convex, and approximated by several hulls if not.
fn solids(objects: Vec<Triangles>, scale: f32) -> Result<Vec<Solid>, String> {
    let mut solids = Vec::new();
    for (mut corners, faces) in objects.into_iter().filter(|(_, faces)| !faces.is_empty()) {
        corners.iter_mut().for_each(|corner| *corner *= scale);
        if !corners.iter().all(|corner| corner.abs().cmple(Vec3::splat(MAX_SPAN_M)).all()) {
            return Err(format!(
                "it reaches over {MAX_SPAN_M} m from its origin; if it is in millimetres, add scale = 0.001"
            ));
        }
        let flags = TriMeshFlags::MERGE_DUPLICATE_VERTICES | TriMeshFlags::CONNECTED_COMPONENTS;
        let mesh = TriMesh::with_flags(corners, faces, flags).map_err(|cause| cause.to_string())?;
        let pieces = mesh.connected_component_meshes(TriMeshFlags::empty()).unwrap_or_default();
        within("the number of separate pieces", solids.len() + pieces.len(), 1, MAX_PIECES)?;
        for piece in pieces {
            let piece = piece.map_err(|cause| cause.to_string())?;
            let hull = Solid::hull(piece.vertices().iter().copied())?;
            let volume = MassProperties::from_trimesh(1.0, piece.vertices(), piece.indices()).mass();
            if volume >= CONVEX_FILL * hull.shape.mass_properties(1.0).mass() {
                solids.push(hull);
            } else {
                let hulls =
                    VHACD::decompose(&VHACDParameters::default(), piece.vertices(), piece.indices(), true)
                        .compute_exact_convex_hulls(piece.vertices(), piece.indices());
                // Cutting leaves slivers without volume, which add nothing.
                solids.extend(hulls.into_iter().filter_map(|(corners, _)| Solid::hull(corners).ok()));
            }
        }
    }
    if solids.is_empty() { Err("it has no faces".into()) } else { Ok(solids) }
}
