"""Speaks OpenID Connect to the identity provider. Nothing is cached, so its new keys work at once."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from authlib.integrations.base_client import OAuthError
from authlib.integrations.requests_client import OAuth2Session
from authlib.oauth2.claims import ClaimsOption
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import ExpiredTokenError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import BaseModel

from api.auth import verified_email
from schema.errors import ForbiddenError, SourceError
from schema.settings import Settings

# Only these, whatever the provider advertises: `none` signs nothing, and HMAC would use a public key as a secret.
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
LOOPBACK = ("localhost", "127.0.0.1", "::1")
TIMEOUT_SECONDS, CLOCK_SKEW = 10, 120


class ProviderMetadata(BaseModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


@dataclass(frozen=True, kw_only=True)
class LoginSecrets:
    """The values that tie the provider's callback to the sign-in that this browser started."""

    state: str
    nonce: str
    verifier: str


def authorization_url(settings: Settings, login: LoginSecrets) -> str:
    with _connected(settings) as (client, metadata):
        endpoint = metadata.authorization_endpoint
        return client.create_authorization_url(endpoint, login.state, login.verifier, nonce=login.nonce)[0]


def verified_address(settings: Settings, login: LoginSecrets, code: str) -> str:
    """Exchanges the callback's code for an ID token, and returns the email address that the token proves."""
    with _connected(settings) as (client, metadata):
        token = client.fetch_token(
            metadata.token_endpoint,
            grant_type="authorization_code",
            code=code,
            code_verifier=login.verifier,
            allow_redirects=False,
        )
        claims = _validated(token, _get(client, metadata.jwks_uri), metadata, str(settings.oidc_client_id), login)
        if metadata.userinfo_endpoint and not verified_email.is_complete(claims):
            more = _get(client, metadata.userinfo_endpoint, with_token=True)
            if more.get("sub") != claims["sub"]:
                raise ForbiddenError("The provider described another account than the one that signed in.")
            claims = verified_email.completed(claims, more)
    return verified_email.email(claims, metadata.issuer, settings.domains)


def error_code(text: object) -> str:
    """Only the code of a provider's error is shown, as its description may repeat what was sent."""
    return text if isinstance(text, str) and re.fullmatch(r"[a-z_]{1,40}", text) else "an unknown error"


def is_protected(url: str) -> bool:
    return url.startswith("https://") or (url.startswith("http://") and urlsplit(url).hostname in LOOPBACK)


@contextmanager
def _connected(settings: Settings) -> Iterator[tuple[OAuth2Session, ProviderMetadata]]:
    issuer = str(settings.oidc_issuer).rstrip("/")
    try:
        with OAuth2Session(
            settings.oidc_client_id,
            settings.oidc_client_secret,
            scope="openid email profile",
            redirect_uri=f"{str(settings.public_url).rstrip('/')}/login/callback",
            code_challenge_method="S256",
            default_timeout=TIMEOUT_SECONDS,
        ) as client:
            # Plain HTTP must stay on this host, so it takes no proxy.
            client.trust_env = issuer.startswith("https://")
            metadata = _discovered(client, issuer)
            if "client_secret_basic" not in metadata.token_endpoint_auth_methods_supported:
                client.token_endpoint_auth_method = "client_secret_post"
            yield client, metadata
    except OAuthError as error:
        advice = (
            "Try again. If it keeps failing, an admin should check BIBLE_OIDC_CLIENT_ID and BIBLE_OIDC_CLIENT_SECRET."
        )
        raise ForbiddenError(f"The provider refused the sign-in with {error_code(error.error)}. {advice}") from None
    except (requests.RequestException, ValueError):
        advice = "Try again shortly. If it keeps failing, an admin should check BIBLE_OIDC_ISSUER."
        raise SourceError(f"The sign-in provider cannot be reached, or gave no usable reply. {advice}") from None


def _discovered(client: OAuth2Session, issuer: str) -> ProviderMetadata:
    if not is_protected(issuer):
        raise SourceError("An admin must give BIBLE_OIDC_ISSUER an https address. Only loopback may use http.")
    found = ProviderMetadata.model_validate(_get(client, f"{issuer}/.well-known/openid-configuration"))
    if found.issuer.rstrip("/") != issuer:
        advice = "An admin must set it to the provider's own issuer; for Entra, that holds the tenant's id."
        raise SourceError(f"The provider reports another issuer than BIBLE_OIDC_ISSUER. {advice}")
    endpoints = (found.authorization_endpoint, found.token_endpoint, found.jwks_uri, found.userinfo_endpoint)
    if not all(map(is_protected, filter(None, endpoints))):
        raise SourceError("The provider names an endpoint without https. An admin must change that at the provider.")
    return found


def _get(client: OAuth2Session, url: str, *, with_token: bool = False) -> dict[str, Any]:
    # A redirect could lead away from https.
    reply = client.request("GET", url, withhold_token=not with_token, allow_redirects=False)
    if reply.status_code != 200 or not isinstance(found := reply.json(), dict):
        raise ValueError("The reply is no JSON object.")
    return found


def _validated(
    token: dict[str, Any], keys: Any, metadata: ProviderMetadata, client: str, login: LoginSecrets
) -> dict[str, Any]:
    expected: dict[str, ClaimsOption] = {
        "iss": {"essential": True, "values": [*verified_email.issuer_names(metadata.issuer)]},
        "sub": {"essential": True},
        "exp": {"essential": True},
    }
    sent = {"client_id": client, "nonce": login.nonce, "access_token": token.get("access_token")}
    registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
    try:
        signed = jwt.decode(token["id_token"], KeySet.import_key_set(keys), registry=registry)
        claims = CodeIDToken(signed.claims, signed.header, expected, sent)
        claims.validate(leeway=CLOCK_SKEW)
    except ExpiredTokenError:
        raise ForbiddenError("The provider's ID token has expired. An admin should check the server's clock.") from None
    except (JoseError, KeyError, TypeError, ValueError) as error:
        cause = getattr(error, "claim", None) or getattr(error, "error", "missing or malformed")
        raise ForbiddenError(f"The provider's ID token is not valid ({cause}). Try again, or tell an admin.") from None
    return claims
