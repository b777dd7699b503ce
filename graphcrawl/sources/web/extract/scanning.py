"""The only use of frostwork's private API, which is why its version is pinned.

Its public functions compile the selectors for each page, or make a dict of each link.
"""

from frostwork._frostwork import Plan, audit_schema

__all__ = ["Plan", "audit_schema"]
