from hustings.web.blocks import View
from hustings.web.edition import Edition


def event(edition: Edition, day: object = None) -> View:
    return View("Event")
