//! LeRobot's dataset format, version 3: Parquet files with a row for each step, and their metadata.

mod catalogue;
mod import;
mod statistics;
mod writer;

use std::ops::Range;

use arrow_array::{
    Array,
    cast::AsArray,
    types::{Float32Type, Float64Type, Int64Type},
};
use arrow_schema::DataType;
pub use import::import;
use tutelage_core::observation::Layout;
pub use writer::Writer;

const VERSION: &str = "v3.0";
const FPS: usize = 20;
const INFO: &str = "meta/info.json";
/// A line for each episode that Tutelage exported.
const PROVENANCE: &str = "meta/tutelage.jsonl";
const STATE: &str = "observation.state";
const OBJECTS: &str = "observation.environment_state";
const IMAGES: &str = "observation.images.";
const ACTION: &str = "action";
const INTERVENTION: &str = "intervention";
/// Sirius's `action_modes`. LeRobot takes any name that starts with `action` for an action.
const CONTROL: &str = "control_mode";
const SUCCESS: &str = "next.success";
const EPISODE: &str = "episode_index";

/// Where `object` lies in an observation. The rest is the robot's state.
fn object_range(layout: &Layout) -> Range<usize> {
    if layout.objects.is_empty() { 0..0 } else { layout.range("object") }
}

/// A column's values, row after row. `None` unless it is of numbers, or of equally long lists of them.
fn numbers(column: &dyn Array) -> Option<Vec<f64>> {
    Some(match column.data_type() {
        _ if column.null_count() > 0 => return None,
        DataType::Float32 => {
            column.as_primitive::<Float32Type>().values().iter().map(|&value| value.into()).collect()
        }
        DataType::Float64 => column.as_primitive::<Float64Type>().values().to_vec(),
        DataType::Int64 => {
            column.as_primitive::<Int64Type>().values().iter().map(|&value| value as f64).collect()
        }
        DataType::Boolean => column.as_boolean().values().iter().map(f64::from).collect(),
        DataType::FixedSizeList(..) => numbers(column.as_fixed_size_list().values())?,
        DataType::List(_) => {
            let rows: Vec<_> =
                column.as_list::<i32>().iter().map(|row| numbers(&row?)).collect::<Option<_>>()?;
            rows.iter().all(|row| row.len() == rows[0].len()).then(|| rows.concat())?
        }
        _ => return None,
    })
}
