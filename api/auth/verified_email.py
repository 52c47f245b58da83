"""Decides which address a provider's claims prove. Each provider says that in its own way."""

import re
from typing import Any

from schema.errors import ForbiddenError

Claims = dict[str, Any]
GOOGLE = "https://accounts.google.com"
FOR_ENTRA = "An admin must add the optional claims email and xms_edov to the app's ID token, and verify the domain."
FOR_OTHERS = "Verify it there, or ask an admin to have the provider send email and email_verified."


def issuer_names(issuer: str) -> list[str]:
    """The values that the `iss` claim may have. Google sends its own with or without the scheme."""
    return [issuer, issuer.partition("://")[2]] if issuer == GOOGLE else [issuer]


def is_complete(claims: Claims) -> bool:
    """Whether the claims have an address and say if it is verified. Okta may leave both to the userinfo endpoint."""
    return "email" in claims and ("email_verified" in claims or "xms_edov" in claims)


def completed(claims: Claims, userinfo: Claims) -> Claims:
    # Both are replaced together, so that the verification of one address never counts for another.
    return claims | {"email": userinfo.get("email"), "email_verified": userinfo.get("email_verified"), "xms_edov": None}


def email(claims: Claims, issuer: str, domains: frozenset[str]) -> str:
    advice = FOR_ENTRA if "tid" in claims else FOR_OTHERS
    address = claims.get("email")
    # ASCII only: lowering the Kelvin sign, say, would give someone else's address.
    if not (isinstance(address, str) and address.isascii() and re.fullmatch(r"[^@\s]+@[^@\s]+", address)):
        raise ForbiddenError(f"The provider gave no usable email address. {advice}")
    address = address.lower()
    # Entra has no email_verified. Its xms_edov says that the address's domain was verified by its owner.
    verdict = claims.get("email_verified", claims.get("xms_edov"))
    if str(verdict).lower() not in ("true", "1"):
        raise ForbiddenError(f"The provider does not say that {address} is verified. {advice}")
    if address.partition("@")[2] not in domains:
        raise ForbiddenError(
            f"{address} cannot sign in here. Use your company account, or ask an admin to add its domain to "
            "BIBLE_OIDC_DOMAINS."
        )
    # A personal Google account can carry a company address, and keeps it verified after its owner has left.
    if issuer == GOOGLE and str(claims.get("hd")).lower() not in domains:
        raise ForbiddenError(
            f"{address} is not an account of the company's Google Workspace. If it is, an admin must add the "
            "Workspace's domain to BIBLE_OIDC_DOMAINS."
        )
    return address
