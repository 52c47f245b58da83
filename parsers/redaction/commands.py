"""Finds passwords on command lines. A short option holds one only for certain programs: `-p` is also a port."""

import re
from collections.abc import Iterator

from parsers.redaction.values import PLACEHOLDER, could_be_secret, looks_like_password

# Up to the end of the command, which a backslash continues on the next line.
_ARGUMENTS = r"(?=\s)(?:[^\n|;&]|(?<=\\)\n){0,300}?(?<=\s)"
_VALUE = r"""(?:"(?P<double>[^"\n]{1,200})"|'(?P<single>[^'\n]{1,200})'|(?P<bare>[^\s"'`-][^\s"'`]{2,200}))"""
_OPTIONS = {
    r"(?:mysql|mariadb)[\w-]{0,12}|7z[az]?|(?:un)?rar": "-p",
    r"sshpass": r"(?<=sshpass )-p ?",
    r"mongo(?:sh|dump|restore|export|import)?|cqlsh|(?:docker|podman|oc|az|cf|registry) login": r"-p[ =]?",
    r"sqlcmd|bcp|osql|isql|ipmitool|mosquitto_[ps]ub|(?:un)?zip": "-P ?",
    r"redis-cli|valkey-cli": "-a ",
    r"ldap(?:search|add|modify|delete|whoami|passwd)": "-w ?",
    r"smbclient|rpcclient": r"-U ?[^\s%]{1,64}%",
    r"sqlplus|expdp|impdp": r"\w{1,64}/(?=[^\s/]+(?:\s|\Z))",
    r"openssl": r"(?:pass:|-k )",
    r"keytool|jarsigner": r"-(?:src|dest)?(?:store|key)pass ",
    r"htpasswd": r"-[a-zA-Z]{0,3}b[a-zA-Z]{0,3} \S{1,200} \S{1,64} ",
}
_COMMANDS = [
    re.compile(rf"(?:{programs})(?:\.exe)?{_ARGUMENTS}{option}{_VALUE}") for programs, option in _OPTIONS.items()
]
_PROGRAM = re.compile(rf"\b(?:{'|'.join(_OPTIONS)}|identified|IDENTIFIED|ConvertTo)")
_STATEMENT = re.compile(rf"(?i:\bidentified (?:with \w+ )?by |\bConvertTo-SecureString (?:-String )?)(?=['\"]){_VALUE}")
# Prose mentions these options too, so their values must look like passwords.
_LONG_OPTION = re.compile(
    r"""(?:\bcurl\b[^\n]{0,200}? (?:-u|--user) ?["']?[^\s:]{1,100}:"""
    r"""|--(?:[a-z]{1,12}-)?(?:pass(?:word|wd|phrase)?|token|api-key|secret) ["']?)"""
    r"""([^\s"'-][^\s"']{3,200})"""
)
# Here "mysql" is a container, a host or a folder, and the option is another program's.
_OTHER_OPTION = re.compile(r"[\d.]+:[\d:]+(?:/\w+)?|rint\w?|erm|rune|ath|assword|22+")


def passwords(text: str) -> Iterator[tuple[int, int]]:
    for match in _LONG_OPTION.finditer(text):
        if looks_like_password(match[1]) and not PLACEHOLDER.fullmatch(match[1]):
            yield match.span(1)
    for program in _PROGRAM.finditer(text):
        for match in filter(None, (pattern.match(text, program.start()) for pattern in (_STATEMENT, *_COMMANDS))):
            group = match.lastgroup or 0
            value = match[group].rstrip(".,;)") if match["bare"] else match[group]
            if could_be_secret(value) and not _OTHER_OPTION.fullmatch(value) and value.lower() != "password":
                yield match.start(group), match.start(group) + len(value)
