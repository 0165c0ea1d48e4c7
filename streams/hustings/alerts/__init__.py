"""Takes alerts to their subscribers: at least once, in order, and none that is stale."""

from hustings.alerts.courier import Courier
from hustings.alerts.subscribers import check_subscribers

__all__ = ["Courier", "check_subscribers"]
