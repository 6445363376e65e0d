//! Finds the encoder's files: in a folder that the user names, in the Hugging Face cache, or on the hub.

use std::{
    env,
    path::{Path, PathBuf},
};

use hf_hub::{Cache, api::sync::ApiBuilder};
use tutelage_core::{Error, Result};

pub(crate) const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const FILES: [&str; 2] = ["tokenizer.json", "model.safetensors"];

/// Where to look, as the environment and the caller have it.
#[derive(Debug, PartialEq)]
pub(crate) enum Source {
    Folder(PathBuf),
    Hub { cache: PathBuf, endpoint: String, is_offline: bool },
}

impl Source {
    pub fn choose(folder: Option<&Path>) -> Result<Self> {
        Self::from_variables(folder, |name| env::var(name).ok())
    }

    fn from_variables(folder: Option<&Path>, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        let path = |name| variable(name).map(PathBuf::from);
        if let Some(folder) = folder.map(Path::to_owned).or_else(|| path("TUTELAGE_ENCODER")) {
            return Ok(Self::Folder(folder));
        }
        // hf-hub reads only some of the variables that the hub's own client does.
        let cache = path("HF_HUB_CACHE")
            .or_else(|| Some(path("HF_HOME")?.join("hub")))
            .or_else(|| Some(path("XDG_CACHE_HOME")?.join("huggingface/hub")))
            .or_else(|| Some(env::home_dir()?.join(".cache/huggingface/hub")))
            .ok_or_else(|| Error::input("the text encoder", "there is no home folder; set HF_HOME"))?;
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let is_offline = variable("HF_HUB_OFFLINE")
            .is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()));
        Ok(Self::Hub { cache, endpoint: endpoint.trim_end_matches('/').into(), is_offline })
    }

    /// The tokeniser's file and the weights' file, downloaded if need be.
    pub fn files(&self) -> Result<[PathBuf; 2]> {
        let [tokeniser, weights] = FILES;
        Ok([self.file(tokeniser)?, self.file(weights)?])
    }

    /// What to do about a file that is there but unusable.
    pub fn cure(&self) -> String {
        match self {
            Self::Folder(_) => {
                format!("the folder needs {} from https://huggingface.co/{MODEL}", FILES.join(" and "))
            }
            Self::Hub { cache, .. } => {
                let folder = cache.join(format!("models--{}", MODEL.replace('/', "--")));
                format!("delete {} so that it is downloaded again", folder.display())
            }
        }
    }

    fn file(&self, name: &str) -> Result<PathBuf> {
        let (cache, endpoint, is_offline) = match self {
            Self::Folder(folder) if folder.join(name).is_file() => return Ok(folder.join(name)),
            Self::Folder(folder) => {
                return Err(Error::input(folder.display(), format_args!("has no {name}; {}", self.cure())));
            }
            Self::Hub { cache, endpoint, is_offline } => (Cache::new(cache.clone()), endpoint, *is_offline),
        };
        if let Some(path) = cache.model(MODEL.into()).get(name) {
            return Ok(path);
        }
        let missing = |problem: String| {
            Error::Failed(format!(
                "the text encoder {MODEL} (91 MB) is not in {}, and {problem}; run once with a connection, \
                 or put its {} in a folder and name that with --encoder or TUTELAGE_ENCODER",
                cache.path().display(),
                FILES.join(" and "),
            ))
        };
        if is_offline {
            return Err(missing("HF_HUB_OFFLINE forbids a download".into()));
        }
        // The model is public, so the user's token stays at home.
        let api = ApiBuilder::from_cache(cache.clone()).with_token(None).with_endpoint(endpoint.clone());
        api.with_progress(true)
            .build()
            .and_then(|api| api.model(MODEL.into()).download(name))
            .map_err(|cause| missing(format!("the download failed ({cause})")))
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::{Read, Write},
        net::TcpListener,
        thread,
    };

    use super::*;

    fn source(folder: Option<&str>, variables: &[(&str, &str)]) -> Source {
        let variable = |name: &str| variables.iter().find(|(own, _)| *own == name).map(|set| set.1.into());
        Source::from_variables(folder.map(Path::new), variable).unwrap()
    }

    #[test]
    fn the_most_particular_setting_wins() {
        let variables = [("TUTELAGE_ENCODER", "named"), ("HF_HUB_CACHE", "cache"), ("HF_HOME", "home")];
        let hub = |cache: &str| Source::Hub {
            cache: cache.into(),
            endpoint: "https://huggingface.co".into(),
            is_offline: false,
        };
        assert_eq!(source(Some("given"), &variables), Source::Folder("given".into()));
        assert_eq!(source(None, &variables), Source::Folder("named".into()));
        assert_eq!(source(None, &variables[1..]), hub("cache"));
        assert_eq!(source(None, &variables[2..]), hub("home/hub"));
    }

    #[test]
    fn offline_with_an_empty_cache_says_what_to_do() {
        let home = tempfile::tempdir().unwrap();
        let offline = source(None, &[("HF_HOME", home.path().to_str().unwrap()), ("HF_HUB_OFFLINE", "True")]);
        let message = offline.files().unwrap_err().to_string();
        assert!(message.contains("HF_HUB_OFFLINE") && message.contains("--encoder"), "{message}");
    }

    #[test]
    fn a_refused_download_says_what_to_do() {
        let (home, mirror) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let endpoint = format!("http://{}/", mirror.local_addr().unwrap());
        thread::spawn(move || {
            let (mut client, _) = mirror.accept().unwrap();
            assert!(client.read(&mut [0; 4096]).unwrap() > 0);
            client.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n").unwrap();
        });
        let variables = [("HF_HOME", home.path().to_str().unwrap()), ("HF_ENDPOINT", &endpoint)];
        let message = source(None, &variables).files().unwrap_err().to_string();
        assert!(message.contains(&endpoint) && message.contains("--encoder"), "{message}");
    }
}
