"""report.html: one file that opens offline, can be mailed, and prints on A4."""

import base64
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from thermalens.files import naming_errors
from thermalens.imaging.palettes import PALETTES
from thermalens.inspection.pictures import stored_path
from thermalens.inspection.results import Finding, Inspection
from thermalens.inspection.review import Review
from thermalens.report import sections, settings, summary, wording
from thermalens.report.drawing import Picture
from thermalens.report.gallery import Gallery
from thermalens.report.maps import mapped_planes

MAX_BYTES = 9_800_000
_HEADINGS_BYTES = 5_000  # Of the sections that hold the cards.
_WORST = 5


def render_page(inspection: Inspection, review: Review, folder: Path) -> str:
    """The report. Every finding has a row of figures, and as many as fit in `MAX_BYTES` have a card too."""
    gallery, captures = Gallery(folder), inspection.captures_by_id()
    cover = inspection.recipe.report
    context = _summary(inspection) | _conditions(inspection) | _illustrations(inspection, review, gallery)
    context |= {
        "inspection": inspection,
        "cover": cover,
        "entries": {
            finding.id: sections.Entry.of(finding, captures[finding.sightings[0].capture], cover.degrees)
            for finding in inspection.reported
        },
        "unapplied": review.corrections_digest != inspection.corrections_digest,
        "temperature": partial(wording.temperature, degrees=cover.degrees),
    }
    page = _templates().get_template("report.html")
    room_bytes = MAX_BYTES - _HEADINGS_BYTES - len(page.render(context, cards={}).encode())
    carded = [finding for finding in inspection.reported if finding.listing != "minor"]
    pictures = gallery.cards(carded, captures, inspection.recipe.fusion, room_bytes)
    gallery.prune()
    return page.render(context, cards=_cards(context, pictures, room_bytes))


def _cards(context: dict[str, Any], pictures: dict[str, list[Picture]], room_bytes: int) -> dict[str, Markup]:
    """The cards of the first findings, for as long as they fit."""
    template, cards = _templates().get_template("card.html"), {}
    for name in list(pictures):
        card = template.render(context, entry=context["entries"][name], pictures=pictures.pop(name))
        room_bytes -= len(card.encode()) + len(f'<a href="#{name}"></a>')
        if room_bytes < 0:
            break
        cards[name] = Markup(card)
    return cards


def _summary(inspection: Inspection) -> dict[str, Any]:
    findings = inspection.reported
    listings = summary.listings(findings)
    headline = listings.get("headline", [])
    areas = [finding for finding in headline if finding.kind != "crack"]
    shared = areas and summary.of_one_surface(inspection.recipe)
    return {
        "findings": findings,
        "listings": listings,
        "headline": headline,
        "verdict": summary.verdict(inspection),
        "noun": summary.headline_noun(inspection),
        "priorities": Counter(finding.priority for finding in headline),
        "unreviewed": sum(finding.status == "unreviewed" for finding in findings),
        "total_area": summary.total_area(headline, inspection.captures_by_id()),
        "affected": summary.affected_share(inspection, areas) if shared else None,
        "worst": headline[:_WORST],
        "broken": summary.broken_recordings(inspection.captures),
        "period": summary.period(inspection.captures),
    }


def _conditions(inspection: Inspection) -> dict[str, Any]:
    captures = inspection.captures
    files = Counter((capture.root, capture.source) for capture in captures)
    scaled = {capture.id for capture in captures if capture.scale}
    return {
        "limits": summary.detection_limits(inspection),
        "left_out": summary.left_out_share(captures),
        "relative": sum(capture.unit == "relative" for capture in captures),
        "unscaled": len(captures) - len(scaled),
        "unscaled_findings": sum(
            f.length_m is None and f.sightings[0].capture in scaled for f in inspection.reported
        ),
        "bases": summary.scale_bases(captures),
        "skipped": summary.remarks((skipped.reason, skipped.source) for skipped in inspection.skipped),
        "warnings": summary.remarks((text, c.source) for c in captures for text in c.warnings),
        "equipment": settings.equipment(inspection),
        "method": settings.method(inspection.recipe),
        "thresholds": settings.thresholds(inspection.recipe),
        "files": [(source, frames) for (_, source), frames in files.items()],
    }


def _illustrations(inspection: Inspection, review: Review, gallery: Gallery) -> dict[str, Any]:
    """All pictures but the cards'. The first page has a map, or else the worst findings."""
    captures, leads = inspection.captures_by_id(), sections.leads_with_map(inspection)
    worst = [] if leads else summary.listings(inspection.reported).get("headline", [])[:_WORST]
    return {
        "logo": _logo(inspection, gallery.folder),
        "maps": sections.maps(inspection, gallery),
        "leading_maps": int(leads),
        "unshown_maps": len(mapped_planes(inspection)[sections.MAX_MAPS :]),
        "previews": [(f, gallery.preview(captures[f.sightings[0].capture], f.sightings[0])) for f in worst],
        "measured": sections.measured(inspection, review, gallery),
        "frames": sections.frames(inspection, gallery),
    }


def _logo(inspection: Inspection, folder: Path) -> str | None:
    if inspection.stored_logo is None:
        return None
    path = stored_path(folder, inspection.stored_logo)
    with naming_errors(path, "read"):
        return f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("thermalens.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    stops = PALETTES["iron"][np.linspace(0, 255, 18).astype(int)]
    palette = ",".join(f"#{bytes(stop).hex()}" for stop in stops)
    templates.globals |= {"wording": wording, "palette": palette, "columns_of": _columns_of}
    templates.filters["css_string"] = _css_string
    return templates


def _columns_of(findings: Sequence[Finding], entries: dict[str, sections.Entry]) -> list[str]:
    """The figures that any of the findings has, so that a table has no empty column."""
    known = {label for finding in findings for label in entries[finding.id].figures}
    order = ("Contrast", "Minimum", "Mean", "Maximum", "Area", "Length", "Width", "Gap")
    return [label for label in order if label in known]


def _css_string(text: str) -> Markup:
    return Markup('"{}"').format("".join(c if c.isalnum() else f"\\{ord(c):06x}" for c in text))
