"""The report's sections on each listener: how they were classified, and their data's quality."""

from collections.abc import Iterator

from pftools.report.page import Block, Columns, Section, Table, picture, table_of
from pftools.report.perspective import charts
from pftools.report.perspective.reading import Results
from pftools.report.wording import MISSING, number, percent


def assignment_blocks(results: Results) -> Iterator[Block]:
    if results.assignments is None:
        return
    shares, in_clusters = results.assignments
    where = (
        f"the {results.unit}s found above. They were chosen for their accuracy, so it is flattered"
        if in_clusters
        else f"all selected {results.unit}s, since none was found"
    )
    figure = charts.plot_assignments(results, shares)
    caption = "The group whose model fits each listener best."
    yield Block(
        "How each listener was classified",
        text=f"Counted over {where}.",
        pictures=[picture(figure, caption, "classification by listener")],
    )
    rows = [
        (name, results.listeners["membership"][name], *map(percent, own))
        for name, own in shares.iterrows()
    ]
    table = Table(["Listener", "Group", *(f"To {group}" for group in shares)], rows, 2)
    yield Block("The same as a table", table=table, folded=True)


def listeners_section(results: Results) -> Iterator[Section]:
    listeners, unit, blocks = results.listeners, results.unit, []
    columns: Columns = {
        "subject": ("Listener", str),
        "membership": ("Group", str),
        "included": ("Analysed", lambda included: "yes" if included else "no"),
        "usable_voxels": (f"Usable {unit}s", "{:,}".format),
        "isc": ("ISC", lambda r: number(r, 3)),
        "best_shift": ("Best shift", lambda shift: f"{shift:g}" if shift == shift else MISSING),
        "spikes": ("Spikes", percent),
    }
    caption = ""
    if "quality" in results:
        where = f"the selected {unit}s" if results.selected.any() else f"all {unit}s"
        alike = f"Each listener against the rest of their group: the mean over {where}."
        shifted = "The same with each listener shifted in time. Aligned scans peak at 0."
        pictures = [
            picture(charts.plot_quality(results), alike, "listeners isc"),
            picture(charts.plot_shifts(results), shifted, "listeners shifts"),
        ]
        blocks.append(Block(pictures=pictures))
        caption = (
            "Shifts are in volumes. A spike is a volume whose change from the last (DVARS) lies "
            "more than 1.5 interquartile ranges above the listener's upper quartile."
        )
    heading = f"{listeners['included'].sum()} of {len(listeners)} analysed"
    table = table_of(listeners.reset_index(), columns, 3, caption)
    blocks.append(Block(heading, table=table, folded=True))
    yield Section("Listeners", "Is anybody's scan noisy, or out of step with the story?", blocks)
