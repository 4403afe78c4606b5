"""Markov chains and sequential Monte Carlo. Private: the verbs reach them by `method=`."""
