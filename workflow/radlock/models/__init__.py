"""Model families.

A dual encoder's module has `load(spec, files)`, and any other kind's has `scores(spec, files, dataset, findings)`.
Each has `simulate(spec, files, seed, datasets)`, which writes stand-in files for a rehearsal.
"""
