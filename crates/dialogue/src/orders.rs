//! What dialogue adds to the pouring policy's orders: taught names, and the answer to its question.

use tutelage_core::{
    Result,
    pouring::{Act, Amount, Object},
};

use crate::{
    store::Store,
    topic::Property,
    words::{find, words},
};

/// `text` with each taught name replaced by its object's own. Where names overlap, the longer and then the newer wins.
pub(crate) fn with_names_resolved(store: &Store, text: &str) -> Result<String> {
    let mut names: Vec<_> = store.about_objects(Property::Name.question())?;
    names.sort_by_cached_key(|event| std::cmp::Reverse(words(&event.answer).len()));
    let (said, mut found) = (words(text), Vec::<(std::ops::Range<usize>, String)>::new());
    for event in names {
        let name = words(&event.answer);
        let name = &name[usize::from(name.first().is_some_and(|word| word.is_in("the a an my our")))..];
        // "Bowl" or "red cup" as one thing's name must not take over every order that has those words.
        let is_distinct = name.iter().any(|word| crate::reference::meaning(word).is_none());
        let place = find(&said, name).filter(|place| {
            is_distinct && found.iter().all(|(other, _)| other.end <= place.start || place.end <= other.start)
        });
        found.extend(place.zip(event.object));
    }
    found.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
    Ok(found.into_iter().fold(text.into(), |mut text: String, (place, object)| {
        let has_article = place.start > 0 && said[place.start - 1].is_in("the a an my our this that");
        let article = if has_article { "" } else { "the " };
        text.replace_range(
            said[place.start].span.start..said[place.end - 1].span.end,
            &format!("{article}{object}"),
        );
        text
    }))
}

/// An order that leaves nothing to ask.
pub(crate) fn completed(act: Act, target: Object) -> String {
    match act {
        Act::Pick => format!("Pick up the {target}"),
        Act::Pour(Amount::Little) => format!("Pour a little into the {target}"),
        Act::Pour(Amount::Half) => format!("Pour half into the {target}"),
        Act::Pour(Amount::All) => format!("Pour everything into the {target}"),
    }
}
