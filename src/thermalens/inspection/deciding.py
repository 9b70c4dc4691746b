"""Applying the inspector's decisions to what was detected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from thermalens.capture import Role
from thermalens.inspection.identity import match_by_place
from thermalens.inspection.measure import bounded, measure_outline
from thermalens.inspection.rating import importance, rated, with_gaps
from thermalens.inspection.results import CaptureResult, Finding, Inspection, Outline, Sighting
from thermalens.inspection.review import Decision, Review
from thermalens.inspection.summary import summarise


@dataclass(frozen=True)
class _Run:
    """The run on whose pictures the inspector's outlines are measured."""

    inspection: Inspection
    captures: Mapping[str, CaptureResult]
    folder: Path

    def measured(self, capture: str, image: Role, outline: Outline, kind: str) -> Sighting:
        return measure_outline(self.folder, self.captures[capture], image, outline, kind)

    def summarised(self, sightings: Sequence[Sighting]) -> Finding:
        return summarise(sightings, self.captures, self.inspection.planes)

    def rated(self, finding: Finding) -> Finding:
        return rated(finding, self.captures[finding.sightings[0].capture], self.inspection.recipe)


def decide(inspection: Inspection, review: Review, folder: Path) -> Inspection:
    """The inspection as `review` leaves it, whatever decisions were applied to it before."""
    run = _Run(inspection, inspection.captures_by_id(), folder)
    detected = [undecided(finding) for finding in inspection.findings if finding.origin == "detected"]
    decisions = _decisions_by_finding(detected, review)
    findings = [
        _applied(decisions[index], finding, run) if index in decisions else finding
        for index, finding in enumerate(detected)
    ]
    followed = {id(decision) for decision in decisions.values()}
    for decision in review.decisions:
        if id(decision) not in followed and (finding := _restored(decision, run)):
            findings.append(_applied(decision, finding, run))
    findings = with_gaps(sorted(findings, key=importance), run.captures, inspection.planes)
    return inspection.model_copy(update={"findings": findings})


def undecided(finding: Finding) -> Finding:
    """A finding as it was detected or drawn."""
    if finding.as_detected is None and finding.status == "unreviewed" and not finding.note:
        return finding
    return (finding.as_detected or finding).model_copy(update={"status": "unreviewed", "note": ""})


def decision_for(finding: Finding, review: Review) -> Decision | None:
    """The decision on a finding of a decided inspection. A run gives a finding the id of its decision."""
    return next((decision for decision in review.decisions if decision.finding.id == finding.id), None)


def draw_finding(
    inspection: Inspection, folder: Path, id: str, capture_id: str, image: Role, outline: Outline, kind: str
) -> Finding:
    """A measured finding that the detector missed."""
    run = _Run(inspection, inspection.captures_by_id(), folder)
    finding = run.summarised([run.measured(capture_id, image, outline, kind)])
    return run.rated(finding.model_copy(update={"id": id, "origin": "drawn"}))


def _decisions_by_finding(detected: list[Finding], review: Review) -> dict[int, Decision]:
    """The decision on each detected finding that has one, by the finding's place in `detected`."""
    placed = [one for one in review.decisions if one.finding.origin != "drawn"]
    matches = match_by_place([decision.finding for decision in placed], detected)
    by_place = {
        index: placed[partner]
        for index, partner in matches.items()
        if _same_defect(placed[partner].finding, detected[index])
    }
    # Drawing over a finding does not swallow it. A later run that detects what was drawn takes its id.
    drawn = {one.finding.id: one for one in review.decisions if one.finding.origin == "drawn"}
    by_id = {index: drawn[finding.id] for index, finding in enumerate(detected) if finding.id in drawn}
    return by_place | by_id


def _same_defect(reviewed: Finding, detected: Finding) -> bool:
    """Of two in one place. A rejected spot that is gone must not take the wet area under it along."""
    return reviewed.id == detected.id or reviewed.kind == detected.kind


def _restored(decision: Decision, run: _Run) -> Finding | None:
    """The finding of a decision that nothing detected matches, measured on this run's pictures."""
    finding = undecided(decision.finding)
    sightings = [sighting for sighting in finding.sightings if sighting.capture in run.captures]
    if not sightings:
        return None
    earlier, *others = sightings
    best = run.measured(earlier.capture, earlier.image, earlier.outline, earlier.kind)
    if earlier.pixels.width_is_limit:  # The outline alone does not show that a crack was faint.
        best = bounded(best)
    best = best.model_copy(update={"depth": finding.depth, "evidence": finding.evidence})
    origin = "drawn" if finding.origin == "drawn" else "kept"
    changes = {"id": finding.id, "origin": origin, "sightings": [best, *others]}
    return run.rated(run.summarised([best]).model_copy(update=changes))


def _applied(decision: Decision, finding: Finding, run: _Run) -> Finding:
    # What the inspector accepted stays what it was, though a later run may call it something else.
    signed = decision.finding if decision.status == "accepted" else finding
    kind, depth = decision.kind or signed.kind, decision.depth or signed.depth
    changed = _mended(decision, finding, kind, run)
    if (kind, depth) != (changed.kind, changed.depth):
        evidence = changed.evidence if depth == changed.depth else "Judged by the inspector."
        changed = changed.model_copy(update={"kind": kind, "depth": depth, "evidence": evidence})
    if changed is not finding or (finding.listing, decision.status) == ("minor", "accepted"):
        changed = run.rated(changed.model_copy(update={"status": decision.status}))
    if decision.priority:
        changed = changed.model_copy(update={"priority": decision.priority})
    as_detected = None if changed is finding else finding
    return changed.model_copy(
        update={"status": decision.status, "note": decision.note, "as_detected": as_detected}
    )


def _mended(decision: Decision, finding: Finding, kind: str, run: _Run) -> Finding:
    """The finding with the inspector's outlines, which come first and give its figures as a `kind`."""
    best, original = finding.sightings[0], decision.finding.sightings
    now_detected = decision.finding.origin == "drawn" and finding.origin == "detected"
    given = ({original[0].capture: original[0].outline} if now_detected else {}) | decision.outlines
    outlines = {capture: outline for capture, outline in given.items() if capture in run.captures}
    images = {sighting.capture: sighting.image for sighting in [*finding.sightings, *original]}
    # A crack is measured along its skeleton, and anything else by its rectangle.
    if not outlines and (kind == "crack") != (finding.kind == "crack"):
        outlines, images = {best.capture: best.outline}, {best.capture: best.image}
    if not outlines:
        return finding
    mended = [
        run.measured(capture, images.get(capture, original[0].image), outline, kind)
        for capture, outline in outlines.items()
    ]
    verdict = {"depth": finding.depth, "evidence": finding.evidence, "prominence": best.prominence}
    summary = run.summarised([sighting.model_copy(update=verdict) for sighting in mended])
    others = [sighting for sighting in finding.sightings if sighting.capture not in outlines]
    return summary.model_copy(
        update={"id": finding.id, "origin": finding.origin, "sightings": [*summary.sightings, *others]}
    )
