"""BIDS datasets and their derivatives: which runs there are, and what is known of each."""
