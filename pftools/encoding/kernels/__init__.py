"""Arrays in and arrays out: ridge regression, scores and their tests."""
