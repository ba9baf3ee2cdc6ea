"""Each lab's exercises. With this file, an instructor's labs/checks.py cannot hide them."""
