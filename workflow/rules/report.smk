from radlock.pipeline.captions import Captions


report: "../report/workflow.rst"


rule write_tables:
    """Publish the estimates and the paper's tables. An earlier report is deleted first.

    Reads: the tables of estimate, and those of audit_concepts.
    Writes: the outputs below, in the study's results.
    """
    input:
        upstream_of_only("tables"),
        pipeline.trigger("tables"),
    output:
        estimates=pipeline.results / "estimates.parquet",
        estimates_csv=pipeline.results / "estimates.csv",
        verdicts=pipeline.results / "verdicts.parquet",
        numbers=pipeline.results / "numbers.tex",
        word=pipeline.results / "tables.docx",
        tables=directory(pipeline.results / "tables"),
        written=touch(pipeline.tables_written),
    log:
        pipeline.publishing_log("tables"),
    localrule: True
    conda:
        STATS
    threads: pipeline.threads("tables")
    resources:
        real_cores=pipeline.threads("tables"),
    shell:
        JOB


rule write_report:
    """Publish the page, its figures and the provenance.

    Reads: the tables of estimate and audit_concepts, the outputs of write_tables, and every job's receipt. It waits
        for draw_contact_sheet. Example images come from locate_media.
    Writes: the outputs below, in the study's results.
    """
    input:
        upstream_of_only("report"),
        rules.write_tables.output.written,
        pipeline.trigger("report"),
    output:
        page=report(
            pipeline.results / "report.html",
            caption="../report/page.rst",
            category="Report",
        ),
        provenance=pipeline.results / "provenance.json",
        figures=report(
            directory(pipeline.results / "figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
    log:
        pipeline.publishing_log("report"),
    localrule: True
    conda:
        STATS
    threads: pipeline.threads("report")
    resources:
        real_cores=pipeline.threads("report"),
    params:
        captions=Captions(pipeline.results),
    shell:
        JOB
