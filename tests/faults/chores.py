"""The job and the import, each in an endless loop so that a kill finds it at work: `chores job|import FOLDER`."""

import io
import os
import random
import signal
import sys
import time
from pathlib import Path

from ratings import Conflict, Ratings, Unavailable
from ratings.errors import AlreadyRunning
from tests.faults.clients import EPOCH, ITEMS, Sent

ROWS = 600


def file_rows(number):
    rng = random.Random(number)
    items = [f"sku-{rng.randrange(ITEMS * 10)}" for _ in range(ROWS)]
    return [Sent(item, f"file{number}-{n}", EPOCH + n, rng.randint(1, 5), True, None) for n, item in enumerate(items)]


def finished(folder, chore):
    """How often the chore has come to its end. The file gets a byte each time."""
    return (folder / chore).stat().st_size if (folder / chore).exists() else 0


def import_file(shop, number):
    lines = [f"{row.item},{row.id},{row.value},{row.updated_at}\n" for row in file_rows(number)]
    shop.import_file(io.BytesIO("".join(["item,id,rating,updated_at\n", *lines]).encode()))


def job(shop, number):
    rng = random.Random()
    shop.configure(credibility=rng.uniform(0.8, 0.99), half_life_days=rng.choice([None, 2000]))
    shop.rerank()
    if not (found := shop.verify()).ok:
        sys.exit(f"verify failed under traffic: {found}")


def attempt(chore, shop, folder):
    try:
        {"job": job, "import": import_file}[chore](shop, finished(folder, chore))
    except (Unavailable, Conflict, AlreadyRunning) as error:
        print(error, flush=True)
        time.sleep(0.2)
        return
    with (folder / chore).open("ab") as tally:
        tally.write(b".")


def main(chore, folder):
    """The work is done in a child, forked again after each SIGKILL, which spares Python's start-up."""
    shop = Ratings(os.environ["RATINGS_DATABASE_URL"]).catalog(check=False)
    attempt(chore, shop, folder)
    while child := os.fork():
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
            sys.exit(1)
    while True:
        attempt(chore, shop, folder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
