//! Finds a pretrained model's files: in a folder that the user names, in the Hugging Face cache, or on the hub.

use std::{
    env, fs,
    io::Read,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use tutelage_core::{Error, Result, files};

use crate::http;

const FILES: [&str; 2] = ["tokenizer.json", "model.safetensors"];
const SILENCE_LIMIT: Duration = Duration::from_secs(300);
const MAX_DOWNLOAD_BYTES: u64 = 1 << 30;

/// A model on the hub, which a process loads once, when it is first needed.
pub struct Published<Model: 'static> {
    about: About,
    /// From the bytes of the tokeniser's file and of the weights' file.
    decode: fn(&[u8], &[u8]) -> Result<Model, String>,
    folder: OnceLock<PathBuf>,
    loaded: Mutex<Option<&'static Model>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct About {
    pub role: &'static str,
    pub repository: &'static str,
    pub megabytes: u64,
    /// The option and the environment variable that name a folder with its files.
    pub option: &'static str,
    pub variable: &'static str,
}

impl<Model> Published<Model> {
    pub const fn new(about: About, decode: fn(&[u8], &[u8]) -> Result<Model, String>) -> Self {
        Self { about, decode, folder: OnceLock::new(), loaded: Mutex::new(None) }
    }

    /// Has the model read from this folder and not downloaded. Only the first call counts.
    pub fn use_folder(&self, folder: PathBuf) {
        self.folder.get_or_init(|| folder);
    }

    pub fn get(&self) -> Result<&'static Model> {
        let mut loaded = self.loaded.lock().expect("loading does not panic");
        Ok(match *loaded {
            Some(model) => model,
            None => loaded.insert(Box::leak(Box::new(self.open(self.folder.get().map(AsRef::as_ref))?))),
        })
    }

    /// Reads `folder`, or else the one in the model's variable, or else the Hugging Face cache,
    /// into which it downloads the model on first use.
    pub(crate) fn open(&self, folder: Option<&Path>) -> Result<Model> {
        let About { repository, megabytes, .. } = self.about;
        let source = Source::choose(self.about, folder)?;
        let [tokeniser, weights] = source.files()?;
        let read = |path| files::read(path, 2 * megabytes);
        (self.decode)(&read(&tokeniser)?, &read(&weights)?).map_err(|problem| {
            let folder = weights.parent().unwrap_or(&weights).display();
            Error::input(folder, format_args!("not {repository}: {problem}; {}", source.cure()))
        })
    }
}

pub(crate) struct Source {
    about: About,
    place: Place,
}

/// Where to look, as the environment and the caller have it.
#[derive(Debug, PartialEq)]
enum Place {
    Folder(PathBuf),
    Hub { cache: PathBuf, endpoint: String, is_offline: bool },
}

impl Source {
    pub fn choose(about: About, folder: Option<&Path>) -> Result<Self> {
        Self::from_variables(about, folder, |name| env::var(name).ok())
    }

    fn from_variables(
        about: About,
        folder: Option<&Path>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        let path = |name| variable(name).map(PathBuf::from);
        if let Some(folder) = folder.map(Path::to_owned).or_else(|| path(about.variable)) {
            return Ok(Self { about, place: Place::Folder(folder) });
        }
        // The variables that the hub's own client reads, in its order.
        let cache = path("HF_HUB_CACHE")
            .or_else(|| Some(path("HF_HOME")?.join("hub")))
            .or_else(|| Some(path("XDG_CACHE_HOME")?.join("huggingface/hub")))
            .or_else(|| Some(env::home_dir()?.join(".cache/huggingface/hub")))
            .ok_or_else(|| Error::input(about.role, "there is no home folder; set HF_HOME"))?;
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let is_offline = variable("HF_HUB_OFFLINE")
            .is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()));
        Ok(Self {
            about,
            place: Place::Hub { cache, endpoint: endpoint.trim_end_matches('/').into(), is_offline },
        })
    }

    /// The tokeniser's file and the weights' file, downloaded if need be.
    pub fn files(&self) -> Result<[PathBuf; 2]> {
        let [tokeniser, weights] = FILES;
        Ok([self.file(tokeniser)?, self.file(weights)?])
    }

    /// What to do about a file that is there but unusable.
    pub fn cure(&self) -> String {
        let repository = self.about.repository;
        match &self.place {
            Place::Folder(_) => {
                format!("the folder needs {} from https://huggingface.co/{repository}", FILES.join(" and "))
            }
            Place::Hub { cache, .. } => {
                format!("delete {} so that it is downloaded again", shelf(cache, repository).display())
            }
        }
    }

    fn file(&self, name: &str) -> Result<PathBuf> {
        let About { role, repository, megabytes, option, variable } = self.about;
        let (cache, endpoint, is_offline) = match &self.place {
            Place::Folder(folder) if folder.join(name).is_file() => return Ok(folder.join(name)),
            Place::Folder(folder) => {
                return Err(Error::input(folder.display(), format_args!("has no {name}; {}", self.cure())));
            }
            Place::Hub { cache, endpoint, is_offline } => (cache, endpoint, *is_offline),
        };
        let shelf = shelf(cache, repository);
        if let Ok(commit) = fs::read_to_string(shelf.join("refs/main"))
            && let path = shelf.join("snapshots").join(commit.trim()).join(name)
            && path.is_file()
        {
            return Ok(path);
        }
        let missing = |problem: String| {
            Error::Failed(format!(
                "{role} {repository} ({megabytes} MB) is not in {}, and {problem}; run once with a connection, \
                 or put its {} in a folder and name that with {option} or {variable}",
                cache.display(),
                FILES.join(" and "),
            ))
        };
        if is_offline {
            return Err(missing("HF_HUB_OFFLINE forbids a download".into()));
        }
        download(&shelf, endpoint, repository, name)
            .map_err(|cause| missing(format!("the download failed ({cause})")))
    }
}

/// A model's folder in the cache that the hub's own client keeps.
fn shelf(cache: &Path, repository: &str) -> PathBuf {
    cache.join(format!("models--{}", repository.replace('/', "--")))
}

/// Asks as the hub's Python client does; the `hf-hub` crate would bring an async runtime for two requests.
/// The models are public, so the user's token stays at home.
fn download(
    shelf: &Path,
    endpoint: &str,
    repository: &str,
    name: &str,
) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let agent = |redirects| {
        http::client().timeout_per_read(Some(SILENCE_LIMIT)).max_redirects(redirects).build().new_agent()
    };
    let url = format!("{endpoint}/{repository}/resolve/main/{name}");
    let head = agent(0).head(&url).call().map_err(|cause| format!("{url}: {cause}"))?;
    let commit = head.headers().get("x-repo-commit").and_then(|commit| commit.to_str().ok());
    let commit = commit.filter(|commit| commit.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let commit = commit.ok_or_else(|| format!("{url} names no commit"))?;
    let body = agent(5).get(&url).call()?.into_body();

    let style = ProgressStyle::with_template("{prefix:>24} [{bar:30}] {bytes}/{total_bytes} ({eta} left)")?;
    let bar = ProgressBar::new(body.content_length().unwrap_or(0))
        .with_style(style.progress_chars("=> "))
        .with_prefix(name.to_owned());
    let mut bytes = Vec::new();
    bar.wrap_read(body.into_reader().take(MAX_DOWNLOAD_BYTES)).read_to_end(&mut bytes)?;
    bar.finish_and_clear();

    let path = shelf.join("snapshots").join(commit).join(name);
    files::replace(&path, &bytes)?;
    files::replace(&shelf.join("refs/main"), commit.as_bytes())?;
    Ok(path)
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
        Source::from_variables(crate::encoder::ABOUT, folder.map(Path::new), variable).unwrap()
    }

    #[test]
    fn the_most_particular_setting_wins() {
        let variables = [("TUTELAGE_ENCODER", "named"), ("HF_HUB_CACHE", "cache"), ("HF_HOME", "home")];
        let hub = |cache: &str| Place::Hub {
            cache: cache.into(),
            endpoint: "https://huggingface.co".into(),
            is_offline: false,
        };
        assert_eq!(source(Some("given"), &variables).place, Place::Folder("given".into()));
        assert_eq!(source(None, &variables).place, Place::Folder("named".into()));
        assert_eq!(source(None, &variables[1..]).place, hub("cache"));
        assert_eq!(source(None, &variables[2..]).place, hub("home/hub"));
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
