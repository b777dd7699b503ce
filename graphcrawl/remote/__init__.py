"""Runs jobs on other machines, through Celery on Redis."""
