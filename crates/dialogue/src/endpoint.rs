//! A larger model behind an OpenAI-compatible server.

use std::{io::Read, net::IpAddr, thread, time::Duration};

use base64::prelude::*;
use image::{DynamicImage, RgbImage};
use serde_json::{Value, json};
use tutelage_core::{Error, Result};
use tutelage_language::http;
use ureq::{Agent, http::Uri};

use crate::photo;

pub const KEY_VARIABLE: &str = "TUTELAGE_API_KEY";
const TRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: u64 = 1 << 20;
const MAX_QUOTED_CHARS: usize = 300;
const MAX_SIDE_PX: u32 = 1024;
const INSTRUCTION: &str = "Answer in one short sentence.";

/// It has no `Debug`, so that the key cannot reach a log.
#[derive(Clone)]
pub struct Endpoint {
    url: String,
    model: String,
    key: Option<String>,
    agent: Agent,
    time_limit: Duration,
}

impl Endpoint {
    /// `base` is what comes before `/chat/completions`.
    pub fn new(base: &str, model: &str, key: Option<String>, time_limit: Duration) -> Result<Self> {
        let wrong = |problem: &str| Error::input("--endpoint", problem);
        let url = format!(
            "{}/chat/completions",
            base.trim().trim_end_matches('/').trim_end_matches("/chat/completions")
        );
        // A redirect or a proxy would take the picture somewhere that the user did not name.
        let direct = http::client().max_redirects(0).proxy(None);
        let agent = direct.timeout_global(Some(time_limit)).http_status_as_error(false).build().new_agent();
        let parsed = url.parse().ok().filter(|url: &Uri| matches!(url.scheme_str(), Some("http" | "https")));
        let parsed = parsed.ok_or_else(|| wrong("give an address such as http://127.0.0.1:8080/v1"))?;
        if parsed.authority().is_some_and(|place| place.as_str().contains('@')) || parsed.query().is_some() {
            return Err(wrong(&format!(
                "leave credentials and queries out of the address; a key goes in {KEY_VARIABLE}"
            )));
        }
        let key = key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        let host = parsed.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        if key.is_some() && parsed.scheme_str() == Some("http") && !is_local {
            return Err(wrong(&format!(
                "http would show {KEY_VARIABLE} to the network; use https, or unset it"
            )));
        }
        if key.iter().any(|key| !key.bytes().all(|letter| letter.is_ascii_graphic())) {
            return Err(Error::input(
                KEY_VARIABLE,
                "holds a space or a special character; set it to the key alone",
            ));
        }
        Ok(Self { url, model: model.into(), key, agent, time_limit })
    }

    pub fn answer(&self, crop: &RgbImage, question: &str) -> Result<String> {
        let side_px = crop.width().min(MAX_SIDE_PX);
        let picture = DynamicImage::from(crop.clone()).thumbnail(side_px, side_px).into_rgb8();
        let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(photo::png(&picture)));
        let content = json!([
            { "type": "image_url", "image_url": { "url": url } },
            { "type": "text", "text": format!("{question} {INSTRUCTION}") },
        ]);
        let reply =
            self.post(&json!({ "model": self.model, "messages": [{ "role": "user", "content": content }] }))?;
        let parsed: Value = serde_json::from_str(&reply).unwrap_or_default();
        match parsed["choices"][0]["message"]["content"].as_str().map(str::trim) {
            Some(answer) if !answer.is_empty() => Ok(self.quoted(answer)),
            _ => Err(self.failure(
                &format!("sent no chat completion but {}", self.quoted(&reply)),
                "check that it speaks OpenAI's protocol",
            )),
        }
    }

    fn post(&self, body: &Value) -> Result<String> {
        let mut tries = 0;
        loop {
            tries += 1;
            let request = self.key.iter().fold(self.agent.post(&self.url), |request, key| {
                request.header("Authorization", &format!("Bearer {key}"))
            });
            let (problem, asked_pause) = match request.send_json(body) {
                Ok(response) => {
                    let (status, mut text) = (response.status().as_u16(), String::new());
                    let asked_pause = (response.headers().get("Retry-After"))
                        .and_then(|seconds| seconds.to_str().ok()?.parse().ok())
                        .map(Duration::from_secs);
                    let read =
                        response.into_body().into_reader().take(MAX_REPLY_BYTES).read_to_string(&mut text);
                    let problem = format!("answered {status} {}", self.quoted(&text));
                    match (status, read) {
                        (200, Ok(_)) => return Ok(text),
                        (200, Err(cause)) => (format!("broke off its reply ({cause})"), None),
                        (408 | 429 | 500.., _) => (problem, asked_pause),
                        (401 | 403, _) => {
                            return Err(self
                                .failure(&problem, &format!("set {KEY_VARIABLE} to a key that it accepts")));
                        }
                        _ => {
                            return Err(self.failure(
                                &problem,
                                "check --endpoint, and that --model names one that takes images",
                            ));
                        }
                    }
                }
                Err(cause) => (format!("gave no answer ({})", self.quoted(&cause.to_string())), None),
            };
            if tries == TRIES {
                let cure = format!(
                    "check that it is running, or allow over {} s with --timeout",
                    self.time_limit.as_secs()
                );
                return Err(self.failure(&format!("{problem}, after {TRIES} tries"), &cure));
            }
            thread::sleep(asked_pause.unwrap_or(FIRST_PAUSE * tries).min(LONGEST_PAUSE));
        }
    }

    /// A server's words, without the key or anything that a terminal would obey.
    fn quoted(&self, text: &str) -> String {
        let text = self.key.as_ref().map_or(text.into(), |key| text.replace(key, "[key]"));
        text.chars()
            .map(|letter| if letter.is_control() { ' ' } else { letter })
            .take(MAX_QUOTED_CHARS)
            .collect()
    }

    fn failure(&self, problem: &str, cure: &str) -> Error {
        Error::Failed(format!("{} {problem}; {cure}", self.url))
    }
}
