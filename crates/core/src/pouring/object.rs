//! The three cups and twenty bowls, and the features that tell them apart.

use std::{fmt, str::FromStr};

use crate::unknown;

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Colour {
    Red,
    Green,
    Blue,
    Yellow,
    Pink,
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Object {
    Cup(Colour),
    Bowl { colour: Colour, is_large: bool, is_square: bool },
}

/// Which features a description names.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub struct Features {
    pub colour: bool,
    pub size: bool,
    pub shape: bool,
}

/// How likely something seen is to be each thing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Appearance {
    pub cup: f32,
    /// In the order of [`Colour::ALL`].
    pub colours: [f32; 5],
    /// A cup is neither.
    pub large: f32,
    pub square: f32,
}

impl Colour {
    pub const ALL: [Self; 5] = [Self::Red, Self::Green, Self::Blue, Self::Yellow, Self::Pink];

    pub fn name(self) -> &'static str {
        ["red", "green", "blue", "yellow", "pink"][self as usize]
    }
}

impl Features {
    /// Fewest first.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let set = |bits: u8| Self { colour: bits & 1 != 0, size: bits & 2 != 0, shape: bits & 4 != 0 };
        [0, 1, 2, 4, 3, 5, 6, 7].map(set).into_iter()
    }

    pub fn count(self) -> usize {
        usize::from(self.colour) + usize::from(self.size) + usize::from(self.shape)
    }
}

impl fmt::Display for Features {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let named = [(self.colour, "colour"), (self.size, "size"), (self.shape, "shape")];
        let names: Vec<_> =
            named.into_iter().filter(|(is_named, _)| *is_named).map(|(_, name)| name).collect();
        out.write_str(&if names.is_empty() { "none".into() } else { names.join("+") })
    }
}

impl Object {
    /// The cups, then the bowls.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let bowls = [(false, false), (true, false), (false, true), (true, true)].into_iter();
        let bowls = bowls.flat_map(|(is_large, is_square)| {
            Colour::ALL.map(|colour| Self::Bowl { colour, is_large, is_square })
        });
        [Colour::Red, Colour::Green, Colour::Blue].map(Self::Cup).into_iter().chain(bowls)
    }

    pub fn is_cup(self) -> bool {
        matches!(self, Self::Cup(_))
    }

    pub fn colour(self) -> Colour {
        let (Self::Cup(colour) | Self::Bowl { colour, .. }) = self;
        colour
    }

    /// Whether a description of this object that names `features` is true of `other` too.
    pub fn is_like(self, other: Self, features: Features) -> bool {
        let (own, other) = (self.appearance(), other.appearance());
        own.cup == other.cup
            && (!features.colour || own.colours == other.colours)
            && (!features.size || own.large == other.large)
            && (!features.shape || own.square == other.square)
    }

    /// Each way to single this object out among `objects`, fewest features first.
    pub fn descriptions(self, objects: &[Self]) -> impl Iterator<Item = Features> + Clone {
        let applies = move |features: &Features| !self.is_cup() || !features.size && !features.shape;
        let is_unique = move |features: &Features| {
            objects.iter().all(|&other| other == self || !self.is_like(other, *features))
        };
        Features::all().filter(applies).filter(is_unique)
    }

    pub fn appearance(self) -> Appearance {
        let colours = Colour::ALL.map(|colour| f32::from(colour == self.colour()));
        match self {
            Self::Cup(_) => Appearance { cup: 1.0, colours, ..Appearance::default() },
            Self::Bowl { is_large, is_square, .. } => {
                Appearance { cup: 0.0, colours, large: is_large.into(), square: is_square.into() }
            }
        }
    }
}

impl Appearance {
    pub fn likeliest(&self) -> Object {
        let likelihood = |colour: &Colour| self.colours[*colour as usize];
        let colour = Colour::ALL
            .into_iter()
            .max_by(|a, b| likelihood(a).total_cmp(&likelihood(b)))
            .expect("there are colours");
        if self.cup > 0.5 {
            Object::Cup(colour)
        } else {
            Object::Bowl { colour, is_large: self.large > 0.5, is_square: self.square > 0.5 }
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Cup(colour) => write!(out, "{} cup", colour.name()),
            Self::Bowl { colour, is_large, is_square } => {
                let (size, shape) =
                    (if is_large { "large" } else { "small" }, if is_square { "square" } else { "round" });
                write!(out, "{size} {shape} {} bowl", colour.name())
            }
        }
    }
}

/// An object's exact name, for setting a table. Its words may be in any order or letter case.
impl FromStr for Object {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let words = |name: &str| {
            let mut words: Vec<_> =
                name.replace('_', " ").split_whitespace().map(str::to_lowercase).collect();
            words.sort();
            words
        };
        let choices = [
            "a red, green or blue cup",
            "or a bowl such as \"small round blue bowl\": small or large, round or square, and red, green, blue, yellow or pink",
        ];
        Self::all()
            .find(|object| words(&object.to_string()) == words(name))
            .ok_or_else(|| unknown("object", name.trim(), choices))
    }
}
