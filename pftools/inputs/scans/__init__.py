"""Each subject's BOLD signal, in one space and on one time grid."""

from pftools.inputs.scans.scan import Scan, read_scan

__all__ = ["Scan", "read_scan"]
