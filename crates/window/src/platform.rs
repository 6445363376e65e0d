//! Bevy's window and renderer, and the message for a machine that has neither.

use std::panic;

use bevy::{
    prelude::*,
    render::error_handler::{RenderError, RenderErrorHandler, RenderErrorPolicy},
    window::{WindowResizeConstraints, WindowResolution},
};
use tutelage_core::{Error, Result};

use crate::Tally;

const LEAST_SIZE_PX: [u32; 2] = [1000, 620];

pub(crate) fn app([width, height]: [u32; 2]) -> Result<App> {
    let [min_width, min_height] = LEAST_SIZE_PX.map(|side| side as f32);
    let window = Window {
        title: "Tutelage".into(),
        resolution: WindowResolution::new(width, height),
        resize_constraints: WindowResizeConstraints { min_width, min_height, ..default() },
        ..default()
    };
    // Bevy panics when there is no display or no adapter, and offers no way to ask first.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let built = panic::catch_unwind(|| {
        let mut app = App::new();
        app.add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }));
        app.insert_resource(RenderErrorHandler(close_and_say_why));
        app
    });
    panic::set_hook(hook);
    built.map_err(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        refusal(text.or(cause.downcast_ref::<&str>().copied()).unwrap_or_default())
    })
}

fn close_and_say_why(error: &RenderError, world: &mut World, _: &mut World) -> RenderErrorPolicy {
    let cure = "update the graphics driver, or try a smaller --size; every saved episode is intact";
    world.resource::<Tally>().fail(Error::Failed(format!("drawing failed: {}\n{cure}", error.description)));
    world.write_message(AppExit::error());
    RenderErrorPolicy::StopRendering
}

fn refusal(cause: &str) -> Error {
    let problem = if cause.contains("event loop") {
        "there is no display to open a window on; on Linux it needs X11 or XWayland, with DISPLAY set"
    } else if cause.contains("GPU") {
        "there is no graphics adapter; install a Vulkan driver, such as mesa-vulkan-drivers on Debian"
    } else {
        cause
    };
    Error::Failed(format!(
        "{problem}\n`tutelage run`, `eval`, `collect` and `train` work headless, and `replay --video` shows an episode"
    ))
}
