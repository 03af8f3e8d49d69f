"""Importing a file: it is checked whole, and then written in short transactions that are safe to repeat."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ratings.domain import times
from ratings.domain.progress import Progress, quietly
from ratings.domain.scale import Scale
from ratings.domain.settings import Settings
from ratings.errors import NotFound, Refused
from ratings.files.batches import write
from ratings.files.comparing import drop_missing, refuse_doubles
from ratings.files.contents import Contents
from ratings.files.formats import read_table
from ratings.files.opening import File
from ratings.files.options import ImportOptions
from ratings.files.reading import Reading, check
from ratings.files.report import ImportReport
from ratings.files.reviews import UNPUBLISHED
from ratings.jobs import fitting
from ratings.operations import imports, sources
from ratings.operations.catalogs import create_catalog
from ratings.operations.histograms import Histograms
from ratings.operations.place import Place, current
from ratings.operations.rescoring import adopt, sweep

GROWTH_TO_REFIT = 1.1


def import_file(
    place: Place, file: File, options: ImportOptions | None = None, progress: Progress = quietly
) -> ImportReport:
    """Import a path or a binary stream, creating the catalog if need be.

    Raises `Invalid` (`BadRows` for bad rows) or `Refused` before anything is written.
    """
    options = options or ImportOptions()
    made = _made_at(file)
    table = read_table(file, options, progress)
    progress("Checking", 0, None)
    scale = _scale_of(place, options.scale)
    reading = check(table, options, scale or options.scale, (lambda: imports.parents(place)) if scale else dict)
    contents = reading.contents
    is_tied = not options.replace and not (scale and _fits_its_item(place, contents, options.item))
    if scale and is_tied:
        sources.check_sources(place, contents.fingerprints)
    if scale and not options.replace:
        refuse_doubles(place, reading)
    report = _preview(place, reading, created=scale is None)
    if options.dry_run and options.replace:
        return replace(report, dropped=drop_missing(place, reading, options, made, progress) if scale else 0)
    if options.dry_run:
        return report

    if scale is None:
        create_catalog(place, contents.scale, Settings(), exist_ok=True)
        _scale_of(place, contents.scale)  # another import may have created it first
    with _tying_sources(place, reading, options, is_tied):
        foreseen = _fit_ahead(place, contents)
        outcomes = write(place, reading, progress)
        dropped = drop_missing(place, reading, options, made, progress) if options.replace else 0
    fitted = _fit_if_due(place, foreseen, progress)
    added, changed, unchanged = (outcomes.pop(name, 0) for name in ("added", "changed", "unchanged"))
    report = replace(report, added=added, changed=changed, unchanged=unchanged, dropped=dropped, fitted=fitted)
    return replace(report, dry_run=False, skipped=dict(reading.account.skipped + outcomes))


@contextmanager
def _tying_sources(place: Place, reading: Reading, options: ImportOptions, is_tied: bool) -> Iterator[None]:
    """Record which file the sources come from. While they are being replaced, no file is theirs."""
    contents, fingerprints = reading.contents, reading.contents.fingerprints
    retied = contents.sources if reading.kind == "ratings" and not options.item else list(fingerprints)
    if is_tied and fingerprints:
        sources.claim_sources(place, fingerprints)
    elif not is_tied and retied:
        sources.reset_sources(place, retied, None if options.replace else fingerprints)
    yield
    if options.replace and retied:
        sources.reset_sources(place, retied, fingerprints)


def _fits_its_item(place: Place, contents: Contents[Any], item: str | None) -> bool:
    """A source may come as a file for each item, so such a file can clash only with its own item's ratings."""
    if not item or not contents.fingerprints:
        return False
    return not sources.has_other_rows(place, item, contents.entries(contents.rows))


def _made_at(file: File) -> int:
    now = times.now()
    with suppress(OSError):  # opening it will say what is wrong
        if isinstance(file, str | os.PathLike) and Path(file).is_file():
            return min(Path(file).stat().st_mtime_ns // 1000, now)
    return now


def _scale_of(place: Place, wanted: Scale | None) -> Scale | None:
    """The catalog's scale, or None if there is no such catalog yet."""
    try:
        scale = current(place).model.scale
    except NotFound:
        return None
    if wanted is not None and wanted.values != scale.values:
        raise Refused(
            f"the catalog '{place.name}' has the scale {scale}, not {wanted}; leave out --scale, or import into"
            " another catalog with --catalog NAME"
        )
    return scale


def _unpublished(reading: Reading) -> int:
    """The rows that are written only in case an earlier import counted them."""
    contents = reading.contents
    return len(contents.rows) - int(contents.histograms.sum()) if reading.kind == "ratings" else 0


def _preview(place: Place, reading: Reading, *, created: bool) -> ImportReport:
    contents, account = reading.contents, reading.account
    totals = [sum(level) for level in contents.histograms.T.tolist()]
    return ImportReport(
        catalog=place.name,
        created=created,
        dry_run=True,
        kind=reading.kind,
        format=reading.format,
        scale=contents.scale.spec,
        sources=contents.sources,
        columns=reading.columns,
        rows=account.rows,
        added=None,
        changed=None,
        unchanged=None,
        dropped=None,
        skipped=dict(account.skipped + Counter({UNPUBLISHED: _unpublished(reading)})),
        rejects=account.rejects,
        items=int(np.count_nonzero(np.bincount(contents.item_of[contents.rows]))),
        ratings=sum(totals),
        counts=dict(zip(contents.scale.labels, totals, strict=True)),
        fitted=False,
    )


def _fit_ahead(place: Place, contents: Contents[Any]) -> bool:
    """Fit an empty catalog's prior to the file, which spares scoring every item a second time."""
    model, rated = current(place).model, contents.histograms.any(axis=1)
    if model.settings.prior != "learned" or model.settings.popularity or contents.links_variants:
        return False
    if not rated.any() or not imports.is_empty(place):
        return False
    firsts = {item: said["categories"][0] for item, said in contents.descriptions.items() if said.get("categories")}
    categories = list(map(firsts.get, map(contents.ids.__getitem__, np.flatnonzero(rated).tolist())))
    histograms = Histograms(contents.histograms[rated].astype(np.float64), categories, np.ones(len(categories)))
    adopted = adopt(place, fitting.fitted(model.number + 1, model.scale, model.settings, histograms))
    sweep(place)
    return adopted


def _fit_if_due(place: Place, foreseen: bool, progress: Progress) -> bool:
    catalog, total = current(place), imports.total_ratings(place)
    model = catalog.model
    is_due = (
        total != model.fitted_on if foreseen else total > 0 and total >= round(GROWTH_TO_REFIT * model.fitted_on, 6)
    )
    if is_due and model.settings.prior == "learned":
        fitting.refit(place, progress)
        return True
    if catalog.rescoring:  # an earlier import was cut short while it rescored
        sweep(place, progress)
    return foreseen
