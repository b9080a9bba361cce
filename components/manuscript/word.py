"""The Word file: methods, results, tables, figure legends and checklists."""

import io
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import docx
import numpy as np
import pandas as pd
from docx.enum.section import WD_ORIENT
from docx.oxml import OxmlElement
from docx.shared import Mm, Pt, RGBColor

from components.cards import Card
from components.grid import cell_text
from components.layout import RESEARCH_ONLY
from components.manuscript.answers import verdict_sentence
from components.manuscript.checklists import checklist_cards
from components.manuscript.contents import Manuscript
from components.tables import file_name

MAX_ROWS, MAX_COLUMNS = 60, 9  # of a supplementary table; a larger one is only named
WHOLE_ROWS = 36  # a table of up to so many rows is kept on one page
PAGE, MARGIN = (210, 297), 20  # A4, in mm
CELL_PADDING, LETTER_WIDTH = 5, 1.7  # in mm
SIMULATED = "Simulated data: nothing here is a finding about real patients or cell lines."
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff\ud800-\udfff]")


def word_file(paper: Manuscript, titles: Mapping[str, str]) -> bytes:
    """Return the manuscript as a .docx. `titles` are those that the author gave to figures, by their own titles."""
    writer = _Writer(paper.title)
    writer.paragraph(RESEARCH_ONLY, lead=SIMULATED * paper.simulated)
    writer.heading("Methods")
    for text in dict.fromkeys(text for card in paper.methods for text in card.text):
        writer.paragraph(text)
    writer.heading("Results")
    for sentence in dict.fromkeys(map(verdict_sentence, paper.views)):
        writer.paragraph(sentence)
    if paper.tries > 1:
        writer.paragraph(f"This is one of {paper.tries:,} runs of a batch, and its verdict ignores their number.")
    for card in paper.findings:
        writer.legend(card)
    if notes := dict.fromkeys(note for view in paper.views for note in view.summary.notes):
        writer.heading("Notes", level=2)
        for note in notes:
            writer.paragraph(note, style="List Bullet")
    writer.tables("Tables", paper.tables)
    for heading, cards in (("Figure legends", paper.figures), ("Supplementary figure legends", paper.further_figures)):
        if cards:
            writer.heading(heading)
        for card in cards:
            writer.legend(card, titles.get(card.title))
    writer.tables("Supplementary tables", paper.further_tables, only_small=True)
    writer.tables("Options and record", [card for card in paper.methods if card.table is not None])
    writer.turn_page()
    writer.tables("Reporting checklists", checklist_cards(paper))
    writer.document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _clean(text: object) -> str:
    return _NOT_XML.sub("", str(text))


def _widths(rows: list[list[str]], room: float) -> np.ndarray:
    """In mm. Each column first gets room for its longest word, and the rest goes to those with long cells."""
    columns = list(zip(*rows, strict=True))
    word = np.array([max(map(len, " ".join(cells).split()), default=0) for cells in columns]).clip(max=20)
    cell = np.array([max(map(len, cells[1:]), default=0) for cells in columns]).clip(max=80)
    least, wanted = CELL_PADDING + LETTER_WIDTH * word, (cell - word).clip(min=1)
    widths = least + max(0, room - least.sum()) * wanted / wanted.sum()
    return widths * room / widths.sum()


class _Writer:
    """A plain black document. Every text goes in as a run, so none is read as markup or as a field."""

    def __init__(self, title: str) -> None:
        self.document: Any = docx.Document()
        properties, section, styles = self.document.core_properties, self.document.sections[0], self.document.styles
        properties.title, properties.author, properties.comments = _clean(title), "", "Written by Markerlab"
        properties.created = properties.modified = datetime.now(UTC)
        section.page_width, section.page_height = map(Mm, PAGE)
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(MARGIN)
        styles["Normal"].font.name, styles["Normal"].font.size = "Arial", Pt(10)
        for name, size in (("Title", 18), ("Heading 1", 13), ("Heading 2", 11)):
            styles[name].font.color.rgb, styles[name].font.size = RGBColor(0, 0, 0), Pt(size)
            styles[name].element.rPr.rFonts.attrib.clear()  # the template's theme font
        cells = styles.add_style("Table Text", styles["Normal"].type)
        cells.base_style, cells.font.size = styles["Normal"], Pt(8.5)
        cells.paragraph_format.space_before = cells.paragraph_format.space_after = Pt(1.5)
        cells.paragraph_format.line_spacing = 1
        self._cell_style = cells.style_id
        self.heading(title, level=0)

    def heading(self, text: str, level: int = 1) -> None:
        self.document.add_heading(_clean(text), level)

    def paragraph(self, text: str, *, lead: str = "", style: str | None = None) -> Any:
        """Add `text` after a `lead` in bold."""
        paragraph = self.document.add_paragraph(style=style)
        if lead:
            paragraph.add_run(_clean(lead) + " ").bold = True
        paragraph.add_run(_clean(text))
        return paragraph

    def legend(self, card: Card, title: str | None = None, more: str = "") -> Any:
        lead = ". ".join(filter(None, [card.number, (title or card.title).rstrip("."), card.stamp]))
        lead += "." * (not lead.endswith("?"))
        stats = [f"{name}: {value}." for name, value in card.stats.items()]
        return self.paragraph(" ".join([card.guide, *card.text, *stats, more]).strip(), lead=lead)

    def turn_page(self) -> None:
        section = self.document.add_section()
        section.orientation, (section.page_height, section.page_width) = WD_ORIENT.LANDSCAPE, map(Mm, PAGE)

    def tables(self, heading: str, cards: Iterable[Card], *, only_small: bool = False) -> None:
        for number, card in enumerate(cards):
            assert card.table is not None
            if not number:
                self.heading(heading)
            rows, columns = card.table.shape
            if only_small and not (0 < rows <= MAX_ROWS and columns <= MAX_COLUMNS):
                self.legend(card, more=f"Its {rows:,} rows are in tables/{file_name(card.heading, 'tsv')}.")
                continue
            self.legend(card).paragraph_format.keep_with_next = True
            self._table(card.table)
            self.document.add_paragraph(style="Table Text")

    def _table(self, frame: pd.DataFrame) -> None:
        rows = [list(map(str, frame.columns)), *([*map(cell_text, row)] for row in frame.itertuples(index=False))]
        table = self.document.add_table(0, frame.shape[1], "Table Grid")
        table.autofit = False
        room = self.document.sections[-1].page_width.mm - 2 * MARGIN
        for column, width in zip(table.columns, _widths(rows, room), strict=True):
            column.width = Mm(width)
        keep_whole = len(rows) <= WHOLE_ROWS and self.document.sections[-1].orientation != WD_ORIENT.LANDSCAPE
        for number, texts in enumerate(rows):
            row = table.add_row()
            # python-docx has no setting that keeps a row whole, or repeats the header on each page.
            for tag in ("w:cantSplit", "w:tblHeader")[: 1 if number else 2]:
                row._tr.get_or_add_trPr().append(OxmlElement(tag))
            for cell, text in zip(row.cells, texts, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self._cell_style  # by name, each cell would search all styles
                if keep_whole and number < len(rows) - 1:
                    paragraph.paragraph_format.keep_with_next = True
                paragraph.add_run(_clean(text)).bold = not number or None
