"""The arithmetic that the models of several engines share."""
