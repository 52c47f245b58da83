"""The methods of the Drive and Directory APIs, answered from the fake workspace."""

import hashlib
import re

from tests.fakes.drive.exports import FORMATS, export
from tests.fakes.drive.workspace import CUSTOMER, DOMAIN, FOLDER, ROLES, FakeGoogleWorkspace


class ApiError(Exception):
    def __init__(self, status, reason, headers=None):
        self.status, self.reason, self.headers = status, reason, headers or {}


class FakeDriveApi(FakeGoogleWorkspace):
    """Each method takes the caller's address, the query, and the id in the path if there is one."""

    def __init__(self):
        super().__init__()
        self.page_size = 1000  # no page is longer
        self.empty_pages = False  # every other page is empty
        self.incomplete = False  # listings lose their last file, and say so
        self.export_limit = 10 * 2**20
        self._pages = []

    def files_list(self, user, query):
        corpora, drive = query.get("corpora", "user"), query.get("driveId")
        all_drives = _flag(query, "supportsAllDrives") and _flag(query, "includeItemsFromAllDrives")
        if (corpora == "drive") != bool(drive) or corpora not in ("user", "drive", "allDrives"):
            raise ApiError(400, "invalid")
        if corpora != "user" and not all_drives:
            raise ApiError(403, "includeItemsFromAllDrivesRequired")
        if drive:
            self._require_member(user, drive)

        def in_corpus(node):
            holder = self.drive_of(node.id)
            if corpora != "user":
                return holder == drive or not drive
            # Of shared drives, it has only what was shared with the user directly.
            return not holder or (all_drives and any(self.reaches(share, user) for share in node.shares.values()))

        def find():
            tests = [self._clause(user, term) for term in query.get("q", "").split(" and ") if term]
            nodes = [node for node in self.nodes.values() if node.parent and all(test(node) for test in tests)]
            found = [node.id for node in nodes if in_corpus(node) and self.sees(user, node.id)]
            return found[:-1] if self.incomplete else found

        ids, more = self._page(query, find, default=100, most=1000)
        files = [self._file(user, node_id) for node_id in ids if self.sees(user, node_id)]
        return {"kind": "drive#fileList", "incompleteSearch": self.incomplete, "files": files, **more}

    def files_get(self, user, query, file):
        return self._file(user, self._find(user, self.home(user) if file == "root" else file, query).id)

    def files_download(self, user, query, file):
        node = self._find(user, file, query)
        if node.mime_type.startswith("application/vnd.google-apps."):
            raise ApiError(403, "fileNotDownloadable")
        if not self.may_download(user, file):
            raise ApiError(403, "cannotDownloadFile")
        if reason := node.refusals.get("*"):
            raise ApiError(403, reason)
        return _bytes(node)

    def files_export(self, user, query, file):
        node, media_type = self._find(user, file, {"supportsAllDrives": "true"}), query.get("mimeType")
        if node.mime_type not in FORMATS:
            raise ApiError(403, "fileNotExportable")
        if media_type not in FORMATS[node.mime_type]:
            raise ApiError(400, "badRequest")
        if not self.may_download(user, file):
            raise ApiError(403, "cannotExportFile")
        if reason := node.refusals.get("*") or node.refusals.get(media_type):
            raise ApiError(403, reason)
        content = export(node, media_type)
        if len(content) > self.export_limit:
            raise ApiError(403, "exportSizeLimitExceeded")
        return content

    def permissions_list(self, user, query, file):
        if not self.sees_permissions(user, self._find(user, file, query).id):
            raise ApiError(403, "insufficientFilePermissions")
        permissions, more = self._page(query, lambda: self._permissions(file), default=100, most=100)
        return {"permissions": permissions, **more}

    def drives_list(self, user, query):
        ids, more = self._page(
            query, lambda: [drive for drive in self.drives if self.role(user, drive)], default=10, most=100
        )
        return {"drives": [*map(self._drive, ids)], **more}

    def changes_getStartPageToken(self, user, query):
        if drive := query.get("driveId"):
            self._require_member(user, drive)
        return {"startPageToken": f"{drive or user}:{len(self.log)}"}

    def changes_list(self, user, query):
        drive = query.get("driveId")
        all_drives = _flag(query, "supportsAllDrives") and _flag(query, "includeItemsFromAllDrives")
        if drive:
            self._require_member(user, drive)
            if not all_drives:
                raise ApiError(403, "includeItemsFromAllDrivesRequired")
        whose, _, start = query.get("pageToken", "").partition(":")
        if whose != (drive or user) or not start.isdigit() or int(start) > len(self.log):
            raise ApiError(400, "invalid")
        # A user's log leaves out what the logs of their shared drives hold.
        elsewhere = {drive for drive in self.drives if self.role(user, drive) or not all_drives}
        size, changes = min(int(query.get("pageSize", 100)), self.page_size), {}
        for position, change in enumerate(self.log[int(start) :], start=int(start)):
            if len(changes) == size:
                return {"changes": list(changes.values()), "nextPageToken": f"{whose}:{position}"}
            holder = self.drive_of(change.id) if change.id in self.nodes else None
            if drive:
                logged, present = drive in change.drives, holder == drive
            else:
                logged, present = change.of_drive or not change.drives <= elsewhere, holder not in elsewhere
            if logged and any(self.reaches(share, user) for share in change.shares):
                changes[change.id] = self._change_entry(user, change, present)
        return {"changes": list(changes.values()), "newStartPageToken": f"{whose}:{len(self.log)}"}

    def users_list(self, user, query):
        self._require_admin(user, query)
        emails, more = self._page(query, lambda: list(self.users), default=100, most=500, size="maxResults")
        users = [
            {
                "id": self.users[email]["id"],
                "customerId": CUSTOMER,
                "primaryEmail": email,
                "name": {"fullName": self.users[email]["name"]},
                **{
                    name: self.users[email][name]
                    for name in ("aliases", "suspended", "archived", "organizations")
                    if name in self.users[email]
                },
            }
            for email in emails
        ]
        return {"users": users, **more}

    def groups_list(self, user, query):
        self._require_admin(user, query)
        addresses, more = self._page(query, lambda: list(self.groups), default=200, most=200, size="maxResults")
        groups = [{"email": address, "aliases": self.group_aliases[address]} for address in addresses]
        return {"groups": groups, **more} if groups else more

    def members_list(self, user, query, group):
        self._require_admin(user, {"customer": "my_customer"})
        group = next((address for address in self.groups if group in self.group_aliases[address]), group)
        if group not in self.groups:
            raise ApiError(404, "notFound") if group.endswith(f"@{DOMAIN}") else ApiError(403, "forbidden")
        everyone = self.flattened(group) if _flag(query, "includeDerivedMembership") else list(self.groups[group])
        found, more = self._page(query, lambda: everyone, default=200, most=200, size="maxResults")
        members = [
            {"type": "CUSTOMER", "id": CUSTOMER}
            if member == CUSTOMER
            else {"type": "GROUP" if member in self.groups else "USER", "email": member, "role": "MEMBER"}
            for member in found
        ]
        return {"members": members, **more} if members else more

    def _require_admin(self, user, query):
        if not self.users.get(user, {}).get("admin"):
            raise ApiError(403, "forbidden")
        if query.get("customer") not in ("my_customer", CUSTOMER) and query.get("domain") != DOMAIN:
            raise ApiError(400, "badRequest")

    def _require_member(self, user, drive):
        if drive not in self.drives:
            raise ApiError(404, "notFound")
        if not self.role(user, drive):
            raise ApiError(403, "teamDriveMembershipRequired")

    def _find(self, user, file, query):
        if not self.sees(user, file) or (self.drive_of(file) and not _flag(query, "supportsAllDrives")):
            raise ApiError(404, "notFound")
        return self.nodes[file]

    def _clause(self, user, clause):
        if match := re.fullmatch(r"trashed ?= ?(true|false)", clause):
            return lambda node: self.is_trashed(node.id) == (match[1] == "true")
        if match := re.fullmatch(r"'([\w-]+)' in parents", clause):
            return lambda node: node.parent == (self.home(user) if match[1] == "root" else match[1])
        if match := re.fullmatch(r"mimeType ?(!?=) ?'([^']+)'", clause):
            return lambda node: (node.mime_type == match[2]) == (match[1] == "=")
        raise ApiError(400, "invalid")

    def _page(self, query, find, *, default, most, size="pageSize"):
        length, token = int(query.get(size, default)), query.get("pageToken")
        if not 0 < length <= most or (token and not (token.isdigit() and int(token) < len(self._pages))):
            raise ApiError(400, "invalid")
        rest, after_empty = self._pages[int(token)] if token else (find(), False)
        length = 0 if self.empty_pages and not after_empty else min(length, self.page_size)
        if len(rest) <= length:
            return rest, {}
        self._pages.append((rest[length:], not length))
        return rest[:length], {"nextPageToken": str(len(self._pages) - 1)}

    def _change_entry(self, user, change, present):
        if change.of_drive:
            return {"changeType": "drive", "driveId": change.id, "removed": not self.sees(user, change.id)}
        if present and self.sees(user, change.id):
            return {"changeType": "file", "fileId": change.id, "removed": False, "file": self._file(user, change.id)}
        return {"changeType": "file", "fileId": change.id, "removed": True}

    def _drive(self, drive):
        node = self.nodes[drive]
        restrictions = {name: name in node.restrictions for name in ("driveMembersOnly", "domainUsersOnly")} | {
            "copyRequiresWriterPermission": bool(node.no_downloads),
            "downloadRestriction": _download_restriction(node.no_downloads),
        }
        return {"kind": "drive#drive", "id": drive, "name": node.name, "restrictions": restrictions}

    def _file(self, user, file):
        node, drive, permissions = self.nodes[file], self.drive_of(file), self._permissions(file)
        reply = {
            "kind": "drive#file",
            "id": file,
            "name": "Drive" if file == drive else node.name,
            "mimeType": node.mime_type,
            "trashed": self.is_trashed(file),
            "version": str(node.version),
            "webViewLink": f"https://drive.google.test/open/{file}",
            "inheritedPermissionsDisabled": node.limited,
            "copyRequiresWriterPermission": bool(self.download_ban(file)),
            "downloadRestrictions": {
                "itemDownloadRestriction": _download_restriction(node.no_downloads),
                "effectiveDownloadRestrictionWithContext": _download_restriction(self.download_ban(file)),
            },
            "permissionIds": [permission["id"] for permission in permissions],
            "capabilities": {"canListChildren": node.mime_type == FOLDER and bool(self.role(user, file))},
        }
        if node.modified:
            reply["modifiedTime"] = node.modified.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        if node.parent and self.sees(user, node.parent):
            reply["parents"] = [node.parent]
        if node.target:
            reply["shortcutDetails"] = {"targetId": node.target}
        if not node.mime_type.startswith("application/vnd.google-apps."):
            reply |= {"md5Checksum": hashlib.md5(_bytes(node)).hexdigest(), "size": str(len(_bytes(node)))}
        if drive:
            return reply | {"driveId": drive, "hasAugmentedPermissions": bool(node.shares)}
        name = self.users.get(node.owner, {}).get("name", node.owner)
        reply |= {"ownedByMe": node.owner == user, "owners": [{"displayName": name, "emailAddress": node.owner}]}
        return reply | ({"permissions": permissions} if self.sees_permissions(user, file) else {})

    def _permissions(self, file):
        """One for each grantee, with the best role and the longest life of their shares."""
        by_grantee, in_drive = {}, self.drive_of(file)
        for share in self.shares(file):
            by_grantee.setdefault((share.type, share.who, share.discoverable), []).append(share)
        permissions = []
        for (kind, who, discoverable), every in by_grantee.items():
            shares = [permission for permission in every if not permission.metadata_only] or every
            role, ends = max((share.role for share in shares), key=ROLES.index), [share.expires for share in shares]
            permission = {"id": f"{who}-{discoverable}", "type": kind, "role": role}
            if kind in ("user", "group"):
                permission |= {"emailAddress": who, "deleted": False}
            else:
                permission |= {"allowFileDiscovery": discoverable} | ({"domain": who} if kind == "domain" else {})
            if all(ends):
                permission["expirationTime"] = max(ends).isoformat().replace("+00:00", "Z")
            if shares[0].metadata_only:
                permission["view"] = "metadata"
            permission["permissionDetails"] = [
                {"role": share.role, "inherited": share.on != file}
                | ({"inheritedFrom": share.on} if in_drive and share.on != file else {})
                for share in shares
            ]
            permissions.append(permission)
        return permissions


def _download_restriction(whom):
    return {"restrictedForReaders": bool(whom), "restrictedForWriters": whom == "writers"}


def _flag(query, name):
    return query.get(name) == "true"


def _bytes(node):
    return node.content if isinstance(node.content, bytes) else node.content.encode()
