"""Why rows lose to a peer: by a pattern of their names, what they are and the reason."""

CAUSES = {}
