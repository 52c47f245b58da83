"""Writes the sample company's PDFs, the same bytes every time: `python -m bench.support.sample_pdfs`."""

from pathlib import Path
from typing import Any

from reportlab import platypus  # type: ignore[import-untyped, unused-ignore]
from reportlab.lib import pagesizes, styles  # type: ignore[import-untyped, unused-ignore]

SAMPLE = Path(__file__).resolve().parents[2] / "cli" / "sample"

# The first line is the title. After it each line is a paragraph, a "# " heading, a "- " bullet,
# a "1. " step or a "---" page break. A backslash continues a line.
DOCUMENTS = {
    "company/project-magpie.pdf": """\
Project Magpie
Project Magpie is a twelve-week pilot in which three Wren robots reshelve returned books at Larkmoor \
Library overnight. The pilot starts on 2 March 2026 and ends on 22 May 2026.
# Goals
Larkmoor's librarians spend about four hours a day on reshelving. Project Magpie succeeds if it meets \
three targets:
- The robots reshelve 900 books a night between them.
- At least 98% of books end up in the right place.
- No book is damaged beyond repair.
# People and budget
Jun Takeda leads Project Magpie and visits the library every Monday. Mara Okonkwo is the sponsor. The \
budget for Project Magpie is $140,000, including spare parts and travel.
---
# Scope
The robots work on the ground floor only, from 21:00 to 06:00, while the library is closed. Rare books \
and oversized atlases stay with the librarians.
# After the pilot
The library's board votes on a three-year contract on 10 June 2026. If the board declines, Quillfeather \
removes the robots and their docks at its own cost.
""",
    "company/workshop-safety.pdf": """\
Workshop safety rules
Nobody may enter the workshop alone until they have completed the safety induction. Tomas Lindqvist \
gives the induction every Tuesday, and it takes 45 minutes.
# Around the robots
- Wear safety glasses and closed shoes inside the yellow line.
- Press the red stop button before you reach towards a robot's arm.
- Charge battery packs only in the steel cabinet by the loading door.
# If a battery pack smokes
1. Leave the pack where it is and pull the fire alarm.
2. Close the workshop door behind you.
3. Meet the others at the bicycle shed.
# Reporting accidents
Report every injury and near miss to safety@quillfeather.example within 24 hours.
""",
    "engineering/gripper-design.pdf": """\
Gripper design
The Wren's gripper holds a book between two silicone pads and tilts it out by the top of its spine. We \
chose pads over suction cups because suction lifted the labels off older books.
# Limits
- The gripper lifts books of up to 2.5 kg.
- The jaws open to 85 mm.
- The grip force is capped at 18 newtons, since more force dents paperback covers.
# Maintenance
Replace the silicone pads after 20,000 picks, or sooner if they turn glossy. Clean the pads with water \
only, because alcohol makes them brittle. Recalibrate the force sensor after every pad change.
""",
    "people/salary-bands.pdf": """\
Salary bands
Salary bands are confidential to the people team. All amounts are yearly base pay for full-time work \
in 2026.
# Bands by role
- The salary band for a field technician is $58,000 to $72,000.
- The salary band for an engineer is $92,000 to $118,000.
- The salary band for a senior engineer is $124,000 to $151,000.
- The salary band for an account manager is $76,000 to $98,000.
# Pay reviews
Pay is reviewed once a year in September, and raises take effect on 1 October. The pool for raises in \
2026 is 4% of payroll. Pay above the top of a band needs written approval from Mara Okonkwo.
""",
}

_STYLES = styles.getSampleStyleSheet()
_ITEM = styles.ParagraphStyle("Item", _STYLES["BodyText"], leftIndent=24, bulletIndent=8)


def _flowable(line: str) -> Any:
    marker, _, rest = line.partition(" ")
    if marker == "---":
        return platypus.PageBreak()
    if marker == "#":
        return platypus.Paragraph(rest, _STYLES["Heading2"])
    if marker == "-" or marker.removesuffix(".").isdigit():
        return platypus.Paragraph(rest, _ITEM, bulletText="•" if marker == "-" else marker)
    return platypus.Paragraph(line, _STYLES["BodyText"])


def _footer(canvas: Any, document: Any) -> None:
    canvas.setFont("Helvetica", 8)
    canvas.drawCentredString(document.pagesize[0] / 2, 40, f"Page {document.page}")


def write(path: Path, text: str) -> None:
    title, *lines = text.splitlines()
    # Invariant mode fixes the timestamps and the file ID. Compression would vary with the zlib build.
    document = platypus.SimpleDocTemplate(
        str(path),
        pagesize=pagesizes.LETTER,
        title=title,
        author="Quillfeather Robotics",
        invariant=1,
        pageCompression=0,
    )
    story = [platypus.Paragraph(title, _STYLES["Title"]), *map(_flowable, lines)]
    document.build(story, onFirstPage=_footer, onLaterPages=_footer)


if __name__ == "__main__":
    for name, content in DOCUMENTS.items():
        write(SAMPLE / name, content)
