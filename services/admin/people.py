"""Lists and describes people, changes their roles, and issues tokens for them."""

from dataclasses import dataclass
from datetime import timedelta

from schema.progress import Progress
from services.admin.context import AdminContext
from services.people import disable_people
from store.acl import access, explanation
from store.audit import audit_log
from store.monitoring import admin_screens
from store.people import directory, disabled, identities, tokens


@dataclass(frozen=True, kw_only=True)
class PersonSummary:
    email: str
    status: str  # employee, guest, deactivated or disabled
    role: tokens.Role
    tokens: int  # valid API tokens and sign-ins


@dataclass(frozen=True, kw_only=True)
class PersonProfile:
    email: str
    status_reasons: list[str]  # why they count as an employee, a guest or deactivated
    is_disabled: bool
    role: tokens.Role
    other_addresses: list[str]
    memberships: list[str]  # the names of their teams and groups
    tokens: list[tokens.Token]  # the valid ones


def search(admin: AdminContext, text: str, limit: int, offset: int) -> tuple[list[PersonSummary], int]:
    """One page of the people whose address contains the text, and how many match in all."""
    db = admin.db
    matches, total = admin_screens.people(db, text.strip().lower(), limit, offset)
    summaries = [
        PersonSummary(
            email=match.email,
            status="disabled" if disabled.includes(db, match.email) else identities.person(db, match.email).status,
            role=tokens.role_of(db, match.email),
            tokens=match.tokens,
        )
        for match in matches
    ]
    return summaries, total


def profile(admin: AdminContext, email: str) -> PersonProfile:
    db, email = admin.db, tokens.email_address(email)
    reader = access.reader(db, email)
    memberships = [principal for principal in reader.principals if principal.startswith(("team:", "group:"))]
    return PersonProfile(
        email=email,
        status_reasons=[step.text for step in explanation.status_steps(db, email, reader)],
        is_disabled=disabled.includes(db, email),
        role=tokens.role_of(db, email),
        other_addresses=sorted(set(directory.addresses(db, email)) - {email}),
        memberships=sorted(explanation.describe_principals(db, memberships).values()),
        tokens=[token for token in tokens.issued(db, email) if token.is_valid],
    )


def are_roles_shared(admin: AdminContext) -> bool:
    """Whether at least two addresses have the admin or the compliance role."""
    first_two, _ = admin_screens.people(admin.db, "", 2)
    return sum(address.role != "employee" for address in first_two) == 2


def set_role(admin: AdminContext, email: str, role: tokens.Role) -> None:
    """Changes a person's role, unless that would leave no admin."""
    with admin.db.transaction():
        tokens.set_role(admin.db, admin.actor, email, role)
        disable_people.require_another_admin(admin.db, email)


def disable(admin: AdminContext, email: str, *, unknown_too: bool = False) -> int:
    """Returns how many sign-ins, tokens and links it ended. Only the shell may disable the last admin."""
    return disable_people.disable(
        admin.db, admin.actor, email, keep_an_admin=not admin.is_shell, unknown_too=unknown_too
    )


def issue_token(
    admin: AdminContext,
    email: str,
    role: tokens.Role | None,
    kind: tokens.TokenKind,
    lifetime: timedelta,
    progress: Progress,
) -> str:
    """Creates a token or sign-in link for someone else. Only commands offer this, as it reads with their rights."""
    token = tokens.create(admin.db, admin.actor, email, role, kind=kind, lifetime=lifetime)
    if access.reader(admin.db, email).status == "deactivated":
        progress.announce(f"Warning: {email} is deactivated, so this token will be refused.")
    return token


def act_as(admin: AdminContext, email: str, progress: Progress) -> None:
    """Records in the audit log that a command is about to read with this person's rights."""
    with admin.db.transaction():
        audit_log.record(admin.db, admin.actor, "act.as", email=email)
    if not directory.is_known(admin.db, email):
        progress.announce(f"Warning: nothing here names {email}, so they read what any employee can read.")
