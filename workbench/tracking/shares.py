"""Whether a file is on another machine's disk."""

import re
from pathlib import PurePath

import psutil

# 9p is how WSL reaches Windows' drives, and FUSE serves sshfs and Colab's Google Drive.
_REMOTE = re.compile(r"nfs\d?|cifs|smb\w*|afpfs|webdav|9p|afs|ceph|lustre|gpfs|beegfs|fuse(\..*)?")


def is_on_share(path: PurePath) -> bool:
    """`path` is resolved, which on Windows has turned a mapped drive into its server's name."""
    if path.drive:
        return path.drive.startswith("\\\\")
    kinds = {PurePath(disk.mountpoint): disk.fstype for disk in psutil.disk_partitions(all=True)}
    kind = next((kinds[folder] for folder in path.parents if folder in kinds), "")
    return bool(_REMOTE.fullmatch(kind))
