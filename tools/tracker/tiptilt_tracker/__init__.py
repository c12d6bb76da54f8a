"""Tracks an ArUco marker on an air-bearing table and sends its pose to tiptilt."""
