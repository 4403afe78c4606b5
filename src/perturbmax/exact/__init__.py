"""Exact inference by variable elimination. Private: the verbs reach it with `method="exact"`."""
