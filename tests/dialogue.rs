//! `chat` and `memory`: asking, being corrected, and remembering.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use image::{ImageEncoder, RgbImage, codecs::jpeg::JpegEncoder, imageops};
use serde_json::{Value, json};

use crate::{pouring::tell, support::Sandbox};

/// A coloured block on white for each of `colours`, from left to right.
pub fn blocks(colours: &[[u8; 3]]) -> RgbImage {
    RgbImage::from_fn(100 * colours.len() as u32, 120, |x, y| {
        let is_inside = (30..70).contains(&(x % 100)) && (20..100).contains(&y);
        if is_inside { colours[x as usize / 100] } else { [255; 3] }.into()
    })
}

pub const RED: [u8; 3] = [200, 30, 30];
const BLUE: [u8; 3] = [30, 60, 200];

fn with_blocks(colours: &[[u8; 3]]) -> Sandbox {
    let sandbox = Sandbox::new();
    blocks(colours).save(sandbox.path("photo.png")).unwrap();
    sandbox
}

fn chat(sandbox: &Sandbox, options: &str, messages: &[&str]) -> Vec<Value> {
    let output = sandbox.command(&format!("chat --json {options}")).args(messages).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    result["turns"].as_array().unwrap().iter().map(|turn| turn["reply"].clone()).collect()
}

fn kinds(replies: &[Value]) -> String {
    replies.iter().map(|reply| reply["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn answers(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json("memory list")["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event["answer"].clone())
        .collect()
}

#[test]
fn it_asks_until_clear_and_a_correction_applies_at_once_to_that_subject_and_property_alone() {
    let sandbox = with_blocks(&[RED, BLUE]);
    let messages = [
        "What is that?",
        "the blue one",
        "its name",
        "No, it's Zinc Plus.",
        "what do you call the one on the right?",
        "what is it for?",
        "what is the red one called?",
    ];
    let replies = chat(&sandbox, "--image photo.png", &messages);
    assert_eq!(kinds(&replies), "asked asked generated noted recalled generated generated");
    assert_eq!([&replies[2]["question"], &replies[4]["text"]], ["What is this called?", "Zinc Plus."]);
    assert!((replies[2]["box"]["left"].as_f64().unwrap() - 0.65).abs() < 0.01);
    assert!(replies[5..].iter().all(|reply| reply["recalled"].is_null()));
    assert_eq!(answers(&sandbox), ["Zinc Plus"], "no guess is stored");
}

#[test]
fn the_newest_correction_wins_and_events_can_be_fixed_and_deleted() {
    let sandbox = with_blocks(&[RED]);
    let name = || chat(&sandbox, "--image photo.png", &["What is this called?"])[0]["text"].clone();
    chat(&sandbox, "--image photo.png", &["This is called Alpha", "What is this called?", "No, it is Beta"]);
    assert_eq!(name(), "Beta.");
    assert_eq!(sandbox.json("memory fix 2 Gamma")["events"][0]["id"], 3);
    assert_eq!(name(), "Gamma.");
    sandbox.refuses("memory delete 3 9", &["no event 9"]);
    sandbox.json("memory delete 3");
    assert_eq!(name(), "Alpha.");
    sandbox.refuses("memory update", &["needs 20"]);
    sandbox.refuses("memory rollback", &["no update"]);
}

#[test]
fn an_update_is_adopted_once_it_answers_held_out_events_and_can_be_rolled_back() {
    let sandbox = with_blocks(&[RED, BLUE]);
    let lessons = [["the red one is called Alpha"; 10], ["the blue one is called Beta"; 10]].concat();
    chat(&sandbox, "--image photo.png", &lessons);
    let update = &sandbox.json("memory update")["updates"][0];
    let figures =
        ["trained_on", "held_out", "right_before", "right_after", "is_adopted"].map(|name| &update[name]);
    assert_eq!(json!(figures), json!([18, 2, 0, 2, true]));
    assert!(sandbox.json("memory rollback")["in_use"].is_null());
    assert_eq!(answers(&sandbox).len(), 20);
}

#[test]
fn a_noted_correction_survives_a_kill() {
    let sandbox = with_blocks(&[RED]);
    let mut child = sandbox
        .command("chat --image photo.png")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "This is called Alpha").unwrap();
    assert!(
        BufReader::new(child.stdout.take().unwrap()).lines().any(|line| line.unwrap().starts_with("Noted"))
    );
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(chat(&sandbox, "--image photo.png", &["What is this called?"])[0]["text"], "Alpha.");
}

#[test]
fn odd_messages_get_a_remark_and_store_nothing() {
    let sandbox = with_blocks(&[RED]);
    let long = "what is this ".repeat(1000);
    let replies = chat(
        &sandbox,
        "--image photo.png",
        &["", "?!", &long, "这是什么？", "Wie heißt diese Flasche?", "yes"],
    );
    assert_eq!(kinds(&replies), ["remark"; 6].join(" "), "{replies:?}");
    assert!(replies[3..5].iter().all(|reply| reply["text"] == "I understand only English."));
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn a_rotated_grey_or_huge_picture_is_read_and_a_broken_one_refused() {
    let (sandbox, upright) = (Sandbox::new(), blocks(&[RED, BLUE]));
    let mut turned =
        JpegEncoder::new_with_quality(std::fs::File::create(sandbox.path("turned.JPG")).unwrap(), 95);
    // One Exif entry: orientation 6, a quarter turn clockwise.
    turned
        .set_exif_metadata(b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".into())
        .unwrap();
    turned.encode_image(&imageops::rotate270(&upright)).unwrap();
    drop(turned);
    imageops::grayscale(&upright).save(sandbox.path("grey.png")).unwrap();
    imageops::resize(&upright, 8000, 4800, imageops::Nearest).save(sandbox.path("huge.png")).unwrap();
    for file in ["turned.JPG", "grey.png", "huge.png"] {
        let replies = chat(&sandbox, &format!("--image {file}"), &["what is the one on the right?"]);
        assert!((replies[0]["box"]["left"].as_f64().unwrap() - 0.65).abs() < 0.02, "{file}: {replies:?}");
    }
    sandbox.write("cut.png", &sandbox.read("huge.png")[..2000]);
    sandbox.refuses("chat --image cut.png hello", &["cut.png", "not a whole JPEG, PNG or WebP"]);
    sandbox.refuses("chat --image absent.png hello", &["absent.png"]);
}

#[test]
fn wrong_calls_and_foreign_files_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "events.sqlite",
        "not a database, though long enough to be taken for the header of one".repeat(9),
    );
    sandbox.refuses("memory list --memory .", &["damaged"]);
    sandbox.refuses("chat hello --memory events.sqlite", &["name a folder"]);
    sandbox.refuses("chat hello --task stack", &["nothing to talk about"]);
    sandbox.refuses("chat hello --vlm nowhere", &["nowhere", "tokenizer.json"]);
    sandbox.refuses("eval bottles --policy expert", &["tutelage chat"]);
    sandbox.refuses("study dialogue --out .", &["exists"]);
}

#[test]
fn an_answer_completes_an_order_and_a_taught_name_works_later() {
    let sandbox = Sandbox::new();
    tell(&sandbox, &["the yellow bowl is the salad bowl"]);
    let told = tell(&sandbox, &["pick up the cup", "the red one", "pour it all into the salad bowl"]);
    let results: Vec<_> = told.iter().map(|told| json!([told["outcome"], told["target"]])).collect();
    assert_eq!(
        json!(results),
        json!([["asked", null], ["done", "Red cup"], ["done", "large round yellow bowl"]])
    );
    let told = tell(&sandbox, &["lift the blue cup", "pour half into the blue bowl", "the small one"]);
    assert_eq!(told[2]["target"], "small round blue bowl");
}

/// The file is a memory of format 1, whose vectors are marked as another encoder's.
#[test]
fn a_stored_memory_opens_and_is_embedded_again() {
    let sandbox = with_blocks(&[RED]);
    sandbox.write("events.sqlite", include_bytes!("stored/events-1.sqlite"));
    let reply = &chat(&sandbox, "--image photo.png --memory .", &["What is this called?"])[0];
    assert_eq!([&reply["kind"], &reply["text"]], ["recalled", "Alpha."]);
}
