"""Adopting a model, and the sweep that brings every item under it.

Each item records the model that scored it, so a sweep can stop anywhere and any later one finishes its work.
"""

from collections.abc import Mapping, Sequence
from itertools import repeat

from sqlalchemy import bindparam, false, select, true, update

from ratings.db.schema import catalogs, counts, items, models, rankings, ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.model import Model
from ratings.domain.progress import Progress, quietly
from ratings.domain.settings import METHODS
from ratings.errors import Refused
from ratings.operations.ledger import Ledger, update_items
from ratings.operations.models import load_model, store_model
from ratings.operations.pacing import paced
from ratings.operations.place import CatalogState, Place, reads, reads_snapshot, writes, writes_alone
from ratings.operations.presenting import WITH_FAMILY, family
from ratings.operations.recounting import move_to
from ratings.operations.states import STATES, ItemState, state_of

MUCH_RATED = 200

_OURS = items.c.catalog_pk == bindparam("catalog")
_THE_CATALOG = update(catalogs).where(catalogs.c.pk == bindparam("catalog"))
_ADOPT = _THE_CATALOG.values(model_pk=bindparam("model"), rescoring=true())
_FINISH = _THE_CATALOG.where(catalogs.c.model_pk == bindparam("model")).values(rescoring=false())
# In score order the writes to the indexes of the rankings stay close together.
_ALL = select(items.c.pk).where(_OURS).order_by(items.c.sort_key, items.c.id)
_UNDER = _ALL.where(among(items.c.model_pk))
_IN = _ALL.where(among(items.c.model_pk, items.c.category))
# Variants come first, having no score, so none is forgotten if the sweep is killed after their parent.
_GROWN = _ALL.select_from(WITH_FAMILY).where(family.c.popularity != family.c.ratings)
_LOCK_RATED = (
    select(*items.c["pk", "counts", "category", "ratings", "revision", "stamp", "model_pk"])
    .where(among(items.c.pk), items.c.ratings > 0)
    .order_by(items.c.pk)
    .with_for_update()
)
_LOCK_UNRATED = (
    select(*items.c["pk", "revision", "model_pk"])
    .where(among(items.c.pk), items.c.mean.is_(None), items.c.parent_pk.is_(None))
    .order_by(items.c.pk)
    .with_for_update()
)
_MUCH_RATED = STATES.where(among(items.c.pk), items.c.ratings >= MUCH_RATED)
_MODELS = select(models.c.pk).where(models.c.catalog_pk == bindparam("catalog"), models.c.number <= bindparam("last"))
_ANY_HISTORY = [
    select(items.c.pk).join_from(items, table, table.c.item_pk == items.c.pk).where(_OURS).limit(1)
    for table in (ratings, counts)
]


@writes_alone
def adopt(tx: Transaction, catalog: CatalogState, model: Model) -> bool:
    """Make the model current. False if it does not follow the current one, because another came first."""
    if model.number != catalog.model.number + 1:
        return False
    new_scale = model.scale != catalog.model.scale
    if new_scale:
        # Locked first, since what a cluster's node applies for another does not stop at the fence.
        Ledger(tx).lock_pks(tx.values(_ALL, catalog=catalog.pk))
        require_no_ratings(tx, catalog)
    store_model(tx, catalog.pk, model)
    tx.run(_ADOPT, catalog=catalog.pk, model=model.pk)
    if new_scale:  # no item may be left for a write on the old scale
        _rescore(tx, load_model(tx, model.pk), tx.values(_ALL, catalog=catalog.pk), {})
    return True


def require_no_ratings(tx: Transaction, catalog: CatalogState) -> None:
    if any(tx.one(statement, catalog=catalog.pk) for statement in _ANY_HISTORY):
        raise Refused(
            f"the catalog '{catalog.name}' holds ratings, so its scale {catalog.model.scale} is fixed;"
            " create another catalog for the new scale"
        )


def sweep(place: Place, progress: Progress = quietly, *, popularity: bool = False) -> int:
    """Rescore every item that the current model would score differently, and return how many there were.

    With `popularity`, that includes items whose prior has yet to learn of their latest number of ratings.
    """
    rescored = 0
    while True:
        catalog, behind = _items_behind(place, popularity)
        total = rescored + len(behind)
        reweighs = bool(behind) and _reweighs(place)
        for pks in paced(place.database, behind):
            _rescore_some(place, pks, _moved_ahead(place, pks) if reweighs else {})
            rescored += len(pks)
            progress("Rescoring", rescored, total)
        if not (catalog.rescoring or behind) or _finish(place, catalog.model.pk):
            return rescored


@reads
def count_models(tx: Transaction, catalog: CatalogState) -> int:
    """How many stored models differ from the current one in no more than some categories' priors."""
    return sum(model.is_like(catalog.model) for model in _stored_models(tx, catalog))


@reads
def _items_behind(tx: Transaction, catalog: CatalogState, popularity: bool) -> tuple[CatalogState, list[int]]:
    """An item may stay under an older model that differs only in the priors of other categories."""
    model = catalog.model
    older = [other for other in _stored_models(tx, catalog) if other.pk != model.pk]
    unlike = [other.pk for other in older if not other.is_like(model)]
    pairs = [(other.pk, name) for other in older if other.is_like(model) for name in _changed_priors(other, model)]
    behind = tx.values(_UNDER, catalog=catalog.pk, among=unlike) + tx.values(_IN, catalog=catalog.pk, among=pairs)
    if popularity and model.tilt:
        behind = list(dict.fromkeys(tx.values(_GROWN, catalog=catalog.pk) + behind))
    return catalog, behind


def _stored_models(tx: Transaction, catalog: CatalogState) -> list[Model]:
    return [load_model(tx, pk) for pk in tx.values(_MODELS, catalog=catalog.pk, last=catalog.model.number)]


def _changed_priors(old: Model, new: Model) -> list[str]:
    before, after = old.category_priors, new.category_priors
    return [name for name in before.keys() | after.keys() if before.get(name) != after.get(name)]


@reads
def _reweighs(tx: Transaction, catalog: CatalogState) -> bool:
    """Whether some items may need their whole history read."""
    return not all(catalog.model.weighting.follows(old.weighting) for old in _stored_models(tx, catalog))


@reads_snapshot
def _moved_ahead(tx: Transaction, catalog: CatalogState, pks: Sequence[int]) -> dict[int, ItemState]:
    """The much-rated items as they will be under the current model, worked out while no lock is held."""
    states = [state_of(tx, row) for row in tx.all(_MUCH_RATED, among=pks)]
    move_to(tx, states, catalog.model)
    return {state.pk: state for state in states}


@writes
def _rescore_some(tx: Transaction, catalog: CatalogState, pks: Sequence[int], ahead: Mapping[int, ItemState]) -> None:
    done = _rescore_from_counts(tx, catalog.model, pks) if catalog.model.weighting.plain else set()
    if catalog.model.settings.unrated == "last":
        done |= _pass_unrated(tx, catalog.model, [pk for pk in pks if pk not in done])
    _rescore(tx, catalog.model, [pk for pk in pks if pk not in done], ahead)


def _rescore_from_counts(tx: Transaction, model: Model, pks: Sequence[int]) -> set[int]:
    """Rescore the rated items that are unweighted before and after, and return them.

    Only their scores change, so this spares the `Ledger`'s unpacking and repacking, which costs as much as the writes.
    """
    from ratings.operations.histograms import counts_array  # it loads NumPy

    rows = tx.all(_LOCK_RATED, among=sorted(pks))
    older = (load_model(tx, pk) for pk in {row[-1] for row in rows})
    plain = {old.pk for old in older if old.weighting.plain and old.number <= model.number}
    rows = [row for row in rows if row[-1] in plain]
    if not rows:
        return set()
    found, stored, categories, sizes, revisions, stamps, _ = zip(*rows, strict=True)
    scores = model.scoring.scores(counts_array(stored, model.levels), categories, sizes).T.tolist()
    sort_keys, raised = scores[METHODS.index(model.settings.method)], (revision + 1 for revision in revisions)
    values = zip(*scores, sort_keys, repeat(model.pk), sizes, raised, found, strict=False)
    update_items(tx, (*METHODS, "sort_key", "model_pk", "popularity", "revision"), list(values), stamped=any(stamps))
    tx.update(rankings, METHODS, ("item_pk",), list(zip(*scores, found, strict=True)))
    return set(found)


def _pass_unrated(tx: Transaction, model: Model, pks: Sequence[int]) -> set[int]:
    """Move the items that have no scores before or after, and return them. Their lists and the feed need not know."""
    locked = tx.all(_LOCK_UNRATED, among=sorted(pks))
    rows = [
        (model.pk, 0, revision + 1, pk) for pk, revision, old in locked if load_model(tx, old).number <= model.number
    ]
    tx.update(items, ("model_pk", "popularity", "revision"), ("pk",), rows)
    return {row[-1] for row in rows}


def _rescore(tx: Transaction, model: Model, pks: Sequence[int], ahead: Mapping[int, ItemState]) -> None:
    ledger = Ledger(tx)
    states = [state for state in ledger.lock_pks(pks) if state.model.number <= model.number]
    for state in states:
        if (moved := ahead.get(state.pk)) and (moved.revision, moved.model.pk) == (state.revision, model.pk):
            state.tally, state.model = moved.tally, model
    move_to(tx, states, model)
    ledger.save()


@writes
def _finish(tx: Transaction, catalog: CatalogState, model_pk: int) -> bool:
    """False if yet another model was adopted during the sweep."""
    return tx.run(_FINISH, catalog=catalog.pk, model=model_pk) > 0
