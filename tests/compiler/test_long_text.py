"""A long text is read in slices and kept packed, with the same result as a short one."""

import tracemalloc

import pytest

from compiler import batches
from compiler.parse import originals
from parsers import media_types
from parsers.text import long_text
from schema import documents
from schema.derived import Provenance
from schema.documents import PackedBlocks
from schema.parsed_texts import ParsedText, Unit
from services.integrity import verify
from store.raw import parsed
from store.wiki import extractions
from tests.support.installation import write

SECTION = """## Yard {n}

Gate {n} opens at 7, and the [map](https://maps.example/{n}) shows it.

1. Ring the bell.
2. Wait:
   - under the roof

```
Start {n}.

Stop {n}.
```

| Door | Floor |
| --- | --- |
| North | {n} |

The password is Zq7blue{n}x.

"""


@pytest.mark.parametrize("kind", [media_types.TEXT, media_types.MARKDOWN])
def test_slices_give_the_blocks_of_the_whole(kind, monkeypatch):
    data = ("# Yards\n\n" + "".join(SECTION.format(n=n) for n in range(40))).encode()
    whole, secrets = originals.parse(kind, data)
    monkeypatch.setattr(long_text, "MAX_WHOLE_BYTES", 100)
    monkeypatch.setattr(long_text, "SLICE_CHARACTERS", 333)
    monkeypatch.setattr(documents, "MAX_UNPACKED", 10)
    sliced, found = originals.parse(kind, data)
    assert isinstance(sliced.blocks, PackedBlocks) and sliced.blocks[-1] == whole.blocks[-1]
    assert (sliced.title, tuple(sliced.blocks), found) == (whole.title, whole.blocks, secrets) and secrets == 40


def test_each_further_paragraph_takes_little_more_memory_than_its_text(monkeypatch):
    monkeypatch.setattr(long_text, "MAX_WHOLE_BYTES", 100)
    monkeypatch.setattr(long_text, "SLICE_CHARACTERS", 4000)
    monkeypatch.setattr(documents, "MAX_UNPACKED", 100)
    monkeypatch.setattr(extractions, "PASSAGE_BATCH", 10)
    source = Provenance(item="i", revision=1, kind="file", title="Log", path="log.txt", url="")
    paragraph = b"The north gate of the yard opens at seven, by key.\n\n"

    def peak(count):
        tracemalloc.start()
        document, _ = originals.parse(media_types.TEXT, paragraph * count)
        unit = Unit(origin="/", parsed_texts=(ParsedText(id=1, source=source, document=document),))
        batches.passage_rows(unit, batches.extract(unit).passages)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(1200) - peak(400) < 8 * len(paragraph) * 800


def test_a_packed_text_is_stored_and_read_back(bible, tmp_path):
    """It comes from the parser's own process, so it has to be long in earnest."""
    text = (
        "Kiln notes\n\nThe kiln fires at 900 degrees.\n\n" + "*\n\n" * documents.MAX_UNPACKED + "The yard shuts at 9."
    )
    bible.build(write(tmp_path / "docs", {"kiln.txt": text}), everyone=True)
    (row,) = bible.sql("SELECT id FROM renditions")
    with bible.store.reading() as db:
        assert isinstance(parsed.documents(db, [row["id"]])[row["id"]].blocks, PackedBlocks)
    assert "shuts at 9" in bible.found("When does the yard shut?") and "900" in str(bible.files())
    assert bible.sql("TABLE sentence_hashes") and verify(bible.store).damage == []
