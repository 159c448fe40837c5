"""The QIIME 2 side: thin actions, semantic types, formats, transformers and usage examples."""
