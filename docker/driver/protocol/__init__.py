"""What passes between fawheel and the driver; see docs/protocol.md."""
