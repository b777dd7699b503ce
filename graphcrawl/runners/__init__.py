"""Runners execute the scheduler's jobs: inline, on threads or in processes. They set no policy."""
