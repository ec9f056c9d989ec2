"""The language model of a search: it proposes words, and gives their features."""

import pftools.language  # noqa: F401  (it sets how torch's threads wait)
