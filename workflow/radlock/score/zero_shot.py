"""The score job of a dual encoder: the softmax over a positive and a negative prompt, in float64."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radlock.core.errors import RadlockError
from radlock.core.files import read_json
from radlock.core.job import Job
from radlock.core.parquet import read_metadata, read_table
from radlock.embed.vectors import Vectors, read_part, read_vectors
from radlock.score.table import SCORES, Scores, write_scores

Floats = NDArray[np.float64]


def unit(vectors: NDArray[np.floating]) -> Floats:
    wide = vectors.astype(np.float64)
    return wide / np.linalg.norm(wide, axis=-1, keepdims=True)


def direction(positive: Vectors, negative: Vectors) -> Floats:
    """An image's cosine with this is its positive cosine minus its negative one."""
    return unit(unit(positive).mean(axis=0)) - unit(unit(negative).mean(axis=0))


def margins(images: Vectors, directions: Floats) -> Floats:
    # Not BLAS: its rounding depends on a row's position, and so would part the ties of identical images.
    return np.einsum("ik,jk->ij", unit(images), directions, optimize=False)


def sigmoid(logits: pd.DataFrame) -> pd.DataFrame:
    return np.exp(-np.logaddexp(0, -logits))


def run(job: Job) -> None:
    texts, vectors = read_vectors(job.input("texts") / "texts.parquet")
    scale = job.order["logit_scale"] or read_metadata(job.input("texts") / "texts.parquet", "embeddings")["logit_scale"]
    prompts, row_of = read_json(job.input("texts") / "prompts.json"), {text: row for row, text in enumerate(texts)}
    directions = {}
    for prompt, pairs in prompts.items():
        for finding, pair in pairs.items():
            directions[prompt, finding] = direction(*(vectors[[row_of[text] for text in side]] for side in pair))
            if not directions[prompt, finding].any():
                raise RadlockError(f"{job.name}: the model cannot tell {pair[0]} from {pair[1]}, in prompt {prompt}.")
    index = pd.concat(read_table(folder / "index.parquet", "index") for folder in job.inputs["embeddings"])
    if index.empty:
        raise RadlockError(f"{job.name}: none of the dataset's images was found and decoded.")
    matrix = np.stack(list(directions.values()))
    logits = pd.concat(
        pd.DataFrame(scale * margins(read_part(job.resolve(part))[rows["row"]], matrix), index=rows["id"])
        for part, rows in index.drop_duplicates("id").groupby("part")
    ).set_axis(pd.MultiIndex.from_tuples(directions), axis=1)
    write_scores(job.folder / SCORES, {prompt: Scores(logits[prompt], sigmoid(logits[prompt])) for prompt in prompts})
