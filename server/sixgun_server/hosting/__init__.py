"""Hosting a ladder's live play. `LadderHost` joins the three folders, which do not call it back."""
