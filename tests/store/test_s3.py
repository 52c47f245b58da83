import pytest

from schema.errors import StorageError, UsageError
from schema.settings import load
from services.backup import create_backup, restore_backup
from services.integrity import verify
from store.originals import s3
from store.originals.volumes import volume_of
from tests.fakes import s3_server
from tests.fakes.slack.chats import chat
from tests.support.erasure import erase
from tests.support.installation import write

DOCS = {"leave.md": "# Leave\n\nStaff get 20 days of leave.", "zqname.md": "# Zqtitle\n\nFalcon is sold to Zqbuyer."}


@pytest.mark.long
def test_originals_in_a_bucket_are_served_backed_up_erased_and_waited_for(install, tmp_path, monkeypatch):
    monkeypatch.setattr(s3, "TRIES", 1)
    docs = write(tmp_path / "docs", DOCS)
    with s3_server.serving(write(tmp_path / "weed", {"log": ""})) as (url, client):

        def held(prefix):
            keys = (entry["Key"] for entry in client.list_objects_v2(Bucket="wiki", Prefix=prefix)["Contents"])
            return b"".join(client.get_object(Bucket="wiki", Key=key)["Body"].read() for key in keys).decode()

        bible, copy = (install().using(blobs=f"s3://wiki/{n}", s3_url=url, **s3_server.KEYS) for n in ("a/b", "c"))
        bible.build(docs)
        assert bible.get(bible.search("leave")[0]["sources"][0]["url"]).text == DOCS["leave.md"]
        assert not (bible.settings.home / "blobs").exists()
        assert not volume_of(bible.settings).keeps_versions()

        create_backup.backup(bible.store, "test", tmp_path / "all.zip")
        restore_backup.restore(copy.settings, "test", tmp_path / "all.zip")
        erase(bible, mentions=["Zqbuyer"])
        assert ("Zqbuyer" in held("a/b/"), "20 days" in held("a/b/"), "Zqbuyer" in held("c/")) == (False, True, True)
        assert verify(bible.store).damage == verify(copy.store).damage == []

        for wrong, code in [({"s3_secret_key": "no"}, "SignatureDoesNotMatch"), ({"blobs": "s3://no"}, "NoSuchBucket")]:
            with pytest.raises(StorageError, match=code):
                volume_of(bible.using(**wrong).settings).read("installation")

    # The store is down: what needs no original goes on.
    leave = bible.search("leave")[0]["sources"][0]["url"]
    assert bible.get(leave).status_code == 503
    (docs / "leave.md").unlink()
    bible.build(
        write(docs, {"pets.md": "# Pets\n\nDogs may visit."}),
        chat(tmp_path / "chat", ("2020-03-01", "ada: The kiln is in Oslo.")),
    )
    errors = {source.name: source.error for source in bible.status().sources}
    assert "EndpointConnectionError" in errors["docs"] and "zqword" not in errors["docs"]
    assert "Oslo" in bible.found("kiln")
    assert "20 days" not in bible.found("leave") + str(bible.files())


@pytest.mark.parametrize(
    "given", [{"BLOBS": "blobs"}, {"BLOBS": "s3://a", "S3_URL": "http://127.0.0.1:1"}, {"S3_ACCESS_KEY": "a"}]
)
def test_half_a_setting_is_refused(monkeypatch, given):
    for name, text in given.items():
        monkeypatch.setenv(f"BIBLE_{name}", text)
    with pytest.raises(UsageError, match="BIBLE_"):
        load()
