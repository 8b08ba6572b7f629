"""Readers. Each kind's module has `read(spec, files)`, and `simulate(spec, population, files)` for rehearsals."""
