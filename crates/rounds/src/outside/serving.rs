//! A checkpoint as an openpi server. Each request is one step, and each reply one action.

use std::net::TcpListener;

use image::RgbImage;
use tutelage_core::seed::Seed;
use tutelage_openpi::{Array, Message, Value};

use super::{NEEDS, OVERRULED};
use crate::player::Player;

/// Starts an episode within a connection.
const RESET: &str = "reset";

pub fn serve(listener: &TcpListener, key: Option<&str>, player: &Player) {
    let state = player.state_keys().map(|(key, _)| key.to_string());
    let needs = state
        .chain(player.image_keys.iter().cloned())
        .chain(player.takes_commands().then(|| "prompt".into()));
    let metadata = Message::default()
        .with("task", player.task.as_str())
        .with("action_size", player.layout.action.size())
        .with("image_px", player.image_px)
        .with(NEEDS, Value::from_iter(needs));
    tutelage_openpi::serve(listener, key, &metadata, || {
        let mut player = player.afresh(Seed::default());
        move |observation: &Message| {
            if observation.is_set(RESET) {
                player = player.afresh(Seed::default());
            }
            answer(&mut player, observation)
        }
    });
}

fn answer(player: &mut Player, observation: &Message) -> Result<Message, String> {
    let values = |key: &str| observation.array(key)?.floats().map_err(|problem| format!("{key} {problem}"));
    let image = |key: &str| {
        let array = observation.array(key)?;
        let image = match array.shape[..] {
            [height, width, 3] => {
                array.into_bytes().and_then(|pixels| RgbImage::from_raw(width as u32, height as u32, pixels))
            }
            _ => None,
        };
        image.ok_or_else(|| format!("{key} is not a uint8 array of height × width × 3"))
    };
    let prompt = observation.get("prompt").and_then(Value::as_str);
    let action = player.act(values, image, prompt, observation.is_set(OVERRULED))?;
    let reply =
        Message::default().with("actions", Array::of_floats(&[1, action.values().len()], action.values()));
    Ok(player.reply().into_iter().fold(reply, |reply, text| reply.with("reply", text)))
}
