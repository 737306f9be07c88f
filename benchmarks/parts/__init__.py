"""One module a part, each with `run(bench) -> list[Table]`. They are found by their names."""
