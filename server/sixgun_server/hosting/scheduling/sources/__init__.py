"""Where tables come from: tournaments, challenges, submitted bots and connected bots."""
