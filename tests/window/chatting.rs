//! The chat panel's dialogue.

use tutelage_core::pouring::Errand;
use tutelage_dialogue::{Kind, Reply};
use tutelage_rounds::pour::Conversation;

use super::*;

fn reply_to(desk: &mut Desk, order: Order) -> Reply {
    desk.order(order);
    assert_eq!(desk.problem(), "");
    desk.get::<Chatting>().turns.last().unwrap().reply.clone()
}

fn say(desk: &mut Desk, text: &str) -> Reply {
    reply_to(desk, Order::Say(text.into()))
}

#[test]
fn a_click_says_which_bottle_and_an_event_can_be_fixed_and_deleted() {
    let sandbox = Sandbox::new();
    let mut desk = Desk::open(Options { task: "bottles".into(), ..options(&sandbox) });
    while desk.get::<Chatting>().sight.as_ref().is_none_or(|sight| sight.subjects.len() < 2) {
        desk.order(Order::Keep);
    }
    let bounds = desk.get::<Chatting>().sight.as_ref().unwrap().subjects[1].bounds;
    assert_eq!(say(&mut desk, "what is that called?").kind, Kind::Asked);
    let guess = reply_to(&mut desk, Order::Point(bounds.middle()));
    assert_eq!((guess.kind, guess.bounds), (Kind::Generated, Some(bounds)));

    let event = say(&mut desk, "No, it is Zorvex").event.unwrap();
    assert_eq!(say(&mut desk, "what is it called?").recalled.unwrap().id, event);
    desk.order(Order::FixEvent(event, "Zorvax".into()));
    assert_eq!(say(&mut desk, "what is it called?").text, "Zorvax.");
    desk.order(Order::DeleteEvent(desk.get::<Chatting>().events[0].id));
    assert_eq!(say(&mut desk, "what is it called?").kind, Kind::Generated);
    desk.close().unwrap();
    assert!(saved(&sandbox).is_empty());
}

#[test]
fn a_click_completes_an_order() {
    let sandbox = Sandbox::new();
    let mut desk = Desk::open(Options { task: "pour".into(), ..options(&sandbox) });
    let cup = Errand::of(desk.app.episode().seed).cup;
    say(&mut desk, "pour half into the bowl");
    desk.step_until(|app| app.world().resource::<Conversation>().awaits_person());
    let sight = desk.get::<Chatting>().sight.clone().unwrap();
    let subject = sight.subjects.iter().find(|subject| subject.object == Some(cup)).unwrap();
    desk.order(Order::Point(subject.bounds.middle()));
    desk.step_until(|app| app.state().held.is_some());
    assert_eq!(desk.get::<Chatting>().turns[1].reply.text, format!("Picking up the {cup}."));
}
