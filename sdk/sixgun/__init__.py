"""Write bots for Monster Gunslingers, 25 Outlaws and 9-Shooter Quick Draw."""
