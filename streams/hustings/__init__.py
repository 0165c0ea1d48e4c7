"""Hustings follows political preference through a campaign."""
