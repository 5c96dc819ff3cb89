"""For tests that need a program which a fresh machine may lack."""

import os
import shutil

import pytest


def missing(what_to_install):
    if os.environ.get("CI"):
        pytest.fail(f"CI must install {what_to_install}")
    pytest.skip(f"install {what_to_install} to run this test")


def sandbox():
    if not shutil.which("bwrap"):
        missing("bubblewrap")
