"""The toy method draws nothing."""

TABS = {}
