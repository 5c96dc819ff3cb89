import sys

import pytest

from sixgun.support.text import command_line


@pytest.mark.parametrize(("platform", "quoted"), [("linux", "'a b'"), ("win32", '"a b"')])
def test_a_printed_command_is_quoted_for_the_system_s_shell(monkeypatch, platform, quoted):
    monkeypatch.setattr(sys, "platform", platform)
    assert command_line(["sixgun", "verify", "a b", 3]) == f"sixgun verify {quoted} 3"
