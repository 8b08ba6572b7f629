rule score:
    """Score every item under every prompt."""
    input:
        upstream("score"),
    output:
        pipeline.output("score"),
    log:
        pipeline.log("score"),
    conda:
        STATS
    resources:
        real_cores=1,
    shell:
        JOB


rule estimate:
    """Compute every estimate and verdict."""
    input:
        upstream("estimate"),
    output:
        pipeline.output("estimate"),
    log:
        pipeline.log("estimate"),
    conda:
        STATS
    threads: pipeline.cores
    resources:
        real_cores=pipeline.cores,
    shell:
        JOB
