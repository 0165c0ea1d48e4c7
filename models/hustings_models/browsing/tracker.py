"""The default estimate: every poll brought up to date by how the panel has moved since."""

import numpy as np

from hustings_models.arrays import Floats
from hustings_models.browsing.movement import Movement
from hustings_models.election import Polls
from hustings_models.polls.average import NATIONAL_DRIFT, REGIONAL_DRIFT, Since, midpoints


def extend(path: Floats, movement: Movement) -> Floats:
    """The whole path, a day longer. Days that have left the chain stay as they last were."""
    settled = len(path) + 1 - len(movement.path)
    if not settled:
        return movement.path
    return np.concatenate([path[:settled] - path[settled] + movement.path[0], movement.path])


def since(polls: Polls, day: int, path: Floats, movement: Movement) -> Since:
    ages = np.maximum(day - midpoints(polls), 0)
    watched = np.minimum(ages, len(movement.path) - 1)
    return Since(
        -path[-1 - np.minimum(ages, len(path) - 1), polls.regions],
        movement.regional[-1 - watched, polls.regions] + (ages - watched) * REGIONAL_DRIFT**2,
        movement.national[-1 - watched] + (ages - watched) * NATIONAL_DRIFT**2,
    )
