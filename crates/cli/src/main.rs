//! The `tutelage` binary: parses arguments, runs one command and prints its result.

mod commands;
mod output;
mod prompt;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{
    chat, check, collect, compare, eval, exchange, inspect, memory, merge, replay, run, serve, stand_in,
    study, tasks, tell, train,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A simulator in which robots learn on the job.
#[derive(Parser)]
#[command(version, after_help = "Start with: tutelage run nut-assembly")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Read the text encoder from this folder, and download nothing
    #[arg(long, global = true, value_name = "DIR")]
    encoder: Option<std::path::PathBuf>,
    /// Read the vision-language model from this folder, and download nothing
    #[arg(long, global = true, value_name = "DIR")]
    vlm: Option<std::path::PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Learn a task: demonstrations, then rounds of deployment with takeover, then a report
    Run(run::Arguments),
    /// Open the operator's window: demonstrate, take over, and watch the robot improve
    #[cfg(feature = "window")]
    Window(commands::window::Arguments),
    /// Give the pouring robot commands in words
    Tell(tell::Arguments),
    /// Ask about what the robot sees, or about a picture, and correct its answers
    Chat(chat::Arguments),
    /// List, fix or delete what the robot has been taught, or update its model
    Memory(memory::Arguments),
    /// Rerun a paper's experiment
    Study(study::Arguments),
    /// Measure a policy on unassisted episodes
    Eval(eval::Arguments),
    /// Measure two policies on the same episodes
    Compare(compare::Arguments),
    /// Record demonstrations, or a policy at work under the scripted operator
    Collect(collect::Arguments),
    /// Train a policy on a folder of episodes
    Train(train::Arguments),
    /// Summarise and verify a run folder, an episode or a checkpoint
    Inspect(inspect::Arguments),
    /// Simulate recorded episodes again from their first state and actions
    Replay(replay::Arguments),
    /// Write a folder of episodes as a robomimic or LeRobot dataset
    Export(exchange::Export),
    /// Read a robomimic or LeRobot dataset into a folder of episodes
    Import(exchange::Import),
    /// Join the results of `eval --shard` or `collect --shard`
    Merge(merge::Arguments),
    /// Offer a policy to other programs, by openpi's protocol
    Serve(serve::Arguments),
    /// Print a script that completes commands and options in a shell
    Completions { shell: clap_complete::Shell },
    /// List the shipped tasks
    Tasks,
    /// Validate a task or scene file, or see what a robot file's robot publishes
    Check(check::Arguments),
    /// Serve a robot file's topics from the simulator, to try --backend ros2 with no hardware
    StandIn(stand_in::Arguments),
    /// List input devices, and show a SpaceMouse's axes live
    #[cfg(feature = "window")]
    Devices(commands::devices::Choice),
}

fn main() -> ExitCode {
    let Arguments { command, json, encoder, vlm } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            let problem = error.to_string().trim_start_matches("error: ").trim_end().to_string();
            return output::finish(Err(tutelage_core::Error::Input(problem)), true);
        }
        Err(error) => error.exit(),
    };
    if let Some(folder) = encoder {
        tutelage_language::ENCODER.use_folder(folder);
    }
    if let Some(folder) = vlm {
        tutelage_dialogue::VLM.use_folder(folder);
    }
    let result = match command {
        Command::Run(arguments) => arguments.execute(),
        #[cfg(feature = "window")]
        Command::Window(arguments) => arguments.execute(),
        #[cfg(feature = "window")]
        Command::Devices(choice) => choice.execute(json),
        Command::Tell(arguments) => arguments.execute(json),
        Command::Chat(arguments) => arguments.execute(json),
        Command::Memory(arguments) => arguments.execute(),
        Command::Study(arguments) => arguments.execute(),
        Command::Eval(arguments) => arguments.execute(),
        Command::Compare(arguments) => arguments.execute(),
        Command::Collect(arguments) => arguments.execute(),
        Command::Train(arguments) => arguments.execute(),
        Command::Inspect(arguments) => arguments.execute(),
        Command::Replay(arguments) => arguments.execute(),
        Command::Export(arguments) => arguments.execute(),
        Command::Import(arguments) => arguments.execute(),
        Command::Merge(arguments) => arguments.execute(),
        Command::Serve(arguments) => arguments.execute(json),
        Command::Completions { shell } => completions(shell),
        Command::Tasks => tasks::execute(),
        Command::Check(arguments) => arguments.execute(),
        Command::StandIn(arguments) => arguments.execute(),
    };
    output::finish(result, json)
}

fn completions(shell: clap_complete::Shell) -> tutelage_core::Result<output::Output> {
    let mut bytes = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "tutelage", &mut bytes);
    let script = String::from_utf8_lossy(&bytes).into_owned();
    output::Output::new(serde_json::json!({ "script": script }), vec![script])
}
