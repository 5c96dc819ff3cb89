"""Small helpers that the SDK and the server share: files, text, CSV and the command line.

This is an interface between Sixgun's own packages. It is not promised to users, and may change in
any release.
"""
