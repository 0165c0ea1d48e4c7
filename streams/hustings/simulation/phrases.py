"""What simulated accounts say. Candidates and voters word things differently."""

ELECTION_TAG = "#vote26"

CAUSES = (
    "lower income tax", "small business relief", "a balanced budget", "less red tape",
    "free trade", "safer streets", "more police officers", "secure borders", "a stronger navy",
    "fair farm prices", "rural broadband", "village post offices", "cheaper fuel",
    "fishing rights", "clean rivers", "offshore wind", "protected forests", "warm homes",
    "cycle lanes", "night trains", "free buses", "rent controls", "social housing",
    "a living wage", "shorter waiting lists", "better paid nurses", "free school meals",
    "smaller classes", "affordable childcare", "decent pensions", "open government",
    "voting reform", "digital privacy", "science funding", "more apprenticeships",
    "local mayors",
)  # fmt: skip
"""In order round the circle on which the parties stand."""

PASTIMES = (
    "the match", "my sourdough", "this weather", "the new season", "our allotment", "the commute",
    "that film", "the pub quiz", "my old bike", "the neighbour's cat", "tonight's dinner",
)  # fmt: skip

STUMP = (
    "{party} will deliver {cause} and {other}. {tag}",
    "On the doorstep today, everyone raised {cause}. Our plan is ready. {tag} {election}",
    "Proud to stand with {leader} for {cause}. {election}",
    "Our first budget will put {cause} ahead of everything else.",
    "Great crowd tonight, and good questions on {cause} and {other}. Thank you! {tag}",
    "{rival} had years to act on {cause} and failed. {rival_tag} {election}",
    "Why is {rival_leader} silent about {cause}? People deserve an answer.",
    "Thanks to all our volunteers. Now for {pastime}.",
)
CHATTER = (
    "Can't stop thinking about {pastime}.",
    "Honestly, {pastime} made my day :)",
    "Well, {pastime} was a disaster.",
    "Anyone else following the election, or just {pastime}? {election}",
)
OPINION = (
    "All I want from this election is {cause}. {election}",
    "We really need {cause}, and {other} too.",
    "Is anybody going to talk about {cause}?",
    "My vote goes to whoever is serious about {cause}.",
    "Not sure yet. {party} or {rival}? It comes down to {cause}.",
)
PRAISE = (
    "{party} is right about {cause}. {tag}",
    "Loved hearing {leader} on {cause} :) {election}",
    "Good to see {party} backing {cause} and {other}.",
    "The sign is up in my window! {tag}",
)
ATTACK = (
    "{rival} would be terrible for {cause}. {rival_tag}",
    "I don't trust {rival_leader} one bit :( {election}",
    "Oh great, another brilliant promise from {rival}. {rival_tag}",
)
AGREEMENT = ("Well said, thank you!", "Yes! And {cause} next, please.", "What about {cause}?")
OBJECTION = ("Nonsense, and you know it.", "You failed us on {cause}.", "What about {cause}?")
HEADLINE = (
    "LATEST: {party} and {rival} clash over {cause} https://news.example/{number} {election}",
    "Read our guide to the parties' plans for {cause}: https://news.example/{number}",
)
SPAM = ("VOTE {party}!!! Win a free phone https://prizes.example/{number} {tag} {election}",)

PERSONAL_BIOS = (
    "",
    "Mum of two. I run, slowly.",
    "Teacher, and my views are my own",
    "I love coffee, dogs and my garden",
    "Student. Mostly here for the football",
)
ORGANISATION_BIO = "The official account. Follow us for our latest news, services and updates."
