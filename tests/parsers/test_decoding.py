import gzip

import pytest

from compiler.parse import originals
from parsers.decoding import decode
from schema.errors import UnreadableError

WESTERN = "Zoë’s café costs €5 – señor"
TURKISH = "Depo;Sorumlu\nŞanlıurfa;Gülşen Yıldırım\nIğdır;İsmail Çağlar\nKırşehir;Özgür Aydoğan\n"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        *((WESTERN, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        (TURKISH, "cp1254"),
        ("Çalışanlar yılda yirmi gün ücretli izin kullanır.", "cp1254"),
        ("Zaměstnanec má nárok na pět týdnů dovolené.", "cp1250"),
        ("Pracownikowi przysługuje dwadzieścia dni urlopu.", "cp1250"),
        ("Darbuotojams suteikiamos kasmetinės atostogos, prašymą teikite iš anksto.", "cp1257"),
        ("Каждый сотрудник получает двадцать восемь дней отпуска в год.", "cp1251"),
        ("Каждый сотрудник получает отпуск.", "koi8_r"),
        ("Η άδεια είναι είκοσι ημέρες.", "cp1253"),
        ("כל עובד מקבל עשרים ימי חופשה", "cp1255"),
        ("يحصل كل موظف على إجازة سنوية", "cp1256"),
        ("พนักงานมีวันลาพักร้อนปีละสิบวัน", "cp874"),
        ("従業員は毎年二十日間の有給休暇を取得することができます。", "cp932"),
        ("姓名,部门\n张三,销售\n", "gbk"),
        ("員工每年有二十天的特別休假。", "big5"),
        ("직원은 매년 휴가를 받습니다.", "cp949"),
        ("Le congé est accordé après un an.", "mac_roman"),
        ("We don’t ship on Fridays.", "cp1252"),
        ("Item,Cost\nTea,£2\n", "cp1252"),
    ],
)
def test_encodings(content: str, encoding: str) -> None:
    assert decode(content.encode(encoding)) == content


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accents_may_come_late_in_a_large_file(encoding: str) -> None:
    content = "Ann Lee,Leeds\n" * 30_000 + "Jörg Müller,Köln\n"
    assert decode(content.encode(encoding)) == content


def test_line_ends_terminal_colours_and_padding() -> None:
    assert decode(b"a\r\n\x1b[32mb\x1b[0m\rc") == "a\nb\nc"
    assert decode(b"a,b\r\n\x1a") == decode(b"a,b\n" + bytes(100)) == "a,b\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f"{WESTERN}\n".encode() + "Ask René.".encode("cp1252"), "UTF-8, but line 2 is in another encoding"),
        ("Staff\n".encode("utf-8-sig") + "Ask René.".encode("cp1252"), "UTF-8, but line 2 is in another encoding"),
        (
            "name,team,start\nAnn Lee,Sales,2020\nNúñez Smith,Support,2021\n".encode("cp1252"),
            "Windows-1250 or Windows-1252",
        ),
    ],
    ids=["mixed", "mixed after a byte order mark", "one accent"],
)
def test_an_ambiguous_encoding_is_refused_with_its_cause(data: bytes, cause: str) -> None:
    with pytest.raises(UnreadableError, match=f"{cause}; save it again as UTF-8"):
        decode(data)
    assert decode(data, strict=False).count("\n") == data.count(b"\n")


def test_binary_data_is_refused_with_its_type() -> None:
    with pytest.raises(UnreadableError, match="application/gzip"):
        decode(gzip.compress(str(list(range(500))).encode(), mtime=0))


def test_a_legacy_encoding_is_read_in_the_sandbox() -> None:
    document, _ = originals.parse("text/csv", TURKISH.encode("cp1254"))
    assert document.blocks[0].text == "Depo: Şanlıurfa; Sorumlu: Gülşen Yıldırım"
