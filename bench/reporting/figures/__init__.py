"""The figures that belong to no paper. Each file has a function `draw`, from a `Context` to a `Drawing`."""
