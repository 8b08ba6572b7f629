"""Model families.

A dual encoder's module has `load(spec, files)`, which gives an `Encoder` or a list of `Member`s. Any other kind's has
`scores(spec, files, dataset, findings)`.
Each has `simulate(spec, files, seed, datasets)`, which writes stand-in files for a rehearsal.
"""
