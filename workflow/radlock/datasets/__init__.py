"""Readers. Each kind's module has `read(spec, files)`, and `simulate(spec, population, files)` for rehearsals.

A kind whose layout cannot hold every population also has `adapt(population)`, which returns one that it can.
One whose volumes are not all read alike has `volume_settings(spec, files, ids)`, and `simulated_settings(spec, count)`.
"""
