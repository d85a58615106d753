"""Keeping what is made of some files no more open than they are."""

import os
import stat
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path


def narrow(targets: Sequence[Path], sources: Collection[str]) -> str | None:
    """Take from neighbouring files or folders the rights of whoever may not read every source.

    A target that is missing is made, as a folder. Gives the source that caused a change, if there was one.
    """
    if os.name != "posix":
        return None
    found, closed, cause = next(filter(Path.exists, (*targets, targets[0].parent))).resolve(), 0, None
    group = found.stat().st_gid

    @cache
    def shuts_out(path: Path) -> int:
        """A folder that lies above the targets as well shuts people out of both."""
        above = 0 if targets[0].resolve().is_relative_to(path.parent) else shuts_out(path.parent)
        try:
            status = path.stat()
        except OSError:
            return above
        right = stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else stat.S_IROTH
        others = status.st_mode & right
        members = status.st_mode & (right << 3) if status.st_gid == group else others
        return above | (0 if members else stat.S_IRWXG) | (0 if others else stat.S_IRWXO)

    for source in sorted(source for source in sources if "://" not in source):
        if (more := shuts_out(Path(source).resolve())) & ~closed:
            closed, cause = closed | more, source
    changed = False
    for target in targets if closed else ():
        if not target.exists():
            target.mkdir(0o777 & ~closed)
        elif (mode := stat.S_IMODE(target.stat().st_mode)) & closed:
            target.chmod(mode & ~closed)
            changed = True
    return cause if changed else None
