//! Rebuilds the crate when a pretrained policy is added or changed.

fn main() {
    println!("cargo::rerun-if-changed=../../assets/policies");
}
