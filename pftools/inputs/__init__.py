"""Files in, labelled arrays and tables out."""
