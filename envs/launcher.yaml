# Starts Snakemake. Newer conda (26.7) fails on `nodefaults`, so it is pinned.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - conda=26.1.1
  - packaging<26 # Snakemake's own bound
  - pip
