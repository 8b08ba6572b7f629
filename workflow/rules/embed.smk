rule embed_images:
    """Embed one shard under one model."""
    input:
        upstream("embed"),
    output:
        pipeline.output("embed"),
    log:
        pipeline.log("embed"),
    conda:
        MODELS
    threads: pipeline.threads("embed")
    resources:
        **pipeline.resources("embed"),
    shell:
        JOB


rule embed_texts:
    """Embed every prompt's texts under one model."""
    input:
        upstream("texts"),
    output:
        pipeline.output("texts"),
    log:
        pipeline.log("texts"),
    conda:
        MODELS
    resources:
        **pipeline.resources("texts"),
    shell:
        JOB
