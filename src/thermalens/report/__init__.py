"""From an inspection to what the client receives: the HTML report, maps, CSV, GeoJSON and video."""
