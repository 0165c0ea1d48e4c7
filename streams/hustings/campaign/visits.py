"""The campaign file's `[visits]` table."""

from hustings.campaign.section import Section


class VisitSettings(Section, frozen=True):
    pass
