//! Rebuilds the crate when a file that it embeds is added or changed.

fn main() {
    for folder in ["assets/robots", "robots", "scenes", "tasks"] {
        println!("cargo::rerun-if-changed=../../{folder}");
    }
}
