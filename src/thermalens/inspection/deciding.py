"""Applying the inspector's decisions to what was detected."""

from collections.abc import Mapping
from pathlib import Path

from thermalens.capture import Role
from thermalens.inspection.identity import match_by_place
from thermalens.inspection.measure import measure_outline
from thermalens.inspection.rating import importance, rated, with_gaps
from thermalens.inspection.results import CaptureResult, Finding, Inspection, Outline
from thermalens.inspection.review import Decision, Review
from thermalens.inspection.summary import summarise


def decide(inspection: Inspection, review: Review, folder: Path) -> Inspection:
    """The inspection as `review` leaves it, whatever decisions were applied to it before."""
    captures = inspection.captures_by_id()
    detected = [undecided(finding) for finding in inspection.findings if finding.origin == "detected"]
    decisions = _decisions_by_finding(detected, review)
    findings = [
        _applied(decisions[index], finding, inspection, captures, folder) if index in decisions else finding
        for index, finding in enumerate(detected)
    ]
    followed = {id(decision) for decision in decisions.values()}
    for decision in review.decisions:
        if id(decision) not in followed and (finding := _restored(decision, inspection, captures, folder)):
            findings.append(_applied(decision, finding, inspection, captures, folder))
    findings = with_gaps(sorted(findings, key=importance), captures, inspection.planes)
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
    captures = inspection.captures_by_id()
    sighting = measure_outline(folder, captures[capture_id], image, outline, kind)
    finding = summarise([sighting], captures, inspection.planes).model_copy(
        update={"id": id, "origin": "drawn"}
    )
    return rated(finding, captures[capture_id], inspection.recipe)


def _decisions_by_finding(detected: list[Finding], review: Review) -> dict[int, Decision]:
    placed = [decision for decision in review.decisions if decision.finding.origin != "drawn"]
    matches = match_by_place([decision.finding for decision in placed], detected)
    # Drawing over a finding does not swallow it. A later run that detects what was drawn takes its id.
    drawn = {
        decision.finding.id: decision for decision in review.decisions if decision.finding.origin == "drawn"
    }
    return {index: placed[partner] for index, partner in matches.items()} | {
        index: drawn[finding.id] for index, finding in enumerate(detected) if finding.id in drawn
    }


def _restored(
    decision: Decision, inspection: Inspection, captures: Mapping[str, CaptureResult], folder: Path
) -> Finding | None:
    """The finding of a decision that nothing detected matches, measured on this run's pictures."""
    finding = undecided(decision.finding)
    sightings = [sighting for sighting in finding.sightings if sighting.capture in captures]
    drawn = finding.origin == "drawn"
    if not sightings or not (drawn or decision != Decision(finding=decision.finding)):
        return None
    best, capture = sightings[0], captures[sightings[0].capture]
    measured = measure_outline(folder, capture, best.image, best.outline, best.kind)
    best = measured.model_copy(update={"depth": finding.depth, "evidence": finding.evidence})
    restored = summarise([best], captures, inspection.planes).model_copy(
        update={"id": finding.id, "origin": "drawn" if drawn else "kept", "sightings": [best, *sightings[1:]]}
    )
    return rated(restored, capture, inspection.recipe)


def _applied(
    decision: Decision,
    finding: Finding,
    inspection: Inspection,
    captures: Mapping[str, CaptureResult],
    folder: Path,
) -> Finding:
    changed = _mended(decision, finding, inspection, captures, folder)
    # What the inspector accepted stays what it was, though a later run may call it something else.
    signed = decision.finding if decision.status == "accepted" else finding
    kind, depth = decision.kind or signed.kind, decision.depth or signed.depth
    if (kind, depth) != (changed.kind, changed.depth):
        evidence = changed.evidence if depth == changed.depth else "Judged by the inspector."
        changed = changed.model_copy(update={"kind": kind, "depth": depth, "evidence": evidence})
    if changed is not finding or (finding.listing, decision.status) == ("minor", "accepted"):
        changed = changed.model_copy(update={"status": decision.status})
        changed = rated(changed, captures[changed.sightings[0].capture], inspection.recipe)
    if decision.priority:
        changed = changed.model_copy(update={"priority": decision.priority})
    as_detected = None if changed is finding else finding
    return changed.model_copy(
        update={"status": decision.status, "note": decision.note, "as_detected": as_detected}
    )


def _mended(
    decision: Decision,
    finding: Finding,
    inspection: Inspection,
    captures: Mapping[str, CaptureResult],
    folder: Path,
) -> Finding:
    """The finding with the inspector's outlines, which come first and give its figures."""
    original = decision.finding.sightings
    now_detected = decision.finding.origin == "drawn" and finding.origin == "detected"
    drawn = {original[0].capture: original[0].outline} if now_detected else {}
    outlines = {
        capture: outline for capture, outline in (drawn | decision.outlines).items() if capture in captures
    }
    if not outlines:
        return finding
    images = {sighting.capture: sighting.image for sighting in [*finding.sightings, *original]}
    verdict = {
        "depth": finding.depth,
        "evidence": finding.evidence,
        "prominence": finding.sightings[0].prominence,
    }
    mended = [
        measure_outline(
            folder, captures[capture], images.get(capture, original[0].image), outline, finding.kind
        )
        for capture, outline in outlines.items()
    ]
    summary = summarise(
        [sighting.model_copy(update=verdict) for sighting in mended], captures, inspection.planes
    )
    others = [sighting for sighting in finding.sightings if sighting.capture not in outlines]
    return summary.model_copy(
        update={"id": finding.id, "origin": finding.origin, "sightings": [*summary.sightings, *others]}
    )
