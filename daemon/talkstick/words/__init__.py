"""Who said what: the recognisers, and the cutting of turns for them. docs/words.md describes it."""
