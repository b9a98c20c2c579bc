"""The search for each block's match. `spec.flow.search` describes it."""
