//! What a word can say about the target.

use tutelage_core::pouring::Object;

/// The lists of `words.txt`, then the two kinds of object, which follow from the act.
const NAMES: [&str; 16] = [
    "red",
    "green",
    "blue",
    "yellow",
    "pink",
    "small",
    "large",
    "round",
    "square",
    "plain",
    "other-colour",
    "other-shape",
    "other-place",
    "other-quality",
    "cup",
    "bowl",
];

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct Sense(pub usize);

impl Sense {
    pub const COUNT: usize = NAMES.len();
    /// The senses that a describing word can have come first.
    pub const OF_WORDS: usize = Self::COUNT - 2;
    pub const CUP: Self = Self(Self::OF_WORDS);
    pub const BOWL: Self = Self(Self::OF_WORDS + 1);

    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().position(|&own| own == name).map(Self)
    }

    pub fn name(self) -> &'static str {
        NAMES[self.0]
    }

    /// The training label. Beside the bowls, a cup passes for small and round.
    pub fn is_true_of(self, object: Object) -> bool {
        let own = Self::names_for(object);
        NAMES[self.0] == "plain" || own.contains(&NAMES[self.0])
    }

    /// An object's kind, colour, size and shape.
    pub fn names_for(object: Object) -> [&'static str; 4] {
        match object {
            Object::Cup(colour) => ["cup", colour.name(), "small", "round"],
            Object::Bowl { colour, is_large, is_square } => [
                "bowl",
                colour.name(),
                if is_large { "large" } else { "small" },
                if is_square { "square" } else { "round" },
            ],
        }
    }
}
