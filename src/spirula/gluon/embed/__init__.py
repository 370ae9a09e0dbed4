"""The border between Python and Gluon."""
