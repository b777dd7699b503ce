"""Websites, through requests and lxml."""
