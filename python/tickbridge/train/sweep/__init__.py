"""What `tickbridge sweep` runs. A *trial* is one choice of settings, with a run for each seed."""
