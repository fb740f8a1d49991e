"""Prints each array of an archive, as NumPy reads it."""
import sys

import numpy as np

for name, array in np.load(sys.argv[1]).items():
    print(name, array.shape, ascii(array.tolist()))
