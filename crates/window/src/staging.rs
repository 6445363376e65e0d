//! A task with all that it takes to draw it. Making one is slow, so that is done off the frame.

use std::sync::Arc;

use bevy::prelude::*;
use tutelage_camera::Model;
use tutelage_core::{Result, task::Task};

use crate::view::Piece;

pub(crate) struct Staging {
    pub task: Arc<Task>,
    pub model: Model,
    pub pieces: Vec<Piece>,
}

/// Of the task being worked on.
#[derive(Resource)]
pub(crate) struct LiveStaging(pub Arc<Staging>);

impl Staging {
    pub fn new(task: Arc<Task>) -> Result<Arc<Self>> {
        let model = Model::new(&task.scene)?;
        let pieces =
            model.surfaces().enumerate().flat_map(|(index, surface)| Piece::of(index, surface)).collect();
        Ok(Arc::new(Self { task, model, pieces }))
    }
}
