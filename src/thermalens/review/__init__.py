"""The local web page on which an inspector settles the findings."""
