"""From arrays to arrays.

Pictures are (H, W), or (H, W, 3) in RGB order. Sizes are (width, height). Points are (x, y), with pixel
centres at integers. NaN marks a pixel where nothing was measured.
"""
