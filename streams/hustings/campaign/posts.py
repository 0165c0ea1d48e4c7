"""The campaign file's `[posts]` table."""

from hustings.campaign.section import Section


class PostSettings(Section, frozen=True):
    pass
