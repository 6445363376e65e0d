//! What a sentence asks for: a text encoder, a generator of commands, and attention over what is seen.
