"""Linux calls by which a process gives up rights permanently. They need no root, and apply to its children too.

Each returns whether the kernel has it. Call them while the process has one thread.
"""

import ctypes
import errno
import os
import platform
import socket
import stat
import struct
from collections.abc import Iterable
from pathlib import Path

_libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 4, 22, 38, 2
_CAPABILITY_VERSION_3, _CAP_DAC_READ_SEARCH = 0x20080522, 1 << 2

# From linux/landlock.h.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _MAKE_SOCKET, _TRUNCATE = 1, 2, 4, 8, 1 << 9, 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16}
_TCP, _SIGNALS_AND_ABSTRACT_SOCKETS = 3, 3

# From linux/filter.h and linux/seccomp.h.
_LOAD, _AND, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ERRNO = 0x7FFF0000, 0x50000
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
# Each system call has its number on those two machines.
_SOCKETS = {"socket": (41, 198), "socketpair": (53, 199)}
_REFUSED = {
    "connect": (42, 203),
    "io_uring_setup": (425, 425),  # which can connect too
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438),
    "perf_event_open": (298, 241),
    "bpf": (321, 280),
    "syslog": (103, 116),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "unshare": (272, 97),
    "setns": (308, 268),
    "open_by_handle_at": (304, 265),
    "truncate": (76, 45),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    # Whatever a parser starts stays in the process group that is killed with it.
    "setsid": (112, 157),
    "setpgid": (109, 154),
}
# These succeed and do nothing, because LibreOffice stops if they fail. It listens on a socket in /tmp for a second
# copy of itself, and it sets the modes of its files, which Landlock does not cover.
_IGNORED = {
    "bind": (49, 200),
    "listen": (50, 201),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "lchown": (94, None),
    "fchown": (93, 55),
    "fchownat": (260, 54),
}


def drop_privileges() -> bool:
    """Drops all capabilities except reading others' files, since the installation may belong to another user."""
    header, held = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0)), (ctypes.c_uint32 * 6)()
    if _prctl(_PR_SET_NO_NEW_PRIVS, 1) or _libc.capget(header, held):
        return False
    kept = held[0] & _CAP_DAC_READ_SEARCH
    return not _libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept, 0, 0, 0, 0))


def hide_process() -> bool:
    """Hides this process's memory and environment from other processes of the same user."""
    return not _prctl(_PR_SET_DUMPABLE, 0)


def landlock_version() -> int:
    return max(_syscall(_CREATE_RULESET, None, 0, 1), 0)


def restrict_files(readable: Iterable[Path], writable: Iterable[Path]) -> bool:
    """Limits file access with Landlock, which also blocks inspecting any process that this one did not start."""
    if not (version := landlock_version()):
        return False
    # Sockets are left to `restrict_calls`.
    every = ((1 << _RIGHTS_BY_VERSION[min(version, 5)]) - 1) & ~_MAKE_SOCKET
    handled = struct.pack(
        "QQQ", every, _TCP if version >= 4 else 0, _SIGNALS_AND_ABSTRACT_SOCKETS if version >= 6 else 0
    )
    if (ruleset := _syscall(_CREATE_RULESET, handled, len(handled), 0)) < 0:
        return False
    try:
        for path in readable:
            _allow(ruleset, path, _EXECUTE | _READ_FILE | _READ_DIR)
        for path in writable:
            _allow(ruleset, path, every & ~_EXECUTE)
        return not _syscall(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def restrict_calls() -> bool:
    """Limits system calls with seccomp. Unix stream sockets can be made, as LibreOffice needs, but not connected."""
    if platform.machine() not in _MACHINES or ctypes.sizeof(ctypes.c_void_p) != 8:
        return False
    column, architecture = _MACHINES[platform.machine()]
    refuse = (_RETURN, 0, 0, _ERRNO | errno.EPERM)
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_JUMP_IF_EQUAL, 1, 0, architecture), refuse]
    # The x32 interface has the same calls under higher numbers.
    program += [(_LOAD, 0, 0, _NUMBER), (_JUMP_IF_AT_LEAST, 0, 1, 0x40000000), refuse]
    for calls, outcome in ((_REFUSED, refuse), (_IGNORED, (_RETURN, 0, 0, _ERRNO))):
        for numbers in calls.values():
            if (number := numbers[column]) is not None:
                program += [(_JUMP_IF_EQUAL, 0, 1, number), outcome]
    allow = (_RETURN, 0, 0, _ALLOW)
    only_unix_streams = [
        *((_LOAD, 0, 0, _FIRST_ARGUMENT), (_JUMP_IF_EQUAL, 1, 0, socket.AF_UNIX), refuse),
        *(
            (_LOAD, 0, 0, _SECOND_ARGUMENT),
            (_AND, 0, 0, 0xF),
            (_JUMP_IF_EQUAL, 1, 0, socket.SOCK_STREAM),
            refuse,
            allow,
        ),
    ]
    for numbers in _SOCKETS.values():
        program += [(_JUMP_IF_EQUAL, 0, len(only_unix_streams), numbers[column]), *only_unix_streams]
    program.append(allow)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    return not _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, struct.pack("HP", len(program), ctypes.addressof(code)))


def _allow(ruleset: int, path: Path, rights: int) -> None:
    try:
        handle = os.open(path, os.O_PATH)
    except OSError:  # no system has all of them
        return
    usable = rights if stat.S_ISDIR(os.fstat(handle).st_mode) else rights & _FILE_RIGHTS
    _syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", usable, handle), 0)
    os.close(handle)


def _syscall(*arguments: int | bytes | None) -> int:
    return int(_libc.syscall(*map(_word, arguments)))


def _prctl(*arguments: int | bytes) -> int:
    return int(_libc.prctl(*map(_word, (*arguments, 0, 0, 0))))


def _word(argument: int | bytes | None) -> object:
    return ctypes.c_long(argument) if isinstance(argument, int) else argument
