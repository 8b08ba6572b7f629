rule score:
    """Score one dataset's items with one model, under every prompt.

    Reads: what the model's family needs. Vectors: embed_images or index_vectors, with embed_texts, or with
        embed_queries and either fold_bank or embed_bank, or with the outputs' names from train_network. Files of
        predictions or answers: fetch_files.
        Words: answer_questions, with the image sizes from locate_media. Item ids and findings come
        from read_items. build_cohort gives labels to a model that is fitted, references for grading, and splits.
    Writes: scores.parquet. Predictions and best concepts add marks.json for the ledger, and best concepts
        chosen.parquet.
    """
    input:
        upstream("score"),
    output:
        pipeline.output("score"),
    log:
        pipeline.log("score"),
    # It takes longer than build_cohort, which is ready at the same time.
    priority: 1
    localrule: True
    conda:
        STATS
    resources:
        real_cores=1,
    shell:
        JOB


rule estimate:
    """Compute every estimate and verdict. It is never submitted: it writes the ledger that `radlock lock` reads.

    Reads: every output of build_cohort, score or label_reports, and audit_concepts; the hashes from fetch_files;
        and the ledger.
    Writes: estimates.parquet, verdicts.parquet, cohort.parquet, flow.parquet, no_output.parquet, curves.parquet,
        operating_points.parquet, risk_curves.parquet, members.parquet, small_groups.parquet, folded.parquet,
        blurred.parquet, withheld.parquet and evidence.json, and any tables of an analysis's own kind. Unless the run
        is a rehearsal, it first adds to the ledger.
    """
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
