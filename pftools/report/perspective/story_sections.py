"""The report's sections on what happens over the story: distances, regions' series and ratings."""

from collections.abc import Iterator

import numpy as np

from pftools.report.page import (
    Block,
    Columns,
    Passage,
    Piece,
    Scale,
    Section,
    picture,
    table_of,
)
from pftools.report.perspective import charts
from pftools.report.perspective.reading import Results
from pftools.report.plots.charts import plot_null
from pftools.report.reading import labels
from pftools.report.wording import count, number, p_value

_RATINGS: Columns = {
    "pair": ("Models", str),
    "role": ("Role", str),
    "r": ("r", number),
    "partial_r": ("Partial r", number),
    "p": ("p of partial r", p_value),
}


def story_section(results: Results) -> Iterator[Section]:
    story, blocks = results.frame("story", "segment"), []
    for pair in results.frame("distance", "pair").query("role == 'study'")["pair"]:
        distance = results["distance"]["model_distance"].sel(pair=pair).values
        pieces = [
            Piece(row.text, value, f"{row.onset:.1f} s: distance {value:.3g}")
            for row, value in zip(story.itertuples(), distance, strict=True)
        ]
        figure = charts.plot_model_distance(results, pair)
        caption = "The cosine distance of the models, segment by segment."
        blocks.append(
            Block(
                pair,
                pictures=[picture(figure, caption, f"model distance {pair}")],
                passages=[Passage("", pieces)],
                scale=Scale("Cosine distance", distance.min(), distance.max()),
            )
        )
    yield Section("Story", "Where in the text do the models part?", blocks)


def regional_blocks(results: Results) -> Iterator[Block]:
    if "regional" not in results:
        return
    sites, pictures = results.frame("regional", "site"), []
    for site in sites.itertuples():
        place = results.place_of(site.peak_voxel)
        size = "" if results.has_regions else f", {count(site.voxels, results.unit)}"
        what = size if site.is_cluster else f": the highest {results.unit}, which is no finding"
        pair = f"{site.site_pair}. " if sites["site_pair"].nunique() > 1 else ""
        caption = f"{pair}At {place}{what}."
        pictures.append(picture(charts.plot_site(results, site.Index), caption, f"series {place}"))
    yield Block(
        "Regional series",
        text="How far the groups differ in each segment, beside the models' distance, and the "
        "cross-correlation of the two. These places were chosen for their fit, so this describes "
        "them and tests nothing.",
        pictures=pictures,
    )


def ratings_section(results: Results) -> Iterator[Section]:
    node, pairs = results["ratings"], results.frame("ratings", "pair")
    bars = "Plain and partial correlation, for each pair of models."
    pictures = [picture(charts.plot_ratings(results), bars, "ratings")]
    if "cross_correlation" in node:
        caption = "Cross-correlation with each pair's distance."
        pictures.append(picture(charts.plot_rating_lags(results), caption, "ratings by lag"))
    nulls = [
        picture(
            plot_null({"phase surrogates": null}, r, results.alpha, "partial r"),
            f"The null of {pair}.",
            f"ratings {pair} null",
        )
        for pair, r, null in zip(
            labels(node["pair"]), node["partial_r"].values, node["null_r"].values, strict=True
        )
        if np.isfinite(r)
    ]
    agreement = f"Agreement of the raters: Cronbach's α = {number(node['cronbach_alpha'].item())}."
    table = table_of(pairs, _RATINGS, 2, agreement)
    yield Section(
        "Ratings",
        "Do the models part where raters say that the perspectives do?",
        [Block(pictures=pictures, table=table), Block("Nulls", pictures=nulls)],
    )
