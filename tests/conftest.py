import signal

from hypothesis import settings

settings.register_profile("gota", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("gota")

# A background job ignores Ctrl-C, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
