"""A workspace's people and channels, and who may read what."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

from connectors.slack.fields import Record, array, flag, one_line, record, seconds, string
from connectors.slack.messages.mrkdwn import Mrkdwn
from schema.events import EMPLOYEES, Account, AccountStatus, Acl, Tenant, account_principal

PROVIDER = "slack"
MAX_PURPOSE = 1000

_OUR_NAME = re.compile(r"company[ _-]?bible", re.IGNORECASE)
_DIRECT_NAME = re.compile(r"mpdm-.*|D[A-Z0-9]{2,}")


@dataclass(frozen=True, kw_only=True)
class Channel:
    id: str
    name: str
    private: bool
    members: frozenset[str]
    purpose: str = ""


def purpose_of(entry: Record) -> str:
    """What a channel is for, as plain text. It names no other channel, since that one may be private."""
    text = re.sub(r"<#(\w+)\|[^<>]*>", r"<#\1>", one_line(record(entry.get("purpose")).get("value")))
    return Mrkdwn(names={}, titles={}).line(text[:MAX_PURPOSE], "paragraph").text


def acl_key(tenant: str, channel_id: str) -> str:
    return f"{PROVIDER}:{tenant}:{channel_id}"


class Directory:
    def __init__(
        self,
        *,
        users: Sequence[Record],
        channels: Sequence[Record],
        direct: Sequence[Record] = (),
        tenant: str = "",
        siblings: Iterable[str] = (),
        organisation: str = "",
        listed: Set[str] | None = None,
    ) -> None:
        """`siblings` are the other workspaces of its organisation. `listed` is the workspace's own list of people."""
        self._listed_users = listed
        self._users = {string(user["id"]): user for user in users if string(user.get("id"))}
        self.tenant = tenant or tenant_of(list(self._users.values()), channels)
        self._teams = {self.tenant, *siblings}
        own = (user for user in self._users.values() if _team(user) in self._teams)
        self._organisations = {organisation, *map(organisation_of, own)} - {""}
        self.updated = max((seconds(entry.get("updated")) for entry in (*users, *channels)), default=0.0)

        self._direct = {
            _folded(string(entry.get(field)))
            for entry in (*direct, *filter(is_direct_entry, channels))
            for field in ("id", "name")
        } - {""}
        self.channels: dict[str, Channel] = {}
        self._by_folder: dict[str, set[str]] = {}
        for entry in channels:
            if (key := string(entry.get("id"))) and _folded(key) not in self._direct:
                self._add(key, entry)

    def _add(self, key: str, entry: Record) -> None:
        channel = Channel(
            id=key,
            name=string(entry.get("name"), key).strip(),
            private=flag(entry.get("is_private")),
            members=frozenset(filter(None, map(string, array(entry.get("members"))))),
            purpose=purpose_of(entry),
        )
        for folder in (key, channel.name):
            self._by_folder.setdefault(_folded(folder), set()).add(key)
        # Of two entries for one channel, the more restrictive one counts.
        earlier = self.channels.get(key)
        if earlier and earlier.private == channel.private:
            channel = replace(channel, members=channel.members & earlier.members)
        elif earlier and earlier.private:
            channel = earlier
        self.channels[key] = channel

    def channel(self, key: str) -> Channel | None:
        return self.channels.get(key)

    def channels_named(self, folder: str) -> list[Channel]:
        return [self.channels[key] for key in sorted(self._by_folder.get(_folded(folder), ()))]

    def is_direct(self, folder: str) -> bool:
        """Whether `folder` holds direct messages, even when the file that lists them is missing."""
        if _folded(folder) in self._direct:
            return True
        return not self.channels_named(folder) and _DIRECT_NAME.fullmatch(folder) is not None

    def accounts(self) -> Iterator[Account]:
        for key, user in sorted(self._users.items()):
            if not self.is_bot(key):
                email = string(record(user.get("profile")).get("email"), user.get("email"))
                yield Account(
                    provider=PROVIDER,
                    tenant=self.tenant,
                    external_id=key,
                    name=self.user_name(key) or key,
                    email=email.strip().lower() or None,
                    status=self._account_status(user),
                    in_workspace=self._belongs(key, user),
                    title=one_line(record(user.get("profile")).get("title")),
                )

    @property
    def tenant_info(self) -> Tenant:
        # An organisation's id begins with E.
        on_grid = self._organisations or len(self._teams) > 1 or any(team.startswith("E") for team in self._teams)
        return Tenant(id=self.tenant, on_grid=bool(on_grid))

    def acl_key(self, channel: Channel) -> str:
        return acl_key(self.tenant, channel.id)

    def acl(self, channel: Channel) -> Acl:
        # Members of a public channel are named too, because guests are not employees.
        members = frozenset(account_principal(PROVIDER, self.tenant, member) for member in channel.members)
        return Acl(
            key=self.acl_key(channel),
            label=f"#{channel.name}",
            principals=members if channel.private else members | {EMPLOYEES},
            purpose=channel.purpose,
        )

    def user(self, key: str) -> Record:
        return self._users.get(key, {})

    def user_name(self, key: str) -> str:
        user = self.user(key)
        profile = record(user.get("profile"))
        names = profile.get("real_name"), user.get("real_name"), profile.get("display_name"), user.get("name")
        return one_line(*names)

    def is_bot(self, key: str) -> bool:
        user = self.user(key)
        return key == "USLACKBOT" or flag(user.get("is_bot")) or flag(user.get("is_workflow_bot"))

    def involves_our_bot(self, message: Record) -> bool:
        """Whether our bot wrote the message or was asked in it. An export identifies the bot only by its name."""
        text = string(message.get("text"))
        return any(message.get("user") == key or f"<@{key}>" in text for key in self._our_bots)

    @cached_property
    def _our_bots(self) -> list[str]:
        return [key for key in self._users if self.is_bot(key) and _OUR_NAME.fullmatch(self.user_name(key))]

    def is_person(self, key: str) -> bool:
        return bool(self.user(key)) and not self.is_bot(key)

    def _belongs(self, key: str, user: Record) -> bool:
        """Whether they are in this workspace, and not only in a channel that is shared with it."""
        if self._listed_users is not None and key not in self._listed_users:
            return False
        if teams := array(record(user.get("enterprise_user")).get("teams")):
            return self.tenant in teams
        if not (team := _team(user)) or team.startswith("E"):
            return self._listed_users is not None or not self.tenant_info.on_grid
        return team == self.tenant

    def _account_status(self, user: Record) -> AccountStatus:
        if flag(user.get("deleted")):
            return "deactivated"
        ours = _team(user) in ("", *self._teams) or not self._organisations.isdisjoint(
            [organisation_of(user), _team(user)]
        )
        restricted = flag(user.get("is_restricted")) or flag(user.get("is_ultra_restricted"))
        return "guest" if restricted or _is_external(user) or not ours else "employee"


def tenant_of(users: Sequence[Record], channels: Sequence[Record]) -> str:
    """Works out the workspace's own team id. The head count decides last, as outsiders may be the majority."""
    users = [user for user in users if _team(user) and not _is_external(user)]
    # The general channel cannot be shared with outsiders.
    general = {
        string(member)
        for channel in channels
        if flag(channel.get("is_general"))
        for member in array(channel.get("members"))
    }
    votes = (
        Counter(filter(None, (string(channel.get("context_team_id")) for channel in channels))),
        Counter(_team(user) for user in users if string(user.get("id")) in general),
        Counter(_team(user) for user in users if flag(user.get("is_primary_owner"))),
        Counter(_team(user) for user in users if flag(user.get("is_admin"))),
        Counter(map(_team, users)),
    )
    # On Enterprise Grid a user's team may be the organisation, whose id begins with E.
    teams = sorted({*votes[-1], *(votes[0] if all(team.startswith("E") for team in votes[-1]) else ())})
    return max(teams, key=lambda team: [count[team] for count in votes], default="unknown")


def _team(user: Record) -> str:
    return string(user.get("team_id"), record(user.get("profile")).get("team"))


def organisation_of(user: Record) -> str:
    return string(record(user.get("enterprise_user")).get("enterprise_id"), user.get("enterprise_id"))


def _is_external(user: Record) -> bool:
    return flag(user.get("is_stranger")) or flag(user.get("is_external"))


def is_direct_entry(entry: Record) -> bool:
    named_so = string(entry.get("name")).startswith("mpdm-")
    return named_so or flag(entry.get("is_im")) or flag(entry.get("is_mpim"))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
