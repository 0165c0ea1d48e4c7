"""The campaign file's `[inputs]` table."""

from hustings.campaign.section import Section


class InputSettings(Section, frozen=True):
    pass
