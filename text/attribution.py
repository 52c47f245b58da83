"""Says who made a claim, where and when."""

from schema.derived import Claim, Provenance


def attribution(claim: Claim) -> str:
    source = claim.evidence.source
    if claim.evidence.is_quoted_mail:
        return f"{source.title}, {quoted_mail_note(source)}"
    origin = f"{source.author or 'someone'} in {source.title}" if source.kind == "message" else source.title
    return f"{origin}, {claim.said or 'undated'}{', outdated' if source.outdated else ''}"


def quoted_mail_note(source: Provenance) -> str:
    return f"quoted mail from {source.author or 'someone'}, {source.dated or 'undated'}"
