"""What every family of kernels builds on: compiling, vectors, sorting and counting."""
