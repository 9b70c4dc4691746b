"""Heat models and a camera model, which make surveys with known defects."""
