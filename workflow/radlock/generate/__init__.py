"""Jobs that make files in place of fetching them: for simulated kinds, and for every kind in a rehearsal."""
