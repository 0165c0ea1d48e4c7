"""Preference from posts, after Makazhanov and Rafiei, "Predicting Political Preference of Twitter
Users": candidates stand in for labelled voters."""
