"""The word index: derived from the stored text, and kept by Tantivy."""
