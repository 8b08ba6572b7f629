"""From a plan, its lock and the config to Snakemake's jobs. Imported while the Snakefile is parsed, so it is light."""
