"""Step 3: laying captures on planes, and merging their sightings into findings.

A drone's stills are laid by their poses (`stations`, `ties`, `flights`), and all other captures by what they
show (`linking`, `planes`). `merge` then groups the sightings: by `matching` for stills, and by `voting` and
`breaks` for recordings.
"""
