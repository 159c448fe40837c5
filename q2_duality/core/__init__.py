"""The mathematics. Nothing here imports QIIME 2, reads a file or draws."""
