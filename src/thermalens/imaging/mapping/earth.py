"""Between WGS 84 and metres east and south of an origin, in an azimuthal equidistant projection."""

import numpy as np
from pyproj import Geod

LatLon = tuple[float, float]
_WGS84 = Geod(ellps="WGS84")


def to_lat_lon(origin: LatLon, points_m: np.ndarray) -> np.ndarray:
    """(N, 2) metres east and south, as (N, 2) latitude and longitude."""
    east, south = np.asarray(points_m, float).T
    lats, lons = np.full((len(east), 2), origin).T
    lon, lat, _ = _WGS84.fwd(
        *np.array([lons, lats, np.degrees(np.arctan2(east, -south)), np.hypot(east, south)]).tolist()
    )
    return np.column_stack([lat, lon])


def to_metres(origin: LatLon, places: np.ndarray) -> np.ndarray:
    """(N, 2) latitude and longitude, as (N, 2) metres east and south."""
    lat, lon = np.asarray(places, float).T
    lats, lons = np.full((len(lat), 2), origin).T
    azimuth_deg, _, distance_m = _WGS84.inv(*np.array([lons, lats, lon, lat]).tolist())
    azimuth = np.radians(azimuth_deg)
    return np.column_stack([np.sin(azimuth), -np.cos(azimuth)]) * np.array(distance_m)[:, None]
