"""The papers' figures. Each file has a function `draw`, from a `Context` to a `Drawing`."""
