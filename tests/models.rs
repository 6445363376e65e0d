//! Each model and method through training, saving and work, and what a policy that sees may know.

use tutelage_camera::{CameraPlugin, Pictures};
use tutelage_core::{
    observation::{Layout, Observation},
    step::Stepping,
};
use tutelage_learn::{Acting, Checkpoint};
use tutelage_rounds::driver::{Driver, Help, open_policy};

use crate::support::{QUICK_RUN, Sandbox, start, task};

#[test]
fn every_model_trains_the_same_on_any_number_of_cores_and_works_once_saved() {
    let sandbox = Sandbox::new();
    sandbox.write_task("horizon = 400", "image_px = 40\nhorizon = 200");
    sandbox.json("collect mine.toml --out data --episodes 2");
    for (model, settings) in [
        ("mlp", "--set updates=20"),
        ("compact", "--set updates=5 --set tracker_updates=5"),
        ("bc-rnn", "--set updates=5 --set width=20"),
        ("bc-rnn-image", "--set updates=2 --set width=20 --set batch=3"),
    ] {
        for threads in ["1", "3"] {
            let mut train =
                sandbox.command(&format!("train data --model {model} --out {model}.{threads} {settings}"));
            assert!(train.env("RAYON_NUM_THREADS", threads).status().unwrap().success());
        }
        assert!(sandbox.read(&format!("{model}.1")) == sandbox.read(&format!("{model}.3")), "{model}");
        sandbox.json(&format!("train data --from {model}.1 --out {model}.safetensors {settings}"));
        assert_eq!(sandbox.json(&format!("inspect {model}.safetensors"))["checkpoints"][0]["model"], model);
        assert_eq!(
            sandbox.json(&format!("eval mine.toml --policy {model}.safetensors --episodes 1"))["control_steps"],
            200
        );
    }
    sandbox.refuses("eval nut-assembly --policy compact.safetensors", &["other cameras"]);
    sandbox.refuses("train data --from mlp.1 --model compact --out x", &["keeps", "mlp"]);
}

#[test]
fn the_papers_network_learns_to_pick_the_nut_up() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out data --episodes 100");
    sandbox.json("train data --model bc-rnn --out rnn.safetensors --set width=64 --set batch=32 --set updates=5000 --set learning_rate=0.004");
    let result = sandbox.json("eval nut-assembly --policy rnn.safetensors --episodes 20");
    // An untrained one never does.
    assert!(result["failed_stages"]["pick_nut"].as_u64().unwrap_or(0) <= 16, "{}", result["failed_stages"]);
}

#[test]
fn each_method_weighs_the_same_episodes_its_own_way() {
    let sandbox = Sandbox::new();
    sandbox.json(QUICK_RUN);
    let policies = ["sirius", "iwr", "bc", "iql", "iql-sparse"].map(|method| {
        sandbox.json(&format!("train run --method {method} --out {method} --set updates=100"));
        sandbox.read(method)
    });
    assert_eq!(std::collections::BTreeSet::from(policies).len(), 5);
}

#[test]
fn the_image_policy_goes_by_its_pictures_and_never_by_the_objects_poses() {
    let task = task("nut-assembly");
    let Ok(Checkpoint::Sirius(policy)) = open_policy("pretrained-image", &task) else { panic!("it ships") };
    let mut app = Driver::Expert.app(&task, Help::None);
    app.add_plugins(CameraPlugin::new(&task).unwrap()).reset(start(&task, 0));
    let [mut plain, mut lied_to, mut blinded] =
        [(); 3].map(|()| Acting::new(policy.clone(), Default::default()));
    for _ in 0..30 {
        app.step();
        let (observation, pictures) =
            (app.world().resource::<Observation>(), &app.world().resource::<Pictures>().0);
        let (mut lie, mut blank) = (observation.clone(), pictures.clone());
        lie.0[Layout::of(&task).range("object")].fill(f32::NAN);
        blank.iter_mut().for_each(|picture| picture.colour.fill([200; 3]));
        let action = plain.act(observation, pictures);
        assert_eq!(lied_to.act(&lie, pictures), action);
        assert_ne!(blinded.act(observation, &blank), action);
    }
    Sandbox::new().json("eval nut-assembly --policy pretrained-image --episodes 30 --min-success 0.85");
}

#[test]
fn a_run_on_images_learns_from_nothing() {
    let result = Sandbox::new().json(
        "run nut-assembly --obs image --demos 20 --set rounds=0 --set tracker_updates=900 --set updates=3000 --set selection_episodes=1 --set eval_episodes=20",
    );
    assert!(result["rounds"][0]["success_rate"].as_f64().unwrap() >= 0.5, "{result}");
}

#[test]
fn what_cannot_be_learned_that_way_is_refused_before_any_work() {
    let sandbox = Sandbox::new();
    sandbox.refuses("run nut-assembly --obs image --model mlp", &["compact or bc-rnn-image"]);
    sandbox.refuses("run nut-assembly --model lstm", &["lstm", "bc-rnn"]);
    sandbox.refuses("run pour --model compact", &["model of its own"]);
    sandbox.refuses("eval stack --policy pretrained-image", &["run --obs image"]);
    #[cfg(not(feature = "cuda"))]
    sandbox.refuses("run nut-assembly --device cuda", &["--features cuda"]);
    sandbox.write_task("[bodies.round_peg]", "[bodies.round_peg]\nmass_kg = 1");
    sandbox.refuses("run mine.toml --obs image", &["round_peg", "observe"]);
    assert!(!sandbox.path("runs").exists());
}

/// Needs a GPU, or Mesa's software Vulkan.
#[cfg(feature = "wgpu")]
#[test]
fn a_checkpoint_goes_from_either_device_to_the_other() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out data --episodes 20");
    sandbox.json("train data --out cpu.safetensors --set updates=3000");
    sandbox.json("train data --from cpu.safetensors --out gpu.safetensors --device wgpu --set updates=50 --set learning_rate=1e-4");
    sandbox.json("eval nut-assembly --policy gpu.safetensors --episodes 10 --min-success 0.7");
}
