"""Preference from browsing, after Comarela, Durairajan, Barford, Christenson and Crovella,
"Assessing Candidate Preference through Web Browsing History"."""
