"""What `tickbridge train` runs. Only `settings` can be imported without the `train` extra."""
