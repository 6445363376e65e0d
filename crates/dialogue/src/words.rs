//! A message as words, each knowing its place in the text and its clause.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// Lower case, and without apostrophes, so that "It's" and "its" are alike.
    pub plain: String,
    pub span: Range<usize>,
    /// Whether punctuation comes between it and the word before.
    pub starts_clause: bool,
}

impl Word {
    /// `list` has spaces between its words.
    pub fn is_in(&self, list: &str) -> bool {
        list.split_whitespace().any(|own| own == self.plain)
    }
}

pub(crate) fn words(text: &str) -> Vec<Word> {
    let (mut words, mut starts_clause) = (Vec::new(), true);
    for piece in text.split_whitespace().flat_map(|piece| piece.split_inclusive([',', ';', '—'])) {
        let core = piece.trim_matches(|letter: char| !letter.is_alphanumeric() && !"%+".contains(letter));
        if !core.is_empty() {
            let start = core.as_ptr().addr() - text.as_ptr().addr();
            let plain = core.to_lowercase().replace(['\'', '’'], "");
            words.push(Word { plain, span: start..start + core.len(), starts_clause });
        }
        starts_clause = core.is_empty() || piece.ends_with([',', ';', ':', '.', '!', '?', '—']);
    }
    words
}

/// The part of `text` that some of its words cover.
pub(crate) fn covered<'a>(text: &'a str, words: &[Word]) -> &'a str {
    words.first().zip(words.last()).map_or("", |(first, last)| &text[first.span.start..last.span.end])
}

/// Where `phrase` stands among `words`, in any letter case.
pub(crate) fn find(words: &[Word], phrase: &[Word]) -> Option<Range<usize>> {
    let is_it = |run: &[Word]| run.iter().zip(phrase).all(|(a, b)| a.plain == b.plain);
    let start = words.windows(phrase.len().max(1)).position(is_it).filter(|_| !phrase.is_empty())?;
    Some(start..start + phrase.len())
}

pub(crate) fn sentence(text: &str) -> String {
    let mut letters = text.trim().chars();
    let text: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    if text.ends_with(['.', '!', '?']) { text } else { text + "." }
}

/// Such as "a, b or c".
pub fn listed(mut names: Vec<String>, joint: &str) -> String {
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} {joint} {last}", names.join(", ")),
        last => last.unwrap_or("nothing".into()),
    }
}

/// Whether two answers say the same, such as "for coughs" and "It treats coughs."
pub(crate) fn agree(a: &str, b: &str) -> bool {
    const SMALL_WORDS: &str = "a an the it its this is are of in for to with against treats cures relieves helps used called bottle colour color object image";
    let content = |text| {
        words(text)
            .into_iter()
            .filter(|word| !word.is_in(SMALL_WORDS))
            .map(|word| word.plain)
            .collect::<Vec<_>>()
    };
    content(a) == content(b)
}
