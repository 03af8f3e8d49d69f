"""Finding the items whose recent ratings differ from their past."""

from collections.abc import Iterator

import numpy as np

from ratings.bayes.likelihood import ALERT_LOG_FACTOR, log_change_factor, may_alert
from ratings.db.statements import to_json
from ratings.domain.progress import Progress
from ratings.operations.alerts import Finding
from ratings.operations.place import Place, current
from ratings.operations.windows import WINDOW_DAYS, Windows, rated_lately, read_windows

ITEMS_PER_SNAPSHOT = 2_000


def find_alerts(place: Place, now: int, progress: Progress) -> list[Finding]:
    prior, pks = np.array(current(place).model.prior), rated_lately(place, now)
    findings: list[Finding] = []
    for start in range(0, len(pks), ITEMS_PER_SNAPSHOT):
        progress("Looking for alerts", start, len(pks))
        findings += _findings(read_windows(place, pks[start : start + ITEMS_PER_SNAPSHOT], now), prior, now)
    return findings


def _findings(windows: Windows, prior: np.ndarray, now: int) -> Iterator[Finding]:
    """Each item's window of strongest evidence, if that is strong enough; of equals, the shortest."""
    factors = np.zeros(windows.since.shape)
    tested = may_alert(windows.earlier.sum(axis=-1), windows.recent.sum(axis=-1))
    earlier, recent = (counts[tested].astype(np.float64) for counts in (windows.earlier, windows.recent))
    factors[tested] = log_change_factor(earlier, recent, prior)
    for row in np.flatnonzero(factors.max(axis=1) > ALERT_LOG_FACTOR).tolist():
        window = int(factors[row].argmax())
        yield Finding(
            item_pk=windows.pks[row],
            days=WINDOW_DAYS[window],
            since=int(windows.since[row, window]),
            until=now,
            recent=to_json(windows.recent[row, window].tolist()),
            earlier=to_json(windows.earlier[row, window].tolist()),
            reported=int(windows.reported[row, window].sum()),
            log_factor=float(factors[row, window]),
        )
