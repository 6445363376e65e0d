//! Reads `grammar.txt` and `words.txt`, and expands their rules into labelled words.
//! Both files are built in, so a mistake in one is a bug and panics.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter::Peekable,
    str::SplitWhitespace,
    sync::LazyLock,
};

use rand::seq::IndexedRandom;
use tutelage_core::seed::Rng;

use crate::sense::Sense;

pub(crate) static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let mut grammar = Grammar::default();
    for (name, lines) in entries(include_str!("../../../assets/language/grammar.txt")) {
        grammar.define(name, &lines.join(" | "));
    }
    for (name, lines) in entries(include_str!("../../../assets/language/words.txt")) {
        let mut choices = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let mark = if index == 0 { "" } else { "?" };
            choices.extend(line.split_whitespace().map(|word| format!("{mark} {word}={name}")));
        }
        // The first word is said a third of the time in training, and more often outside it.
        grammar.define(name, &format!("{}* {}", choices.len() / 2, choices.join(" | ")));
    }
    grammar
});

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Word {
    pub text: String,
    /// What it says about the target, if it describes the target.
    pub sense: Option<Sense>,
}

#[derive(Default)]
pub(crate) struct Grammar {
    rules: BTreeMap<&'static str, Form>,
    pub vocabulary: BTreeSet<String>,
}

enum Form {
    Word(Word),
    Rule(String),
    Unlabelled(Box<Form>),
    Choice(Vec<Choice>),
}

struct Choice {
    weight: u32,
    is_odd: bool,
    forms: Vec<Form>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// What a person might well say.
    Everyday,
    /// Odd words and forms too, for training.
    Wide,
}

type Symbols<'a> = Peekable<SplitWhitespace<'a>>;

impl Grammar {
    pub fn define(&mut self, name: &'static str, choices: &str) {
        let spaced =
            "()[]|~".chars().fold(choices.to_owned(), |text, mark| text.replace(mark, &format!(" {mark} ")));
        let form = Form::Choice(self.choices(&mut spaced.split_whitespace().peekable(), None));
        assert!(self.rules.insert(name, form).is_none(), "rule {name} is defined twice");
    }

    /// Draws from `rule`. Rules that this grammar lacks come from `supplied`.
    pub fn expand(&self, rule: &str, supplied: &Self, style: Style, rng: &mut Rng) -> Vec<Word> {
        let form = self.rules.get(rule).or_else(|| supplied.rules.get(rule));
        self.draw(form.unwrap_or_else(|| panic!("there is no rule {rule}")), supplied, style, rng)
    }

    fn draw(&self, form: &Form, supplied: &Self, style: Style, rng: &mut Rng) -> Vec<Word> {
        match form {
            Form::Word(word) => vec![word.clone()],
            Form::Rule(rule) => self.expand(rule, supplied, style, rng),
            Form::Unlabelled(form) => self
                .draw(form, supplied, style, rng)
                .into_iter()
                .map(|word| Word { sense: None, ..word })
                .collect(),
            Form::Choice(choices) => {
                let weight = |choice: &Choice| {
                    if choice.is_odd && style == Style::Everyday { 0 } else { choice.weight }
                };
                let Choice { forms, .. } = choices.choose_weighted(rng, weight).expect("there is a choice");
                forms.iter().flat_map(|form| self.draw(form, supplied, style, rng)).collect()
            }
        }
    }

    fn choices(&mut self, symbols: &mut Symbols, closing: Option<&str>) -> Vec<Choice> {
        let mut choices = Vec::new();
        loop {
            let is_odd = symbols.next_if_eq(&"?").is_some();
            let weight = symbols.next_if(|symbol| symbol.ends_with('*'));
            let weight =
                weight.map_or(1, |text| text.trim_end_matches('*').parse().expect("a weight is whole"));
            let mut forms = Vec::new();
            while symbols.peek().is_some_and(|symbol| !["|", ")", "]"].contains(symbol)) {
                forms.push(self.form(symbols));
            }
            choices.push(Choice { weight, is_odd, forms });
            let end = symbols.next();
            if end != Some("|") {
                assert_eq!(end, closing, "brackets do not match");
                return choices;
            }
        }
    }

    fn form(&mut self, symbols: &mut Symbols) -> Form {
        match symbols.next().expect("something follows a tilde") {
            "(" => Form::Choice(self.choices(symbols, Some(")"))),
            "[" => {
                let said = vec![Form::Choice(self.choices(symbols, Some("]")))];
                Form::Choice([said, vec![]].map(|forms| Choice { weight: 1, is_odd: false, forms }).into())
            }
            "~" => Form::Unlabelled(Box::new(self.form(symbols))),
            rule if rule.starts_with('<') => Form::Rule(rule.trim_matches(['<', '>']).into()),
            word => {
                let (text, sense) = word.split_once('=').map_or((word, None), |(text, sense)| {
                    (text, Some(Sense::named(sense).expect("a label is a sense")))
                });
                self.vocabulary.insert(text.into());
                Form::Word(Word { text: text.into(), sense })
            }
        }
    }
}

/// Each `name: text` of a file, with the indented lines that continue it.
fn entries(file: &'static str) -> Vec<(&'static str, Vec<&'static str>)> {
    let mut entries: Vec<(_, Vec<_>)> = Vec::new();
    for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.split_once(':') {
            Some((name, text)) => entries.push((name, vec![text])),
            None => entries.last_mut().expect("a rule comes first").1.push(line),
        }
    }
    entries
}
