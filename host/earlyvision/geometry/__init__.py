"""Camera geometry: calibration, rectification, scans and points in metres."""
