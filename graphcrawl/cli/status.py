"""Exit statuses."""

DONE = 0
FAILED = 1
WRONG_USAGE = 2
BROKEN_LINKS = 3
#: A crawl that a signal ended adds its number to this, as a shell does.
SIGNALLED = 128
INTERRUPTED = 130
