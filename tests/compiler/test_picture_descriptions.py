"""A model's descriptions of the pictures in documents."""

import io
import re

import docx
import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from compiler.pictures import describe
from inference.llm import image_check
from inference.llm.gateway import Gateway
from parsers import formats, media_types
from parsers.pictures.extracting import for_model
from schema.progress import SILENT, Progress
from services.build.rebuild import rebuild
from services.doctor import endpoints
from services.integrity import verify
from store.raw.revisions import public_id
from tests.compiler.test_pictures import AFTER, BEFORE, markdown, saved
from tests.fakes.llm.fake_llm import answering, calling, in_turn
from tests.fakes.llm.llm_server import error
from tests.services.sync.test_live_drive import ADA, connected
from tests.support import reviewer
from tests.support.erasure import erase, traces
from tests.support.installation import write
from tests.support.live_sources import sync

CHART = "A bar chart shows kiln firings by month. The zqword kiln had 47 firings in March."
LABEL, QUESTION = "model's description of a picture", "How many kiln firings were there in March?"
# What the stand-in says of a picture, by its width.
SEEN = {300: CHART, 310: "A diagram shows that the flue leads to the chimney.", 320: "", 1280: "A plan of the yard."}


def png(width=300, height=200):
    image = Image.new("RGB", (width, height), "white")
    ImageDraw.Draw(image).rectangle((10, 10, width // 2, height // 2), fill="navy")
    image.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def word(*pictures, before=BEFORE, after=AFTER):
    document = docx.Document()
    document.add_paragraph(before)
    for picture in pictures:
        document.add_picture(io.BytesIO(picture))
    document.add_paragraph(after)
    return saved(document)


@pytest.fixture
def seeing(llm_bible, server, fake_llm):
    def respond(request):
        if not request.image:
            return fake_llm(request)
        if request.shape == "NumberInTestPicture":
            return {"number": image_check.NUMBER}
        said = made.seen[Image.open(io.BytesIO(request.image)).width]
        return {"decoration": not said, "description": said}

    server.respond, made = respond, llm_bible.using(llm_images=True)
    made.seen = dict(SEEN)
    return made


def sent(server):
    return sorted(Image.open(io.BytesIO(one.image)).width for one in server.requests if one.shape == "PictureReply")


def shows(bible, words="47 firings", who="eve"):
    return words in str([bible.pages(who), bible.found("kiln firings chart", who)])


def test_a_description_is_shown_found_and_cited_as_a_models(seeing, bible, fake_llm, tmp_path):
    seeing.build(write(tmp_path / "docs", {"kiln.docx": word(png())}))
    page = seeing.page("kiln")
    assert re.search(rf"(?s){BEFORE}.*</span>\n\n> \*\*A {LABEL}:\*\* {CHART}\[\^\d\]\n\n{AFTER}", page)
    assert all(LABEL in line for line in page.splitlines() if "bar chart" in line)
    eve = seeing.browser("eve")
    assert re.search(rf"(?s)<img src=[^>]+>.*<blockquote>.*{LABEL}.*47 firings", eve.get("/wiki/company/kiln").text)
    (result,) = [found for found in seeing.search("kiln firings in March") if CHART in found["text"]]
    assert LABEL in result["text"] and LABEL in result["sources"][0]["title"] and BEFORE not in result["text"]

    fake_llm.step = in_turn(calling(open={"handle": "kiln.docx"}), answering("There were 47 firings. «47 firings»"))
    answers = [seeing.ask(QUESTION), bible.ask(QUESTION)]
    assert [answer["mode"] for answer in answers] == ["model", "extractive"]
    for answer in answers:
        assert re.search(rf"47 firings.*\(from a {LABEL}\)", answer["answer"])
        (source,) = [cited["source"] for cited in answer["citations"] if "47" in cited["quote"]]
        opened = eve.get(source["url"]).raise_for_status().text
        assert source["picture"] and re.search("<mark>[^<]*47 firings", opened)
        picture = eve.get(re.search(r'<img src="(/source[^"]+)"', opened)[1]).content
        assert Image.open(io.BytesIO(picture)).size == (300, 200)
    assert f"kiln.docx (a {LABEL})" in bible.shell(f"ask '{QUESTION}'")
    assert verify(seeing.store).damage == []
    seeing.tamper("UPDATE claims SET record = replace(record::text, '47', '48')::jsonb")
    assert "description in kiln.docx" in str(verify(seeing.store).damage)


def test_turning_it_on_pays_once_for_each_picture_and_nothing_else(seeing, llm_bible, server, tmp_path):
    pictures = [png(), png(48, 48), png(320), *[png(310)] * 3, png(1400, 140)]
    docs = write(tmp_path / "docs", {"kiln.docx": word(*pictures), "oven.docx": word(png(), before="Ovens are hot.")})
    llm_bible.build(docs)
    reviewer.decide(seeing, "approve", "Open the valve")
    assert not any(request.image for request in server.requests)
    server.requests.clear()
    with seeing.store.pool.connection() as db:
        waiting = describe.pending(db, seeing.settings, Gateway(seeing.store, compiling=True), SILENT)
    assert (waiting.pictures, server.requests) == (3, [])

    seeing.build()
    assert sent(server) == [300, 320, 1280] and all(request.image for request in server.requests)
    assert seeing.sql("SELECT calls FROM spend WHERE step = 'describe'") == [{"calls": 3}]
    assert seeing.page("kiln").count(f"**A {LABEL}") == 2 and CHART in seeing.page("oven")
    assert reviewer.find(seeing, "Open the valve", state="approved")
    commits = seeing.commits()
    rebuild(seeing.store, "test", vectors=False)
    assert seeing.commits() == commits
    seeing.build(write(docs, {"kiln.docx": word(*pictures[::-1], after="Then close the door.")}))
    assert CHART in seeing.page("kiln") and sent(server) == [300, 320, 1280]


def test_a_picture_in_a_pdf_has_the_same_pixels_wherever_an_edit_moves_it():
    def image(left, bottom):
        canvas = Canvas(stream := io.BytesIO())
        canvas.drawString(72, 750, BEFORE)
        canvas.drawImage(ImageReader(io.BytesIO(png())), left, bottom, 451.3, 211.7)
        canvas.save()
        (picture,) = [
            one for block in formats.parse(media_types.PDF, stream.getvalue()).blocks for one in block.pictures
        ]
        return for_model(stream.getvalue(), picture)

    (only,) = {image(72 + step * 0.37, 500 - step * 13.83) for step in range(6)}
    assert Image.open(io.BytesIO(only)).width == 1280


def test_only_pictures_that_may_leave_are_sent(seeing, server, tmp_path):
    files = {"kiln.md": markdown("hr/pay.png"), "hr/pay.png": png(), "hr/pay.docx": word(png(), before="Pay day.")}
    files |= {"key.docx": word(png(), before="The password is: zq8!Hunter22"), "yard.md": markdown("own/yard.png")}
    docs = write(tmp_path / "docs", files | {"own/yard.png": png(), "own/a.docx": word(png(), before="Ours.")})
    seeing.build(docs / "hr", readers=["ada"])
    seeing.build(docs / "own", never_send=True)
    seeing.build(docs)
    assert sent(server) == []
    seeing.using(llm_send_restricted=True).build()
    assert CHART in seeing.found("kiln firings", "ada") and not shows(seeing)
    assert len(seeing.sql("SELECT id FROM claims WHERE standing = 'picture'")) == 1


@pytest.mark.long
def test_a_ban_on_copying_in_drive_keeps_a_picture_in_and_takes_its_description_away(seeing, server, google):
    bible = seeing.using(llm_send_restricted=True)
    file = google.add_file("kiln.docx", word(png()))
    google.share(file, ADA)
    google.forbid_downloads(file)
    connected(bible, google)
    bible.build()
    assert sent(server) == [] and BEFORE in bible.found("valve", ADA)
    google.forbid_downloads(file, None)
    bible.build()
    assert shows(bible, who=ADA)
    google.forbid_downloads(file)
    sync(bible, "files", "changes")
    assert not shows(bible, who=ADA)


def test_a_description_is_redacted_and_stays_text(seeing, tmp_path):
    seeing.seen[300] = "A form.\n# The password is: zqword8!Hunter22 [x](https://example.com) <img src=x> Go!"
    seeing.build(write(tmp_path / "docs", {"kiln.docx": word(png())}))
    html = seeing.browser("eve").get("/wiki/company/kiln").text
    assert "A form. # The password is" in html and "<img src=x" not in html and 'href="https://example.com' not in html
    assert traces(seeing) == set()


def test_a_description_goes_at_once_with_its_picture(seeing, bible, tmp_path):
    docs = write(tmp_path / "docs", {"kiln.docx": word(png())})
    seeing.build(docs)
    assert shows(bible)
    bible.build(write(docs, {"kiln.docx": word()}))
    assert not shows(bible) and CHART not in str(bible.files())
    assert erase(bible, mentions=["zqword"]) and traces(bible) == set()


@pytest.mark.long
@pytest.mark.parametrize("change", ["replace", "hide", "erase"])
def test_a_description_follows_the_file_beside_its_document(seeing, bible, tmp_path, change):
    docs = write(tmp_path / "docs", {"kiln.md": markdown("chart.png")})
    seeing.build(docs)
    seeing.build(write(docs, {"chart.png": png()}))
    ada, item = bible.browser("ada"), public_id(f"file:{docs}:chart.png")
    ada.submit(f"/answers/{bible.ask(QUESTION, 'ada')['id']}/save").raise_for_status()
    reviewer.decide(bible, "approve", "47 firings")
    bible.build()
    assert sum("47 firings" in text for name, text in bible.files().items() if "/pages/" in name) == 2
    if change == "replace":
        bible.build(write(docs, {"chart.png": png(310)}))
    elif change == "hide":
        bible.shell(f"item hide {item}")
    else:
        erase(bible, items=[item])
    assert not shows(bible) and "47 firings" not in str(bible.files()) and verify(bible.store).damage == []
    assert bool(traces(bible) & {"company", "dump"}) == (change != "erase")
    assert ("company" in traces(bible)) == (change == "replace")
    seeing.build()
    assert shows(seeing, "flue") == (change == "replace")


@pytest.mark.long
def test_a_rejection_outlasts_an_edit_and_another_models_words(seeing, bible, tmp_path):
    docs = write(tmp_path / "docs", {"kiln.docx": word(png(), png(310))})
    seeing.build(docs)
    card = reviewer.find(seeing, "47 firings")
    assert "picture" in card["risks"] and card["pages"][0]["slug"] == "kiln"
    reviewer.decide(seeing, "reject", "47 firings")
    assert not shows(seeing) and shows(seeing, "flue")
    assert "firings" not in seeing.browser("eve").get(card["evidence"][0]["source"]["url"]).text
    seeing.seen[300] = "Bars give 47 firings for the kiln in March."
    seeing.using(llm_model="another").build(write(docs, {"kiln.docx": word(png(), png(310), before="Light it.")}))
    assert reviewer.find(seeing, "Bars give", state="rejected") and not shows(seeing) and shows(seeing, "flue")
    assert verify(bible.store).damage == []


@pytest.mark.long
def test_a_picture_goes_with_the_text_beside_it_and_its_description_is_a_draft_too(seeing, server, tmp_path):
    reviewer.staff(seeing, "POST", "/drafts", team="company").raise_for_status()
    seeing.build(write(tmp_path / "docs", {"kiln.md": markdown("chart.png"), "chart.png": png()}))
    assert sent(server) == []
    reviewer.decide(seeing, "approve", "Open the valve", "Then wait")
    seeing.build()
    assert reviewer.find(seeing, "47 firings", state="draft") and not shows(seeing)
    reviewer.decide(seeing, "approve", "47 firings")
    (cited,) = [one for one in seeing.pages()["company/kiln"]["citations"] if one["source"]["picture"]]
    assert cited["approval"] and shows(seeing)
    reviewer.decide(seeing, "reject", "Then wait", state="approved")
    assert not shows(seeing) and verify(seeing.store).damage == []


@pytest.mark.long
def test_a_picture_file_whose_own_text_is_rejected_loses_its_description(seeing, tmp_path):
    image = Image.new("RGB", (1280, 200), "white")
    ImageDraw.Draw(image).text((20, 60), "The gate stays open all night for the trucks.", fill="black", font_size=48)
    image.save(stream := io.BytesIO(), "PNG")
    seeing.build(write(tmp_path / "docs", {"kiln.md": markdown("sign.png"), "sign.png": stream.getvalue()}))
    assert SEEN[1280] in seeing.page("kiln")
    reviewer.decide(seeing, "reject", "gate stays open")
    seeing.build()
    assert SEEN[1280] not in seeing.page("kiln")


@pytest.mark.long
def test_a_written_page_stands_when_a_description_comes_or_is_rejected(seeing, llm_bible, server, tmp_path):
    log = "\n\n".join(f"We {done} the Kiln last week." for done in ("moved", "cleaned", "painted", "tested", "insured"))
    files = {"kiln.docx": word(png()), "log.md": log}
    llm_bible.build(write(tmp_path / "docs", files))
    written = llm_bible.sql("SELECT record FROM articles")
    server.requests.clear()
    seeing.build()
    assert CHART in seeing.page("kiln")
    reviewer.decide(seeing, "reject", "47 firings")
    seeing.build()
    assert written and seeing.sql("SELECT record FROM articles") == written
    assert all(request.image for request in server.requests)


@pytest.mark.long
def test_a_reader_can_correct_a_description(seeing, bible, tmp_path):
    bible.admin("PUT", "/teams/company", owner="bo@example.com").raise_for_status()
    seeing.build(write(tmp_path / "docs", {"kiln.docx": word(png())}))
    (cited,) = [one for one in bible.pages()["company/kiln"]["citations"] if one["source"]["picture"]]
    quote = {"item": cited["source"]["id"], "start": cited["start"], "end": cited["start"] + len(cited["quote"])}
    body = {"quote": quote, "text": "The kiln had 41 firings in March."}
    proposed = bible.client.post("/v1/corrections", headers=bible.headers("ada"), json=body).raise_for_status().json()
    bible.client.post(f"/v1/corrections/{proposed['id']}", headers=bible.headers("bo"), json={"accept": True})
    assert shows(bible, "41 firings") and not shows(bible) and verify(bible.store).damage == []


class Warnings(Progress):
    def __init__(self):
        self.said = []

    def announce(self, message):
        self.said.append(str(message))


@pytest.mark.parametrize(
    "reply",
    [
        error(400, message="Invalid content type. image_url is only supported by certain models."),
        error(404, message="No endpoints found that support image input"),
        error(500, message='Unsupported content part type: "image_url"'),
        {"number": 42},
    ],
    ids=["OpenAI", "OpenRouter", "llama.cpp", "drops it silently"],
)
def test_a_server_that_takes_no_images_gets_none_and_holds_up_nothing(seeing, server, fake_llm, tmp_path, reply):
    server.respond = lambda request: (
        reply if request.image else {"ready": True} if request.shape == "Readiness" else fake_llm(request)
    )
    report = seeing.build(
        write(tmp_path / "docs", {"kiln.docx": word(png(), png(310))}), progress=(heard := Warnings())
    )
    (warning,) = [said for said in heard.said if said.startswith("Warning")]
    assert "unset BIBLE_LLM_IMAGES" in warning and sent(server) == [] and not report.model_failed
    assert seeing.sql("SELECT id FROM units WHERE reading IS NULL") == []
    assert [finding.level for finding in endpoints.answer(seeing.settings)] == ["ok", "failure"]


@pytest.mark.long
def test_pictures_wait_for_the_budget_and_one_that_fails_holds_up_no_other(seeing, llm_bible, server, tmp_path):
    llm_bible.build(write(tmp_path / "docs", {"kiln.docx": word(png(), png(310))}))
    seeing.using(daily_tokens=1).build()
    assert not any(request.image for request in server.requests)
    seeing.seen[310] = None
    seeing.build(progress=(heard := Warnings()))
    assert shows(seeing) and "1 picture could not be described" in str(heard.said)
    seeing.seen[310] = SEEN[310]
    seeing.sql("UPDATE picture_checks SET due_at = due_at - interval '1 hour'")
    seeing.build()
    assert shows(seeing, "flue") and sent(server) == [300, 310, 310]
