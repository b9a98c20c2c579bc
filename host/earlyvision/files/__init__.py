"""Reads and writes users' files. A file's extension, in any letter case, selects its format."""
