"""Public data: a catalogue, GEO, and the downloads that bring their files to the ordinary importer."""
