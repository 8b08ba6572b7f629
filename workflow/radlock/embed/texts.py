"""The text job: every prompt's texts under one model."""

import numpy as np

from radlock.core.files import locked, read_json, write_json
from radlock.core.job import Job
from radlock.core.parquet import read_metadata
from radlock.embed.vectors import VectorCache, read_part, write_vectors
from radlock.plan.prompts import Prompt


def run(job: Job) -> None:
    findings = read_json(job.input("items") / "findings.json")
    pairs = {
        name: {finding: Prompt.model_validate(prompt).texts(finding, job.order["wording"]) for finding in findings}
        for name, prompt in job.order["prompts"].items()
    }
    texts = sorted({text for prompt in pairs.values() for pair in prompt.values() for side in pair for text in side})
    cache = VectorCache(job, "texts")
    with locked(cache.folder / "all"):
        if missing := sorted(set(texts) - cache.index(set(texts)).keys()):
            from radlock.embed.runner import Runner

            # A few hundred short texts are not worth a place in the GPU's queue.
            runner = Runner(job, "cpu")
            cache.add(missing, runner.texts(missing), logit_scale=runner.encoder.logit_scale)
        places = cache.index(set(texts))
    job.facts["texts_embedded"] = len(missing)
    parts = {part: read_part(part) for part in {part for part, _ in places.values()}}
    vectors = np.stack([parts[places[text][0]][places[text][1]] for text in texts])
    logit_scale = read_metadata(min(parts), "embeddings")["logit_scale"]
    write_vectors(job.folder / "texts.parquet", texts, vectors, logit_scale=logit_scale)
    write_json(job.folder / "prompts.json", pairs)
