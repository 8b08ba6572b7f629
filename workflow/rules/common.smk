# A job has a folder, results/work/<study>/<stage>/<name>/<key>/. It finds its settings in order.json there, and writes
# the files that its rule's docstring lists, then receipt.json, then the empty file `done`.
# The plan decides which jobs there are and which each needs, so a rule's input and output are those `done` files.

# Pipeline sets these variables. As parameters, they would rerun every job when the project moved.
JOB = (
    'PYTHONPATH="$RADLOCK_LIBRARY" PYTHONNOUSERSITE="$RADLOCK_CONDA" '
    '"$RADLOCK_PYTHON" -P -S "$RADLOCK_LIBRARY/radlock/pipeline/start_job.py" '
    "{log:q} {threads}"
)
STATS = pipeline.environment("stats")


wildcard_constraints:
    name="[^/]+",
    key="[0-9a-f]{16}",


def markers(nodes):
    """Return the `done` file of each job."""
    return [str(node.done) for node in nodes]


def upstream(stage):
    """Return an input function that gives the `done` files of the jobs which a job needs."""
    return lambda wildcards: markers(pipeline.node(stage, wildcards).upstream)


def environment_of(stage):
    """Return a function that gives a job's conda file, which depends on its model and the device."""
    return lambda wildcards: pipeline.environment_of(stage, wildcards)


def upstream_of_only(stage):
    """Return `upstream` for a stage that has one job, and so no wildcards."""
    return lambda wildcards: markers(
        node for node in pipeline.nodes(stage)[0].upstream if node.stage != "tables"
    )


def every(*stages):
    """Return the `done` file of every job of these stages."""
    return [str(node.done) for stage in stages for node in pipeline.nodes(stage)]
