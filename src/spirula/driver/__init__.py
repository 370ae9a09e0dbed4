"""The public calls: source in, result out."""
