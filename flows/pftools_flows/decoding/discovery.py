"""Draft a decoding study from a download of ds003020."""

from functools import partial

from pftools_flows.encoding import discovery

template_from = partial(discovery.template_from, kind="decoding")
