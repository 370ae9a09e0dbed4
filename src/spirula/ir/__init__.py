"""The structured IR that every front end makes and every back end reads. See docs/architecture.md."""
