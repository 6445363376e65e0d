use std::{
    io::Write,
    net::{IpAddr, TcpListener},
    path::Path,
};

use clap::Args;
use serde_json::json;
use tutelage_core::{Error, Result, task::Task};
use tutelage_learn::Checkpoint;
use tutelage_rounds::{
    driver::open_policy,
    outside::{self, KEY_VARIABLE},
    player::Player,
    progress::note,
};

use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// pretrained, pretrained-image, or a checkpoint
    #[arg(long)]
    policy: String,
    /// A shipped task's name, or a task file [default: the checkpoint's, or nut-assembly]
    #[arg(long)]
    task: Option<String>,
    /// The address to listen on. Any but loopback needs a key in TUTELAGE_POLICY_KEY
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    host: IpAddr,
    /// 0 takes any free port
    #[arg(long, default_value_t = 8000)]
    port: u16,
}

impl Arguments {
    pub fn execute(self, json: bool) -> Result<Output> {
        let key = outside::key();
        if key.is_none() && !self.host.is_loopback() {
            return Err(Error::Input(format!(
                "other machines can reach {}; put a key in {KEY_VARIABLE}",
                self.host
            )));
        }
        if ["expert", "random"].contains(&self.policy.to_lowercase().as_str()) {
            return Err(Error::input(
                &self.policy,
                "works only inside the simulator; serve pretrained or a checkpoint",
            ));
        }
        let task = match &self.task {
            Some(name) => Task::open_for_work(name)?,
            None if Path::new(&self.policy).is_file() => {
                let name = Checkpoint::read(Path::new(&self.policy))?.about().task;
                Task::open(&name).map_err(|_| {
                    Error::input(&self.policy, format_args!("is for {name}; give that task's file as --task"))
                })?
            }
            None => Task::open("nut-assembly")?,
        };
        let player = Player::new(open_policy(&self.policy, &task)?, &task)?;
        let bound = TcpListener::bind((self.host, self.port))
            .and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (place, listener) = bound.map_err(|cause| {
            Error::Failed(format!(
                "cannot listen on port {} of {}: {cause}; choose another --port or --host",
                self.port, self.host
            ))
        })?;
        note(format_args!("Serving {} for {} at ws://{place}, until Ctrl-C", self.policy, task.name));
        if json {
            drop(writeln!(
                std::io::stdout(),
                "{}",
                json!({ "address": format!("ws://{place}"), "task": task.name })
            ));
        }
        outside::serve(&listener, key.as_deref(), &player);
        Err(Error::Failed("the server stopped listening".into()))
    }
}
