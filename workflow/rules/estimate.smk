rule score:
    """Score every item under every prompt."""
    input:
        upstream("score"),
    output:
        pipeline.output("score"),
    log:
        pipeline.log("score"),
    localrule: True
    conda:
        STATS
    resources:
        real_cores=1,
    shell:
        JOB


rule estimate:
    """Compute every estimate and verdict. It is never submitted: it writes the ledger that `radlock lock` reads."""
    input:
        upstream("estimate"),
    output:
        pipeline.output("estimate"),
    log:
        pipeline.log("estimate"),
    localrule: True
    conda:
        STATS
    threads: pipeline.threads("estimate")
    resources:
        real_cores=pipeline.threads("estimate"),
    shell:
        JOB
