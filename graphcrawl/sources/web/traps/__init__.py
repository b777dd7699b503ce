"""Tells the pages of a site from the views and endless URLs that it generates."""
