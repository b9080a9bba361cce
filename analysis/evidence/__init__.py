"""Evidence for a finished model: each module with a `METHOD` runs as a job that attaches to the model's run."""
