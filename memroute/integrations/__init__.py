"""Plugging memroute into other systems."""
