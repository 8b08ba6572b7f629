#!/usr/bin/env bash
# Solve each named environment and write every package as name=version=build under envs/linux-64/.
# Snakemake's own .pin.txt files would hold addresses, and fall back to the unpinned file in silence.
set -euo pipefail
cd "$(dirname "$0")"
mkdir -p linux-64
for name in "$@"; do
    scratch=$(mktemp -d)
    conda env create --quiet --yes --prefix "$scratch/env" --file "$name.yaml"
    {
        echo "# Written by \`make lock-envs\` from envs/$name.yaml."
        printf 'channels:\n  - conda-forge\n  - nodefaults\ndependencies:\n'
        conda list --prefix "$scratch/env" --export | grep -vE '^#|=pypi_0$' | sed 's/^/  - /'
        sed -n '/^  - pip:$/,$p' "$name.yaml"
    } > "linux-64/$name.yaml"
    rm -rf "$scratch"
done
