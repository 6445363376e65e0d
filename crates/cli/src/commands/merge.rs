use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tutelage_core::{Error, Result};
use tutelage_rounds::shard::{Part, merge_evaluations, merge_folders};

use super::{
    eval::{Gate, summary},
    inspect::totals_line,
};
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// Each shard's --json output, or for `collect`, its folder
    #[arg(required = true, value_name = "FILE|DIR")]
    shards: Vec<PathBuf>,
    /// For shards of `collect`: the new folder for all their episodes
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    gate: Gate,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let parts: Vec<_> = self.shards.iter().map(|path| Part::read(path)).collect::<Result<_>>()?;
        match (parts[0].folder.is_some(), &self.out) {
            (false, None) => {
                let result = merge_evaluations(&parts)?;
                let closing = [
                    format!("Physics faults: {}", result.physics_faults),
                    format!("Digest: {}", result.digest),
                ];
                let mut whole = json!(result);
                // Sentences are scored apart from the episodes, and alike in every shard.
                if let Some(language) = parts[0].json.get("language") {
                    whole["language"] = language.clone();
                }
                Ok(Output::new(whole, [summary(&result), closing.into()].concat())?
                    .failing_if(self.gate.judge(&result)?))
            }
            (true, Some(out)) if !self.gate.is_set() => {
                let totals = merge_folders(&parts, out)?;
                Output::new(totals, vec![format!("Saved in {}: {}", out.display(), totals_line(&totals))])
            }
            (true, _) => {
                Err(Error::Input("these are shards of `collect`; give --out DIR, and no other option".into()))
            }
            (false, Some(_)) => Err(Error::Input(
                "these are shards of `eval`, whose result is printed; leave out --out".into(),
            )),
        }
    }
}
