"""A company's Google Workspace in memory: what is in it, how it changes, and who may read what."""

import itertools
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

DOMAIN = "acme.test"
ADMIN = f"admin@{DOMAIN}"
ROBOT = "bible@project.iam.gserviceaccount.test"
CUSTOMER = "C0acme"  # as a member of a group, everyone in the company

FOLDER, SHORTCUT, DOC, SHEET, SLIDES = (
    f"application/vnd.google-apps.{kind}" for kind in ("folder", "shortcut", "document", "spreadsheet", "presentation")
)
ROLES = ("reader", "commenter", "writer", "fileOrganizer", "organizer", "owner")
UPLOADS = {"md": "text/markdown", "txt": "text/plain", "csv": "text/csv", "html": "text/html", "pdf": "application/pdf"}


@dataclass(frozen=True, kw_only=True)
class Share:
    type: str
    who: str
    role: str
    on: str  # the file, folder or drive that it was made on
    discoverable: bool = True
    expires: datetime | None = None
    metadata_only: bool = False


@dataclass(kw_only=True)
class Node:
    id: str
    name: str
    mime_type: str
    parent: str | None = None
    owner: str | None = None  # None in a shared drive
    content: str | bytes | dict = ""  # a sheet's is {tab: text}
    target: str | None = None
    trashed: bool = False
    limited: bool = False
    shares: dict = field(default_factory=dict)
    modified: datetime | None = None
    version: int = 1
    refusals: dict = field(default_factory=dict)  # an export's type or "*" -> the reason of a 403
    restrictions: set = field(default_factory=set)  # a shared drive's: driveMembersOnly, domainUsersOnly
    no_downloads: str | None = None  # for "readers", or for "writers" too

    @property
    def text(self):
        return "\n".join(self.content.values()) if isinstance(self.content, dict) else self.content


@dataclass(frozen=True, kw_only=True)
class Change:
    id: str
    drives: frozenset  # that held it before or after
    shares: tuple  # before and after
    of_drive: bool = False


class FakeGoogleWorkspace:
    def __init__(self):
        self.nodes, self.drives, self.users, self.groups, self.log = {}, [], {}, {}, []
        self.group_aliases = {}
        self.domains = {DOMAIN}  # the company's
        self.clock = self._tick
        self._numbers = itertools.count(1)
        self.add_user(ADMIN, admin=True)

    # People. Changes to them reach no log.

    def add_user(self, email, *, name=None, aliases=(), admin=False):
        name = name or email.partition("@")[0].title()
        number = str(next(self._numbers))
        self.users[email] = {"id": number, "name": name, "aliases": list(aliases), "admin": admin, "suspended": False}
        return email

    def suspend(self, email, suspended=True):
        self.users[email]["suspended"] = suspended

    def set_group(self, address, members, *, aliases=()):
        """Members are addresses of people or groups, or CUSTOMER. None deletes the group."""
        self.groups[address], self.group_aliases[address] = list(members or ()), list(aliases)
        if members is None:
            del self.groups[address]
        return address

    # Files. Each returns an id. A `parent` is a folder or a shared drive; with none, the top of `owner`'s My Drive.

    def add_drive(self, name, members=None):
        """`members` maps addresses to roles."""
        drive = f"drive{next(self._numbers)}"
        self.nodes[drive] = Node(id=drive, name=name, mime_type=FOLDER)
        self.drives.append(drive)
        for who, role in ({ADMIN: "organizer"} if members is None else members).items():
            self.share(drive, who, role)
        return drive

    def home(self, owner=ADMIN):
        root = "home-" + "".join(letter if letter.isalnum() else "_" for letter in owner)
        self.nodes.setdefault(root, Node(id=root, name="My Drive", mime_type=FOLDER, owner=owner))
        return root

    def add_folder(self, name, parent=None, *, owner=None):
        return self._add(name, FOLDER, parent, owner)

    def add_file(self, name, content, parent=None, *, owner=None, mime_type=None):
        mime_type = mime_type or UPLOADS.get(name.rpartition(".")[2], "application/octet-stream")
        return self._add(name, mime_type, parent, owner, content=content)

    def add_doc(self, name, text, parent=None, *, owner=None):
        return self._add(name, DOC, parent, owner, content=text)

    def add_sheet(self, name, tabs, parent=None, *, owner=None):
        """`tabs` is {title: lines of comma-separated cells}, or one tab's text."""
        return self._add(name, SHEET, parent, owner, content=tabs)

    def add_slides(self, name, text, parent=None, *, owner=None):
        return self._add(name, SLIDES, parent, owner, content=text)

    def shortcut(self, target, parent=None, *, owner=None):
        return self._add("Shortcut", SHORTCUT, parent, owner, target=target)

    def edit(self, file, content):
        self._change(file, content=content, modified=self.clock())

    def rename(self, file, name):
        self._change(file, name=name)

    def touch(self, file):
        """A change that nobody can see."""
        self._change(file)

    def move(self, file, parent):
        """Returns False, and does nothing, for a move into itself."""
        above = self.line(parent)
        if self.nodes[file] in above:
            return False
        before, was_in = self.shares(file), self.drive_of(file)
        self.nodes[file].parent = parent
        for node in self.below(file):
            node.owner = None if self.drive_of(parent) else node.owner or above[0].owner
        self._record(file, before, was_in)
        return True

    def trash(self, file):
        self._change(file, trashed=True)

    def untrash(self, file):
        self._change(file, trashed=False)

    def delete(self, file):
        """Permanently deletes a file, folder or shared drive, with all that is in it."""
        before, drive = self.shares(file), self.drive_of(file)
        for node in self.below(file):
            del self.nodes[node.id]
        if file == drive:
            self.drives.remove(drive)
        self.log.append(Change(id=file, drives=frozenset([drive]), shares=tuple(before), of_drive=file == drive))

    def share(self, file, who, role="reader", *, discoverable=True, expires=None, type=None):
        """`who` is a person's or a group's address, a domain, or "anyone". On a shared drive, it adds a member."""
        type = type or (
            "anyone" if who == "anyone" else "group" if who in self.groups else "user" if "@" in who else "domain"
        )
        share = Share(type=type, who=who, role=role, on=file, discoverable=discoverable, expires=expires)
        self._reshare(file, who, {**self.nodes[file].shares, who: share})

    def unshare(self, file, who):
        self._reshare(file, who, {key: share for key, share in self.nodes[file].shares.items() if key != who})

    def limit_access(self, folder, limited=True):
        self._change(folder, limited=limited)

    def restrict(self, drive, *restrictions, logged=True):
        """Replaces a shared drive's restrictions. Its files and their permissions stay as they are."""
        self.nodes[drive].restrictions = set(restrictions)
        if logged:
            self._record(drive, [], drive)

    def forbid_downloads(self, file, whom="readers"):
        """Of a file or a shared drive. `whom` is "readers", "writers" or None."""
        self._change(file, no_downloads=whom)

    def refuse(self, file, reason="exportSizeLimitExceeded", *, media_type="*"):
        """Its exports or downloads answer 403. A `reason` of None lifts that."""
        self.nodes[file].refusals[media_type] = reason

    # Oracles.

    def expected(self, options):
        """The text of each item that a source with these options ought to hold, by key."""
        return {f"drive:{file}": self.nodes[file].text for file in self._reached(options)}

    def may_read(self, email, file, options=None):
        """By Drive's rules, but a link is no share and "anyone" means the company's users.

        `file` is an id or an item's key. With `options`, also whether that source holds it and can know its sharing.
        """
        file = file.removeprefix("drive:")
        if file not in self.nodes or self.is_trashed(file) or self.users.get(email, {}).get("suspended"):
            return False
        if options is not None:
            accounts = self._reached(options).get(file, set())
            if accounts:
                accounts |= {self.nodes[file].owner, options.subject or ROBOT} & self._accounts(options)
            if not any(self.sees_permissions(account, file) for account in accounts):
                return False
        return self.role(email, file) is not None

    # Drive's rules.

    def line(self, file):
        """A file or folder, and the folders above it."""
        nodes = [self.nodes[file]]
        while nodes[-1].parent:
            nodes.append(self.nodes[nodes[-1].parent])
        return nodes

    def below(self, file):
        """A file or folder, and all that is inside it."""
        return [node for node in self.nodes.values() if any(ancestor.id == file for ancestor in self.line(node.id))]

    def drive_of(self, file):
        top = self.line(file)[-1].id
        return top if top in self.drives else None

    def is_trashed(self, file):
        return any(node.trashed for node in self.line(file))

    def shares(self, file):
        """A file's own and inherited shares. Past a limited-access folder, only a drive's managers inherit."""
        found, limits = [], []
        for node in self.line(file):
            own = list(node.shares.values())
            if node.owner:
                own.append(
                    Share(type="user", who=node.owner, role="owner" if node.id == file else "writer", on=node.id)
                )
            for share in own:
                if not limits or share.role == "organizer":
                    found.append(share)
                elif limits == [file]:
                    found.append(Share(**{**vars(share), "role": "reader", "metadata_only": True}))
            if node.limited:
                limits.append(node.id)
        return found

    def reaches(self, share, email):
        if share.expires and share.expires <= datetime.now(UTC):
            return False
        if share.type == "user":
            return share.who.lower() == email or share.who in self.users.get(email, {}).get("aliases", ())
        if share.type == "group":
            members = self.flattened(share.who)
            return email in members or (CUSTOMER in members and email.endswith(f"@{DOMAIN}"))
        return share.discoverable and (
            email in self.users if share.type == "anyone" else email.endswith(f"@{share.who}")
        )

    def flattened(self, group):
        found = list(self.groups.get(group, ()))
        for member in found:
            found += [nested for nested in self.groups.get(member, ()) if nested not in found]
        return found

    def is_blocked(self, email, file):
        """Whether the shared drive's restrictions block this user, whatever the file's permissions say."""
        drive = self.nodes.get(self.drive_of(file))
        if drive and "domainUsersOnly" in drive.restrictions and email.rpartition("@")[2] not in self.domains:
            return True
        members_only = drive and "driveMembersOnly" in drive.restrictions
        return bool(members_only) and not any(self.reaches(share, email) for share in drive.shares.values())

    def download_ban(self, file):
        bans = {self.nodes[node_id].no_downloads for node_id in (file, self.drive_of(file)) if node_id}
        return "writers" if "writers" in bans else "readers" if "readers" in bans else None

    def may_download(self, email, file):
        least = {None: "reader", "readers": "writer", "writers": "organizer"}[self.download_ban(file)]
        return self.role(email, file) in ROLES[ROLES.index(least) :]

    def role(self, email, file):
        if self.is_blocked(email, file):
            return None
        roles = [share.role for share in self.shares(file) if not share.metadata_only and self.reaches(share, email)]
        return max(roles, key=ROLES.index, default=None)

    def sees(self, email, file):
        if file not in self.nodes or self.is_blocked(email, file):
            return False
        return any(self.reaches(share, email) for share in self.shares(file))

    def sees_permissions(self, email, file):
        return self.role(email, file) in ROLES[2:]

    def _accounts(self, options):
        alone = options.my_drives and not (options.drives or options.folders)
        return {*options.my_drives, *(() if alone else [options.subject or ROBOT])}

    def _reached(self, options):
        """Each file that ought to be stored, and the accounts that find it."""
        main, children = options.subject or ROBOT, {}
        for node in self.nodes.values():
            children.setdefault(node.parent, []).append(node.id)
        waiting = [(user, node.id) for user in options.my_drives for node in self.nodes.values() if node.owner == user]
        waiting += [
            (main, drive_id) for drive_id in self.drives if {drive_id, self.nodes[drive_id].name} & set(options.drives)
        ]
        waiting += [(main, choice.partition("?")[0].rpartition("/")[2]) for choice in options.folders]
        if not (options.my_drives or options.drives or options.folders):
            waiting = [(main, node_id) for node_id in self.nodes]
        visited, files = set(), {}
        while waiting:
            account, file = step = waiting.pop()
            if step in visited or not self.sees(account, file) or self.is_trashed(file):
                continue
            visited.add(step)
            node = self.nodes[file]
            waiting += [(account, child) for child in ([node.target] if node.target else children.get(file, ()))]
            by_name = node.mime_type not in (FOLDER, SHORTCUT) and node.name.rpartition(".")[2] in UPLOADS
            if (by_name or node.mime_type in (DOC, SHEET, SLIDES, *UPLOADS.values())) and not node.refusals.get("*"):
                files.setdefault(file, set()).add(account)
        return files

    def _tick(self):
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(milliseconds=next(self._numbers))

    def _add(self, name, mime_type, parent, owner, **more):
        parent = parent or self.home(owner or ADMIN)
        owner = None if self.drive_of(parent) else owner or self.nodes[parent].owner
        file = f"id{next(self._numbers)}"
        self.nodes[file] = Node(
            id=file, name=name, mime_type=mime_type, parent=parent, owner=owner, modified=self.clock(), **more
        )
        self._record(file, [], self.drive_of(file))
        return file

    def _reshare(self, file, who, shares):
        if file not in self.drives:
            self._change(file, shares=shares)
            return
        # Only the member who came or went hears of it.
        told = [known[who] for known in (self.nodes[file].shares, shares) if who in known]
        self.nodes[file].shares = shares
        self.log.append(Change(id=file, drives=frozenset(), shares=tuple(told), of_drive=True))

    def _change(self, file, **values):
        before = self.shares(file)
        vars(self.nodes[file]).update(values)
        self._record(file, before, self.drive_of(file))

    def _record(self, file, before, was_in):
        """Only the file itself is logged, never what inherits from it."""
        self.nodes[file].version += 1
        drives = frozenset([was_in, self.drive_of(file)])
        self.log.append(
            Change(id=file, drives=drives, shares=(*before, *self.shares(file)), of_drive=file in self.drives)
        )
