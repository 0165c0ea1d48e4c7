"""The campaign file's `[alerts]` table."""

from hustings.campaign.section import Section


class AlertSettings(Section, frozen=True):
    pass
