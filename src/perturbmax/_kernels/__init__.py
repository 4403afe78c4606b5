"""All compiled code. Importing any module here loads Numba, so callers import inside the function that needs it."""
