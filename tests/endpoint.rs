//! `chat --endpoint`, against a scripted server on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    process::Output,
    sync::mpsc,
    thread,
};

use serde_json::Value;

use crate::{
    dialogue::{RED, blocks},
    support::Sandbox,
};

const KEY: &str = "a-test-key";
const COMPLETION: &str = r#"{"choices": [{"message": {"content": "A red block."}}]}"#;

/// Gives each response in turn; status 0 is silence. Tells what came of it, and each request's head and body.
fn ask(responses: Vec<(u16, &'static str)>, messages: &[&str]) -> (Output, Vec<(String, Value)>) {
    let (sandbox, server) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let call = format!(
        "chat --image photo.png --model large --timeout 1 --endpoint http://{}/v1/",
        server.local_addr().unwrap()
    );
    let (note, requests) = mpsc::channel();
    thread::spawn(move || {
        for (status, text) in responses {
            let mut client = BufReader::new(server.accept().unwrap().0);
            let lines: Vec<_> =
                client.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length = lines.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let body = serde_json::from_reader(client.by_ref().take(length.parse().unwrap())).unwrap();
            note.send((lines.join("\n"), body)).unwrap();
            if status == 0 {
                let _ = client.read(&mut [0]);
            } else {
                let head =
                    format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}", text.len());
                write!(client.get_mut(), "{head}\r\n\r\n{text}").unwrap();
            }
        }
    });
    blocks(&[RED]).save(sandbox.path("photo.png")).unwrap();
    let output = sandbox.command(&call).args(messages).env("TUTELAGE_API_KEY", KEY).output().unwrap();
    assert!(!String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).contains(KEY));
    (output, requests.try_iter().collect())
}

#[test]
fn a_busy_or_silent_server_is_tried_again_and_gets_the_crop_and_the_key() {
    let (output, requests) = ask(vec![(429, ""), (0, ""), (200, COMPLETION)], &["what is its name?"]);
    assert!(String::from_utf8_lossy(&output.stdout).contains("My guess: A red block."));
    let (head, body) = &requests[2];
    assert!(head.starts_with("POST /v1/chat/completions ") && head.contains(&format!("Bearer {KEY}")));
    let content = &body["messages"][0]["content"];
    assert!(content[0]["image_url"]["url"].as_str().unwrap().starts_with("data:image/png;base64,"));
    assert!(
        content[1]["text"].as_str().unwrap().starts_with("What is this called?") && body["model"] == "large"
    );
}

#[test]
fn a_failure_names_its_cure_after_a_bounded_number_of_tries() {
    for (response, tries, cure) in [
        ((500, "oops"), 3, "after 3 tries"),
        ((401, "a-test-key is wrong"), 1, "set TUTELAGE_API_KEY"),
        ((404, "no such model"), 1, "--model"),
        ((200, "<html>"), 1, "OpenAI's protocol"),
    ] {
        let (output, requests) = ask(vec![response; 4], &["what is its name?"]);
        assert_eq!((output.status.code(), requests.len()), (Some(1), tries));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cure), "{output:?}");
    }
}

#[test]
fn an_answer_from_memory_sends_nothing() {
    let (output, requests) = ask(vec![(200, COMPLETION)], &["This is called Alpha", "what is its name?"]);
    assert!(String::from_utf8_lossy(&output.stdout).contains("Alpha. (from event 1)") && requests.is_empty());
}
