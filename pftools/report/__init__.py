"""The report and the exports, built from stored results alone."""
