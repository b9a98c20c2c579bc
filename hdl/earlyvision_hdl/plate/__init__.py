"""The plate engine: the rest of section 2 of the memo, for which the surface engine has no room."""
