from tests.support.installation import write
from tests.support.wiki_exports import A, B, C, confluence_page


def test_exported_pages_have_plain_names_and_keep_their_old_slugs(bible, tmp_path):
    rows = "Name,Renewal\nAcme Hosting,14 March 2027\n"
    files = {
        f"Team Base {A}.md": f"# Team Base\n\nWe list our [suppliers](Team%20Base%20{A}/Vendors%20{B}.csv) here.",
        f"Team Base {A}/Vendors {B}.csv": rows,
        f"Team Base {A}/Vendors {B}_all.csv": rows + "Bolt Legal,9 January 2028\n",
        f"Team Base {A}/Budget {C}.md": "# Budget\n\nThe team may spend 400 euros.",
        f"Atlas {B}/Budget {A}.md": "# Budget\n\nThe project may spend 900 euros.",
        "space/Key-Rotation_884211.html": confluence_page("Key Rotation", "<p>Keys are rotated every 90 days.</p>"),
        "space/884212.html": confluence_page("FAQ", "<p>The pager is handed over on Mondays.</p>"),
    }
    bible.build(write(tmp_path / "docs", files))
    renamed = {
        f"vendors-{B}": "vendors",
        f"vendors-{B}-all": "vendors",
        f"budget--team-base-{A}": "budget--team-base",
        f"budget--atlas-{B}": "budget--atlas",
        "platform-key-rotation": "key-rotation",
        "platform-faq": "runbooks-faq",
    }
    assert bible.slugs() == {"team-base", *renamed.values()}
    assert {old: bible.get(f"/v1/teams/company/pages/{old}").json().get("slug") for old in renamed} == renamed
    assert "Bolt Legal" in bible.page("vendors") and "vendors.md" in bible.page("team-base")
    subjects = {row["record"]["name"]: row["record"].get("ancestors") for row in bible.sql("TABLE subjects")}
    assert (subjects["Vendors"], subjects["Key Rotation"]) == (["Team Base"], ["Platform", "Runbooks"])
