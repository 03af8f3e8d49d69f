"""The views, a module for each section of the OpenAPI document. A module's docstring introduces its section."""

from ratings.web.api import catalogs, files, health, insight, moderation, nightly, reading, writing
from ratings.web.routes import ROUTES

SECTIONS = {
    "Reading": reading,
    "Writing": writing,
    "Moderation": moderation,
    "Catalogs": catalogs,
    "Insight": insight,
    "Runs": nightly,
    "Files": files,
    "Health": health,
}

__all__ = ["ROUTES", "SECTIONS"]
