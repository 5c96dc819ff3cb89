"""Moved to sixgun.runtime.inline."""

from sixgun.runtime.inline import explain as explain
