"""Who plays whom next, up to the accepted offer."""
