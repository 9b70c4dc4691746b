"""Step 2: one capture through align, surface, detect and classify. `process` runs a unit of them."""
