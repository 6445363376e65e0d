//! A person correcting a policy that another program serves.

use super::*;
use crate::outside::Served;

#[test]
fn the_scene_waits_for_the_server_but_not_the_person_and_a_dead_server_pauses_it() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "--policy pretrained");
    let mut desk = Desk::open(Options { policy: Some(served.address.clone()), ..options(&sandbox) });
    let work_until = |desk: &mut Desk, what, holds: fn(&Desk) -> bool| {
        eventually(what, || {
            desk.steps(1);
            holds(desk)
        })
    };
    work_until(&mut desk, "the policy's steps", |desk| desk.app.episode().steps() == 10);
    desk.hold(KeyCode::KeyE, 5);
    assert_eq!(stretches(desk.app.episode()), [(Control::Robot, 10), (Control::Intervention, 5)]);
    work_until(&mut desk, "success", |desk| desk.app.episode().succeeded());
    drop(served);
    work_until(&mut desk, "the pause", |desk| desk.get::<Work>().paused);
    assert!(desk.problem().contains("cannot be reached"), "{}", desk.problem());
    desk.close().unwrap();
    assert_eq!(replayed_successes(&sandbox), [true]);
}
