"""Fetches the wheels that a bot's requirements.txt asks for, for the runtime that it plays on."""


def platform_tags(machine: str, glibc: str) -> list[str]:
    """Return the tags of the wheels that run with this version of glibc, best first."""
    if not glibc.startswith("2."):
        return [f"musllinux_1_{minor}_{machine}" for minor in (2, 1)]
    newest = int(glibc.split(".")[1])
    tags = [f"manylinux_2_{minor}" for minor in range(newest, 4, -1)]
    return [f"{tag}_{machine}" for tag in (*tags, "manylinux2014", "manylinux2010", "manylinux1")]
