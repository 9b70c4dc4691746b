"""What a run takes over from the last: the ids of findings, and captures that the review still needs."""

from thermalens.inspection.deciding import undecided
from thermalens.inspection.identity import number
from thermalens.inspection.results import CaptureResult, Inspection
from thermalens.inspection.review import Review

_GONE = "This capture is no longer among the inputs. It is kept because it was reviewed."


def carry_over(current: Inspection, previous: Inspection | None, review: Review) -> Inspection:
    """`current` with its findings numbered, and with the earlier captures that only the review refers to."""
    previous = previous or current.model_copy(update={"captures": [], "findings": []})
    known = {finding.id: undecided(finding) for finding in previous.findings}
    known |= {decision.finding.id: decision.finding for decision in review.decisions}
    findings, next_number = number(current.findings, list(known.values()), previous.next_number)
    roots, captures = list(current.roots), list(current.captures)
    for capture in _still_needed(current, previous, review):
        root = previous.roots[capture.root]
        if root not in roots:
            roots.append(root)
        warnings = list(dict.fromkeys([*capture.warnings, _GONE]))
        changes: dict[str, object] = {
            "root": roots.index(root),
            "plane": None,
            "to_plane": {},
            "warnings": warnings,
        }
        captures.append(capture.model_copy(update=changes))
    return current.model_copy(
        update={"roots": roots, "captures": captures, "findings": findings, "next_number": next_number}
    )


def _still_needed(current: Inspection, previous: Inspection, review: Review) -> list[CaptureResult]:
    present = {capture.id for capture in current.captures}
    stored = {capture.id for capture in previous.captures}
    needed = {measurement.capture for measurement in review.measurements}
    for decision in review.decisions:
        needed |= decision.outlines.keys()
        seen_in = [sighting.capture for sighting in decision.finding.sightings]
        if present.isdisjoint(seen_in):
            # The last run may itself have used only some of the frames in which it was reviewed.
            needed.update([capture for capture in seen_in if capture in stored][:1])
    return [capture for capture in previous.captures if capture.id in needed and capture.id not in present]
