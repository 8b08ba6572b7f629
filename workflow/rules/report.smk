rule write_tables:
    input:
        upstream_of_only("tables"),
        pipeline.trigger("tables"),
    output:
        estimates=pipeline.results / "estimates.parquet",
        estimates_csv=pipeline.results / "estimates.csv",
        verdicts=pipeline.results / "verdicts.parquet",
        numbers=pipeline.results / "numbers.tex",
        tables=directory(pipeline.results / "tables"),
        written=touch(pipeline.tables_written),
    log:
        pipeline.publishing_log("tables"),
    localrule: True
    conda:
        STATS
    resources:
        real_cores=1,
    shell:
        JOB


rule write_report:
    input:
        upstream_of_only("report"),
        rules.write_tables.output.written,
        pipeline.trigger("report"),
    output:
        page=pipeline.results / "report.html",
        provenance=pipeline.results / "provenance.json",
        figures=directory(pipeline.results / "figures"),
    log:
        pipeline.publishing_log("report"),
    localrule: True
    conda:
        STATS
    resources:
        real_cores=1,
    shell:
        JOB
