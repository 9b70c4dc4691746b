"""From a result folder to HTML, maps, CSV and GeoJSON."""
