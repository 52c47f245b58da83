from PIL import Image

from tests.parsers.pdf.test_ocr import SCAN, scanned
from tests.parsers.pdf.test_pdf import drawn
from tests.support.installation import write


def test_case_14_a_pdf_of_pictures_is_read_or_reported_and_never_an_empty_success(bible, tesseract, tmp_path):
    files = {"scan.pdf": drawn(scanned(SCAN)), "blank.pdf": drawn(scanned(Image.new("L", (400, 200), "white")))}
    bible.build(write(tmp_path / "docs", files))
    (skipped,) = bible.status().sources[0].skipped
    assert skipped.path == "blank.pdf" and "text" in skipped.reason
    assert [
        row["path"] for row in bible.sql("SELECT record->'pieces'->0->'source'->>'path' AS path FROM passages")
    ] == ["scan.pdf"]
