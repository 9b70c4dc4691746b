"""What the page can ask of the server."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Body, Depends, Request
from fastapi.responses import FileResponse, Response
from pydantic_core import to_json

from thermalens.errors import FileError, UsageError
from thermalens.imaging.alignment import from_points
from thermalens.imaging.encoding import to_jpeg
from thermalens.imaging.palettes import PALETTES
from thermalens.inspection.pictures import stored_path
from thermalens.inspection.review import ControlPoints, Measurement
from thermalens.review import payloads, pictures
from thermalens.review.actions import Action
from thermalens.review.desk import Desk, JobName
from thermalens.review.originals import best_photo

_PALETTES = ("iron", "rainbow", "rainbow-hc", "inferno", "white-hot", "black-hot")
# The address of a picture holds its version.
_KEEP = {"Cache-Control": "private, max-age=31536000, immutable"}
_FULL_PHOTO_JPEG = 92


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


OpenDesk = Annotated[Desk, Depends(_desk)]
router = APIRouter()


@router.get("/api/pulse")
async def pulse(desk: OpenDesk) -> Response:
    """Cheap enough to ask for every second."""
    return _json({"revision": desk.revision, "job": desk.job, "reportIsCurrent": desk.report_is_current})


@router.get("/api/overview")
def overview(desk: OpenDesk) -> Response:
    return _json(payloads.overview(desk.refresh()))


@router.get("/api/palettes")
def palettes() -> Response:
    return _json({name: PALETTES[name].tolist() for name in _PALETTES})


@router.post("/api/actions")
def act(desk: OpenDesk, action: Annotated[Action, Body(discriminator="do")]) -> Response:
    undo = desk.act(action)
    return _json({"undo": undo and undo.model_dump(exclude_unset=True) | {"do": undo.do}})


@router.post("/api/jobs/{name}")
def start_job(desk: OpenDesk, name: JobName) -> Response:
    desk.start(name)
    return _json(desk.job)


@router.post("/api/reading")
def reading(desk: OpenDesk, measurement: Measurement) -> Response:
    return _json(payloads.reading(desk.latest, measurement))


@router.post("/api/alignment")
def alignment(points: Annotated[ControlPoints, Body()]) -> Response:
    fit = from_points(*np.hsplit(np.array(points), 2))
    return _json(asdict(fit) | {"homography": fit.homography.tolist()})


@router.get("/api/findings/{name}")
def finding(desk: OpenDesk, name: str) -> Response:
    return _json(payloads.finding_details(desk.latest, name))


@router.get("/api/captures/{name}")
def capture(desk: OpenDesk, name: str) -> Response:
    return _json(payloads.capture_details(desk.latest, name))


@router.get("/api/captures/{name}/values")
def values(desk: OpenDesk, name: str) -> Response:
    """Little-endian float32: the width, the height, and then the rows."""
    shown = pictures.thinned(pictures.thermogram(desk.folder, desk.latest.capture(name)))
    content = np.concatenate([shown.shape[::-1], shown.ravel()], dtype="<f4").tobytes()
    return Response(content, headers=_KEEP, media_type="application/octet-stream")


@router.get("/api/captures/{name}/photo")
def photo(desk: OpenDesk, name: str) -> Response:
    if (stored := desk.latest.capture(name).stored_photo) is None:
        raise UsageError("That capture has no photo.")
    return _file(desk, stored_path(desk.folder, stored), _KEEP, "image/jpeg")


@router.get("/api/captures/{name}/original")
def original(desk: OpenDesk, name: str) -> Response:
    snapshot = desk.latest
    return _jpeg(
        to_jpeg(best_photo(desk.folder, snapshot.inspection, snapshot.capture(name)), _FULL_PHOTO_JPEG)
    )


@router.get("/api/captures/{name}/fusion")
def fusion(desk: OpenDesk, name: str) -> Response:
    snapshot = desk.latest
    return _jpeg(pictures.fusion_jpeg(desk.folder, snapshot.capture(name), snapshot.inspection.recipe.fusion))


@router.get("/api/captures/{name}/surface")
def surface(desk: OpenDesk, name: str) -> Response:
    snapshot = desk.refresh()
    png = pictures.surface_png(desk.folder, snapshot.inspection, snapshot.review, snapshot.capture(name))
    return Response(png, media_type="image/png")


@router.get("/api/maps/{name}")
def plane(desk: OpenDesk, name: str) -> Response:
    return _json(payloads.map_details(desk.latest, name))


@router.get("/api/maps/{name}/picture")
def plane_picture(desk: OpenDesk, name: str) -> Response:
    return _jpeg(pictures.map_jpeg(desk.folder, desk.latest.inspection, name))


@router.get("/outputs/{name}")
def output(desk: OpenDesk, name: Literal["report.html", "findings.csv", "findings.geojson"]) -> Response:
    # A result folder may come from somebody else, so its report gets no access to this server.
    return _file(desk, desk.folder / name, {"Content-Security-Policy": "sandbox allow-scripts allow-modals"})


def _json(content: object) -> Response:
    return Response(to_json(content), media_type="application/json")


def _jpeg(content: bytes) -> Response:
    return Response(content, headers=_KEEP, media_type="image/jpeg")


def _file(desk: Desk, path: Path, headers: dict[str, str], media_type: str | None = None) -> Response:
    """A file of the result folder, unless it is a link that leads out of it."""
    if not (path.is_file() and path.resolve().is_relative_to(desk.folder)):
        raise FileError(path, "is not in the result folder")
    return FileResponse(path, headers=headers, media_type=media_type)
