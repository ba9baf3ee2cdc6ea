"""What only the command `subwordlab` runs: the report, copies, grading and the book."""
