"""What the training environments and the export share."""
