"""Files that are either whole or absent."""

import os
import secrets
from functools import partial
from pathlib import Path


def write_whole(path: Path, data: bytes, mode: int = 0o666) -> None:
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
